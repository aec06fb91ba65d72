"""Taking the luck out of results, as AIVAT does, with a value function that suits the players.

A judge measures each game's luck by the values of several model players. Any mix of those measures
has a mean of zero, so long as the game itself has no say in the mix. The mix for each game is
therefore fitted to other people's games, and to its own player's earlier ones: later ones could
depend on how this one went.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..solvers._graph import Values

# What is left of a game's result can be small for many games and then large after one blunder. So
# an interval imagines two games this far from the mean, as a share of a win's worth.
SWING = 0.5
_STIFFNESS = 0.5  # Of the pull towards the first model alone, in squared luck.


def without_luck(
    totals: Values, counts: Values, luck: Values, people: NDArray[Any], scale: float
) -> Values:
    """Each game's total, less its luck.

    Args:
        totals: Each game's result, with each person's games in the order played.
        counts: 1 for each game, or 0 for one that is left out, whose total is then 0. Its luck is
            still taken off: luck has a mean of zero over all games, but not over those that people
            chose to finish.
        luck: [game, model], from a judge.
        scale: About what a `win` reward of 1 adds to a total.
    """
    usual = scale * luck[:, 0]
    columns = np.column_stack([luck, counts, totals - usual])
    products = columns[:, :-1, None] * columns[:, None, :]
    others = np.empty_like(products)
    order, everything = np.argsort(people, kind="stable"), products.sum(axis=0)
    for own in np.split(order, np.flatnonzero(np.diff(people[order])) + 1):
        others[own] = everything - products[own[::-1]].cumsum(axis=0)[::-1]
    pull = np.diag([*[_STIFFNESS] * luck.shape[1], 1e-6])
    mixes = np.linalg.solve(others[..., :-1] + pull, others[..., -1:])[:, :-1, 0]
    return totals - usual - (mixes * luck).sum(axis=1)
