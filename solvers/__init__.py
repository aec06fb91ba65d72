"""Exact answers about the games."""

from typing import Any

from ciaogiro._errors import OutOfReach
from ciaogiro._files import StrPath

from ..envs._registry import configure
from ._solver import answers

__all__ = ["OutOfReach", "solve"]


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
