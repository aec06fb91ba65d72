"""`ciaogiro play`. Its hidden options are the earlier spellings of `ciaogiro study`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated

from typer import Option

from ciaogiro._errors import InputError
from ciaogiro._settings import parse_overrides

from . import _participants
from ._common import GameOption, Players, Rules, Set
from ._hosting import (
    DEFAULT_DB,
    Address,
    Db,
    Games,
    JoinsPerMinute,
    Name,
    Port,
    Review,
    Terminal,
    run_host,
)

_BOT = "An opponent: a name, a checkpoint, or module:function. May be given many times."


def play(
    terminal: Terminal = False,
    game: GameOption = None,
    players: Players = None,
    bots: Annotated[list[str] | None, Option("--bot", metavar="BOT", help=_BOT)] = None,
    name: Name = None,
    games: Games = None,
    db: Db = DEFAULT_DB,
    study: Annotated[Path | None, Option(hidden=True)] = None,
    host: Address = "127.0.0.1",
    port: Port = 8000,
    rules: Rules = None,
    set_: Set = None,
    participants: Annotated[bool, Option("--participants", hidden=True)] = False,
    forget: Annotated[int | None, Option(hidden=True)] = None,
    csv: Annotated[Path | None, Option(hidden=True)] = None,
    spreadsheet: Annotated[bool, Option("--spreadsheet", hidden=True)] = False,
    as_json: Annotated[bool, Option("--json", hidden=True)] = False,
    link: Annotated[int | None, Option(hidden=True)] = None,
    url: Annotated[str | None, Option(hidden=True)] = None,
    review: Review = False,
    joins_per_minute: JoinsPerMinute = None,
) -> None:
    """Play against bots, in a browser or in the terminal.

    With no game, players or bot given, the page offers every game at every table size.

    Example: ciaogiro play --game ciao_ciao --bot heuristic
    """
    if not participants:
        _refuse({"--csv": csv, "--json": as_json}, "is for --participants")
    if csv is None:
        _refuse({"--spreadsheet": spreadsheet}, "is for --csv")
    if link is None:
        _refuse({"--url": url}, "is for --link")
    if forget is not None:
        _participants.forget(forget, db)
    if link is not None:
        _participants.link(link, db, url or f"http://{host}:{port}/")
    if participants:
        _participants.participants(db, csv, spreadsheet, as_json)
    if participants or forget is not None or link is not None:
        return
    from ..play.sessions._menu import every_table, one_table
    from ..play.study._design import Study

    if study:
        table = {"--game": game, "--players": players, "--bot": bots, "--rules": rules}
        _refuse(table | {"--set": set_}, "cannot be used with --study, whose file decides that")
    options = bots or [], game, players, rules, parse_overrides(set_ or [])
    menu = one_table if terminal else every_table
    load = (lambda: Study.read(study)) if study else (lambda: menu(*options))
    run_host(load, db, host, port, joins_per_minute, terminal, name, games, review)


def _refuse(options: Mapping[str, object], reason: str) -> None:
    for flag, value in options.items():
        if value is not None and value is not False and value != []:
            raise InputError(f"{flag} {reason}")
