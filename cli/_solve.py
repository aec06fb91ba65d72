"""`ciaogiro solve`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ciaogiro._settings import parse_overrides

from ..envs._registry import configure
from ._common import AsJson, Rules, Set, print_json, progress, say
from ._plot import check_plot, write_plot


def solve(
    game: Annotated[str, Argument(metavar="GAME", help="ciao_ciao, giro or giro_tactics.")],
    players: Annotated[int, Option(metavar="N", help="Seats at the table.")] = 2,
    plot: Annotated[
        Path | None, Option(metavar="FILE", help="Draw perfect Ciao Ciao, as PNG.")
    ] = None,
    rules: Rules = None,
    set_: Set = None,
    as_json: AsJson = False,
) -> None:
    """Give a game's exact value or odds.

    Ciao Ciao for three takes minutes the first time, and is then kept in your cache folder.

    Example: ciaogiro solve ciao_ciao --set planks=6 --plot perfect.png
    """
    from ..envs._parts import part
    from ..solvers._solver import answers

    check_plot(plot)
    played = configure(game, players, rules, parse_overrides(set_ or []))
    figure = part(played, "perfect_play_figure") if plot else None
    with progress("solving") as advance:
        drawn = {"perfect_play": figure.describe(played, advance)} if figure else {}
    result = answers(played) | drawn
    if as_json:
        print_json(result)
    else:
        for line in part(played, "solution").in_words(played, result):
            say(line)
    if plot and figure:
        write_plot(plot, figure.draw(played, result["perfect_play"]))
