"""What `play` and the commands of `study` share: options, the database, and running the host."""

import io
import signal
import sys
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from ciaogiro._errors import InputError, unknown, whole_number
from ciaogiro._files import expanded

from ._common import say, tell

if TYPE_CHECKING:
    from ..play.hosts._base import Host
    from ..play.store._store import Store

DEFAULT_DB = Path("ciaogiro.db")

StudyFile = Annotated[Path, Argument(metavar="STUDY", help="The study's TOML file.")]
Db = Annotated[Path, Option(metavar="FILE", help="The database of people and games.")]
Address = Annotated[str, Option(metavar="H", help="The address to serve on.")]
Port = Annotated[int, Option(metavar="P", help="The port, or 0 for any free one.")]
JoinsPerMinute = Annotated[
    int | None, Option(metavar="K", help="The limit on newcomers. Default: a study's, or 600.")
]
Terminal = Annotated[bool, Option("--terminal", help="Play here, not in a browser.")]
Name = Annotated[
    str | None, Option("--name", metavar="NAME", help="Your nickname, in the terminal.")
]
Games = Annotated[
    int | None, Option(metavar="K", help="Games in the terminal. Default: 1, or a study's.")
]
Review = Annotated[bool, Option("--review", help="In the terminal, go over each game.")]


def open_to_write(db: Path, create: bool = False) -> "Store":
    from ..play.store._store import Store

    store = Store(db, create=create)
    for copy in store.transactions.copies_made:
        tell(f"{db} was brought up to today's format. It is kept as it was in {copy}.")
    return store


def which_study(store: "Store", given: str | None) -> str:
    """The name of the study that is meant. If its file is given, its `exclude.ids` counts."""
    from ..play.study._file import StudySettings

    names = store.studies()
    if not names:
        raise InputError(f"{store.path} holds no study. `ciaogiro study serve` puts one there.")
    if given is None:
        if len(names) > 1:
            raise InputError(f"{store.path} holds several studies. Name one: {', '.join(names)}.")
        return names[0]
    if given in names:
        return given
    if expanded(given).is_file() or given.lower().endswith(".toml"):
        settings = StudySettings.read(given)
        store.read_with(settings.name, excluded_ids=settings.exclude.ids, file=given)
        given = settings.name
    if given not in names:
        raise InputError(f"{store.path}: {unknown('study', given, names)}")
    return given


def run_host(
    host_type: "Callable[..., Host]",
    load: Callable[[], object],
    db: Path,
    address: str,
    port: int,
    joins_per_minute: int | None,
    terminal: bool,
    name: str | None,
    games: int | None,
    review: bool,
) -> None:
    """Offer what `load` gives, until stopped. Loading is slow, so the options are checked first."""
    from ..play.common._refusal import MAX_NICKNAME, checked_name

    if isinstance(sys.stdin, io.TextIOWrapper):  # A nickname may not fit the terminal's encoding.
        sys.stdin.reconfigure(errors="backslashreplace")
    for flag, value in {"--name": name, "--games": games, "--review": review or None}.items():
        if value is not None and not terminal:
            raise InputError(f"{flag} is for playing with --terminal")
    if name is not None:
        name = checked_name("nickname", name, MAX_NICKNAME)
    if games is not None:
        whole_number("--games", games, 1)
    if joins_per_minute is not None:
        whole_number("--joins-per-minute", joins_per_minute, 1)

    def make_host(stack: ExitStack) -> "Host":
        tell("Getting the bots ready...")
        offer = load()
        store = stack.enter_context(open_to_write(db, create=True))
        return host_type(store, offer, joins_per_minute=joins_per_minute)

    with ExitStack() as stack, suppress(KeyboardInterrupt):
        # Being told to stop closes the database as Ctrl+C does.
        usual = signal.signal(signal.SIGTERM, signal.default_int_handler)
        stack.callback(signal.signal, signal.SIGTERM, usual)
        if terminal:
            from ..play._terminal import play_in_terminal

            play_in_terminal(make_host(stack), name, games, review)
            return
        from ..play.web._server import link_to, listen, serve

        listener = stack.enter_context(listen(address, port))
        ready = make_host(stack)
        say(f"Play at {link_to(listener)}")
        sys.stdout.flush()
        tell(f"Games are kept in {db}. Ctrl+C stops the server.")
        serve(ready, listener)
