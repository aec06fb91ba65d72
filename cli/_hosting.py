"""What `play` and the commands of `study` share: options, the database, and running the host."""

import io
import signal
import sys
from collections.abc import Callable, Generator
from contextlib import ExitStack, contextmanager, suppress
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
    from ..play.study._garbled_text import stored_name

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
        name = stored_name(store, settings.name)
        store.read_with(name, excluded_ids=settings.exclude.ids, file=given)
        given = name
    if given not in names:
        raise InputError(f"{store.path}: {unknown('study', given, names)}")
    return given


@contextmanager
def stopping_cleanly() -> Generator[None]:
    """Being told to stop, or losing the terminal, closes the database as Ctrl+C does."""

    def hang_up(number: int, _: object) -> None:
        signal.signal(number, signal.SIG_IGN)  # The shell sends it once more.
        signal.raise_signal(signal.SIGTERM)  # For this one, the web server first answers everybody.

    lost_terminal = signal.SIGBREAK if sys.platform == "win32" else signal.SIGHUP
    with ExitStack() as stack:
        for number, handler in (
            (signal.SIGTERM, signal.default_int_handler),
            (lost_terminal, hang_up),
        ):
            if signal.getsignal(number) != signal.SIG_IGN:  # As it is under nohup.
                stack.callback(signal.signal, number, signal.signal(number, handler))
        yield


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
    announce: Callable[[str], None] | None = None,
    is_kept: bool = True,
) -> None:
    """Offer what `load` gives, until stopped. Loading is slow, so the options are checked first.

    `announce` is given the server's link, and takes the place of the usual words. `is_kept` says
    whether `db` outlasts the command.
    """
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

    def announce_as_usual(link: str) -> None:
        say(f"Play at {link}")
        sys.stdout.flush()
        tell(f"Games are kept in {db}. Ctrl+C stops the server.")

    with stopping_cleanly(), ExitStack() as stack, suppress(KeyboardInterrupt):
        if terminal:
            from ..play._terminal import play_in_terminal

            play_in_terminal(make_host(stack), name, games, review, is_kept)
            return
        from ..play.web._server import link_to, listen, serve

        listener = stack.enter_context(listen(address, port))
        ready = make_host(stack)
        (announce or announce_as_usual)(link_to(listener))
        serve(ready, listener)
