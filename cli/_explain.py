"""`ciaogiro explain`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from ciaogiro._settings import parse_overrides

from ._common import AsJson, GameOption, Players, Rules, Set, print_json, say, tell
from ._evaluate import OneForEachSeat
from ._plot import check_plot, write_plot


def explain(
    bots: OneForEachSeat,
    game: GameOption = None,
    players: Players = None,
    html: Annotated[
        Path | None, Option(metavar="FILE", help="Also write it as one page, with pictures.")
    ] = None,
    plot: Annotated[
        Path | None, Option(metavar="FILE", help="Draw its rates beside nash's, as PNG.")
    ] = None,
    rules: Rules = None,
    set_: Set = None,
    as_json: AsJson = False,
) -> None:
    """Say why a bot can be beaten: its exploitability, split exactly over the turns of the game.

    Example: ciaogiro explain ppo --html ppo.html
    """
    from ..evaluation._by_seat import load_players
    from ..evaluation._explanation import check_page, explanation_of

    check_plot(plot)
    if html:
        check_page(html)
    source, settings = bots if len(bots) > 1 else bots[0], parse_overrides(set_ or [])
    explained = explanation_of(*load_players([source], game, players, rules, settings))
    if as_json:
        print_json(explained.summary())
    else:
        say(explained)
    if html:
        explained.save(html)
        tell(f"Wrote {html}")
    if plot:
        write_plot(plot, explained.figure())
