"""`ciaogiro solve`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ciaogiro._errors import InputError
from ciaogiro._settings import parse_overrides

from ._common import AsJson, Rules, Set, print_json, progress, say
from ._plot import check_plot, write_plot


def solve(
    game: Annotated[str, Argument(metavar="GAME", help="ciao_ciao, giro or giro_tactics.")],
    players: Annotated[int, Option(metavar="N", help="Seats at the table.")] = 2,
    plot: Annotated[
        Path | None, Option(metavar="FILE", help="Draw perfect Ciao Ciao, as PNG.")
    ] = None,
    bot: Annotated[
        str | None, Option("--bot", metavar="BOT", help="With --plot: draw it beside perfect play.")
    ] = None,
    rules: Rules = None,
    set_: Set = None,
    as_json: AsJson = False,
) -> None:
    """Give a game's exact value or odds.

    Ciao Ciao for three takes minutes the first time, and is then kept in your cache folder.

    Example: ciaogiro solve ciao_ciao --set planks=6 --plot perfect.png
    """
    from ..bots._loading import bot_for
    from ..envs._parts import part
    from ..envs._registry import configure
    from ..evaluation._explanation import explanation_of
    from ..solvers._solver import answers

    check_plot(plot)
    if bot is not None and not plot:
        raise InputError("--bot goes with --plot. For words, use `ciaogiro explain`.")
    played = configure(game, players, rules, parse_overrides(set_ or []))
    explained = None if bot is None else explanation_of(bot_for(bot, played))
    figure = part(played, "perfect_play_figure") if plot and not explained else None
    with progress("solving") as advance:
        drawn = {"perfect_play": figure.describe(played, advance)} if figure else {}
    result = answers(played) | drawn | ({"rates": explained.rates} if explained else {})
    if as_json:
        print_json(result)
    else:
        for line in part(played, "solution").in_words(played, result):
            say(line)
    if plot and explained:
        write_plot(plot, explained.figure())
    if plot and figure:
        write_plot(plot, figure.draw(played, result["perfect_play"]))
