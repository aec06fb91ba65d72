"""What `ciaogiro play` and `ciaogiro study serve` share: their options, and running the host."""

import io
import signal
import sys
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from ciaogiro._errors import InputError, whole_number

from ._common import say, tell

if TYPE_CHECKING:
    from ..play.store._opponent import Opponent
    from ..play.study._design import Study

DEFAULT_DB = Path("ciaogiro.db")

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


def run_host(
    load: "Callable[[], Study | Sequence[Opponent]]",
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
    from ..play.sessions._host import Host
    from ..play.sessions._refusal import MAX_NICKNAME, checked_name
    from ..play.store._store import Store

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

    def make_host(stack: ExitStack) -> Host:
        tell("Getting the bots ready...")
        offer = load()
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

            play_in_terminal(make_host(stack), name, games, review)
            return
        from ..play.web._server import link_to, listen, server_for

        listener = stack.enter_context(listen(address, port))
        server = server_for(make_host(stack))
        say(f"Play at {link_to(listener)}")
        sys.stdout.flush()
        tell(f"Games are kept in {db}. Ctrl+C stops the server.")
        server.run([listener])
