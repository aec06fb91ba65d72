"""`ciaogiro play`."""

from functools import partial
from typing import Annotated

from typer import Option

from ciaogiro._settings import parse_overrides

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
    host: Address = "127.0.0.1",
    port: Port = 8000,
    rules: Rules = None,
    set_: Set = None,
    review: Review = False,
    joins_per_minute: JoinsPerMinute = None,
) -> None:
    """Play against bots, in a browser or in the terminal.

    With no game, players or bot given, the page offers every game at every table size.

    Example: ciaogiro play --game ciao_ciao --bot heuristic
    """
    from ..play.hosts._open_play import OpenPlayHost
    from ..play.sessions._menu import every_table, one_table

    menu = one_table if terminal else every_table
    load = partial(menu, bots or [], game, players, rules, parse_overrides(set_ or []))
    run_host(OpenPlayHost, load, db, host, port, joins_per_minute, terminal, name, games, review)
