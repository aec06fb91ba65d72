"""`ciaogiro play`."""

import io
import re
import signal
import sys
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Annotated

from typer import Option

from ciaogiro._errors import InputError, whole_number
from ciaogiro._files import expanded, write_whole
from ciaogiro._settings import parse_overrides

from ._common import AsJson, Game, Players, Rules, Set, print_json, print_table, say, tell
from ._report import _check_files

_BOT = "An opponent: a name, a checkpoint, or module:function. May be given many times."


def play(
    terminal: Annotated[bool, Option("--terminal", help="Play here, not in a browser.")] = False,
    game: Game = None,
    players: Players = None,
    bots: Annotated[list[str] | None, Option("--bot", metavar="BOT", help=_BOT)] = None,
    name: Annotated[
        str | None, Option("--name", metavar="NAME", help="Your nickname, in the terminal.")
    ] = None,
    games: Annotated[
        int | None, Option(metavar="K", help="Games in the terminal. Default: 1, or a study's.")
    ] = None,
    db: Annotated[Path, Option(metavar="FILE", help="Keeps the games.")] = Path("ciaogiro.db"),
    study: Annotated[Path | None, Option(metavar="FILE", help="Run this study.")] = None,
    host: Annotated[str, Option(metavar="H", help="The address to serve on.")] = "127.0.0.1",
    port: Annotated[int, Option(metavar="P", help="The port, or 0 for any free one.")] = 8000,
    rules: Rules = None,
    set_: Set = None,
    participants: Annotated[
        bool, Option("--participants", help="List the people in the database, and stop.")
    ] = False,
    forget: Annotated[
        int | None, Option(metavar="N", help="Erase participant N and their games, and stop.")
    ] = None,
    csv: Annotated[
        Path | None, Option(metavar="FILE", help="With --participants: write a row for each.")
    ] = None,
    spreadsheet: Annotated[
        bool, Option("--spreadsheet", help="Mark the CSV file as UTF-8, which Excel needs.")
    ] = False,
    as_json: AsJson = False,
    link: Annotated[
        int | None,
        Option(metavar="N", help="Print a link by which participant N goes on in another browser."),
    ] = None,
    url: Annotated[
        str | None,
        Option("--url", metavar="URL", help="With --link: the address that people open."),
    ] = None,
    review: Annotated[bool, Option("--review", help="In the terminal, go over each game.")] = False,
    joins_per_minute: Annotated[
        int | None, Option(metavar="K", help="The limit on newcomers. Default: a study's, or 600.")
    ] = None,
) -> None:
    """Play against bots, in a browser or in the terminal, or run a study.

    With no game, players or bot given, the page offers every game at every table size.

    Example: ciaogiro play --game ciao_ciao --bot heuristic

    Example: ciaogiro play --db study.db --participants --csv people.csv
    """
    for stream in (sys.stdin, sys.stdout):  # A nickname may not fit the terminal's encoding.
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    if not participants:
        _refuse({"--csv": csv, "--json": as_json}, "is for --participants")
    if csv is None:
        _refuse({"--spreadsheet": spreadsheet}, "is for --csv")
    if link is None:
        _refuse({"--url": url}, "is for --link")
    if forget is not None:
        _forget(db, forget)
    if link is not None:
        _print_link(db, link, url or f"http://{host}:{port}/")
    if participants:
        _list_participants(db, csv, spreadsheet, as_json)
    if participants or forget is not None or link is not None:
        return
    from ..play.sessions._host import Host
    from ..play.sessions._menu import every_table, one_table
    from ..play.sessions._refusal import MAX_NICKNAME, checked_name
    from ..play.store._store import Store
    from ..play.study._design import Study

    if study:
        table = {"--game": game, "--players": players, "--bot": bots, "--rules": rules}
        _refuse(table | {"--set": set_}, "cannot be used with --study, whose file decides that")
    if not terminal:
        _refuse(
            {"--name": name, "--games": games, "--review": review}, "is for playing with --terminal"
        )
    if name is not None:
        name = checked_name("nickname", name, MAX_NICKNAME)
    if games is not None:
        whole_number("--games", games, 1)
    if joins_per_minute is not None:
        whole_number("--joins-per-minute", joins_per_minute, 1)
    options = bots or [], game, players, rules, parse_overrides(set_ or [])

    def open_house(stack: ExitStack) -> Host:
        tell("Getting the bots ready...")
        offer = Study.read(study) if study else (one_table if terminal else every_table)(*options)
        store = stack.enter_context(Store(db))
        for copy in store.transactions.copies_made:
            tell(f"{db} was brought up to today's format. It is kept as it was in {copy}.")
        return Host(store, offer, joins_per_minute=joins_per_minute)

    with ExitStack() as stack, suppress(KeyboardInterrupt):
        # Being told to stop closes the database as Ctrl+C does.
        usual = signal.signal(signal.SIGTERM, signal.default_int_handler)
        stack.callback(signal.signal, signal.SIGTERM, usual)
        if terminal:
            from ..play._terminal import play_in_terminal

            play_in_terminal(open_house(stack), name, games, review)
            return
        from ..play.web._server import link_to, listen, server_for

        listener = stack.enter_context(listen(host, port))
        server = server_for(open_house(stack))
        say(f"Play at {link_to(listener)}")
        sys.stdout.flush()
        tell(f"Games are kept in {db}. Ctrl+C stops the server.")
        server.run([listener])


