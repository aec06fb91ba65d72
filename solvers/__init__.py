"""Exact answers about the games."""

from typing import Any

from ciaogiro._errors import OutOfReach
from ciaogiro._files import StrPath

from ..envs._parts import part
from ..envs._registry import configure
from ._decisions import Decisions
from ._solver import answers

__all__ = ["Decisions", "OutOfReach", "decisions", "solve"]


def solve(
    game: str, num_players: int = 2, rules: StrPath | None = None, **settings: Any
) -> dict[str, Any]:
    """Solve a game, and return what `ciaogiro solve --json` prints.

    Args:
        game: `ciao_ciao`, `giro` or `giro_tactics`.
        num_players: Seats at the table. Three in the default Ciao Ciao take minutes.
        rules: A TOML file of settings, such as a board.
        **settings: The game's settings. They override the file's.

    Returns:
        For `ciao_ciao`, seat 0's `value` and the number of `states`; for `giro_tactics` the same,
        with open hands. From three players up, `ciao_ciao` adds each seat's `values` in the
        equilibrium found, and its `exploitability`. For `giro`, each seat's probability to `win`,
        that of a `draw` and the mean number of `throws`: from three riders up, `exact` is false
        and there are `intervals`.

    Raises:
        OutOfReach: The game has no exact answer here, or is too large.

    Example:
        solve("ciao_ciao", planks=6)["value"]
    """
    return answers(configure(game, num_players, rules, settings))


def decisions(
    game: str,
    num_players: int = 2,
    rules: StrPath | None = None,
    *,
    bot: Any = None,
    against: Any = None,
    **settings: Any,
) -> Decisions:
    """Every decision of a game, with the equilibrium, the action values and how often each occurs.

    Args:
        game: `ciao_ciao`, for two players. `rules` and `settings` are as for `solve`.
        bot: Whose action values and visits are wanted: anything that `load_bot` takes, if it is a
            function of its observation. The default is `nash`.
        against: Its opponent, likewise. The rows and their order are the same for any players.

    Raises:
        OutOfReach: The game has no such list, or is too large.

    Example:
        d = decisions("ciao_ciao", planks=4)
        regrets = (d.nash * d.action_values).sum(axis=1, keepdims=True) - d.action_values
    """
    played = configure(game, num_players, rules, settings)
    return part(played, "decisions")(played, bot, against)