def _refuse(options: Mapping[str, object], reason: str) -> None:
    for flag, value in options.items():
        if value is not None and value is not False and value != []:
            raise InputError(f"{flag} {reason}")


def _forget(db: Path, participant: int) -> None:
    from ..play.store._erasure import forget
    from ..play.store._store import Store

    whole_number("--forget", participant, 1, 2**63 - 1)
    with Store(db, create=False) as store:
        games = forget(store, participant)
    if games is None:
        raise _nobody(db, participant)
    say(f"Erased participant {participant} and {games} game{'s' * (games != 1)}.")


def _nobody(db: Path, participant: int) -> InputError:
    return InputError(f"{db} has no participant {participant}. --participants lists them.")


def _print_link(db: Path, participant: int, url: str) -> None:
    from ..play.store._store import Store
    from ..play.study._participants import LINK_DAYS, issue_resume_token

    whole_number("--link", participant, 1, 2**63 - 1)
    if not url.lower().startswith(("http://", "https://")):
        raise InputError(f"--url must start with https:// or http://, not {url!r}")
    with Store(db, create=False) as store:
        token = issue_resume_token(store, participant)
    if token is None:
        raise _nobody(db, participant)
    # After the #, the secret reaches no proxy's log.
    say(f"{re.split('[?#]', url)[0].rstrip('/')}/#resume/{token}")
    tell(f"It works once, within {LINK_DAYS} days. Give it to participant {participant} alone.")


def _list_participants(db: Path, csv: Path | None, spreadsheet: bool, as_json: bool) -> None:
    from ..play._spreadsheet import csv_lines
    from ..play.store._store import Store
    from ..play.study._participants import flattened, participant_rows

    files = {"--csv": expanded(csv)} if csv else {}
    _check_files(files, expanded(db))
    with Store(db, write=False, create=False) as store:
        rows = participant_rows(store)
    for path in files.values():
        write_whole(path, csv_lines(*flattened(rows), spreadsheet))
        tell(f"Wrote {path}")
    if as_json:
        return print_json({"format": 1, "participants": rows})
    table = []
    for row in rows:
        notes = row["status"], row["excluded"] and f"excluded: {row['excluded']}"
        status = ", ".join(filter(None, [*notes, "scripted" * row["scripted"]]))
        who = row["participant"], row["nickname"], row["recruiting_id"]
        counts = (row[key] for key in ("finished", "abandoned", "study", "to_play", "code"))
        cells = [*who, row["joined"][:16].replace("T", " "), status, *counts]
        table.append(["" if cell is None else cell for cell in cells])
    header = ["participant", "nickname", "recruiting id", "joined (UTC)", "status", "finished"]
    print_table([*header, "abandoned", "study", "to play", "code"], table)
