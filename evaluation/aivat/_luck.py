"""Taking the luck out of results, as AIVAT does, with a value function that suits the players.

A judge measures each game's luck by the values of several model players. Any mix of those measures
has a mean of zero, so long as the game itself has no say in the mix. The mix for each game is
therefore fitted to other people's games, and to its own player's earlier ones: later ones could
depend on how this one went. People who are linked by having shared tables count as one player.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse.csgraph import connected_components

from ...solvers._state_graph import Values
from ..statistics._estimate import seating

# What is left of a game's result can be small for many games and then large after one blunder. So
# an interval imagines two games this far from the mean, as a share of a win's worth.
SWING = 0.5
_STIFFNESS = 0.5  # Of the pull towards the first model alone, in squared luck.


def without_luck(
    totals: Values,
    counts: Values,
    luck: Values,
    people: NDArray[Any],
    scale: float,
    tables: NDArray[Any] | None = None,
) -> Values:
    """Each game's total, less its luck.

    Args:
        totals: Each game's result, with each person's games in the order played.
        counts: 1 for each game, or 0 for one that is left out, whose total is then 0. Its luck is
            still taken off: luck has a mean of zero over all games, but not over those that people
            chose to finish.
        luck: [game, model], from a judge.
        scale: About what a `win` reward of 1 adds to a total.
        tables: Where people sat together, each entry's table, numbered in the order begun.
    """
    if tables is None:
        tables = np.arange(len(totals))
    else:
        people = _circles(people, tables)
    usual = scale * luck[:, 0]
    columns = np.column_stack([luck, counts, totals - usual])
    products = columns[:, :-1, None] * columns[:, None, :]
    others = np.empty_like(products)
    order, everything = np.lexsort((tables, people)), products.sum(axis=0)
    starts, sizes = np.unique(people[order], return_index=True, return_counts=True)[1:]
    for size in np.unique(sizes):  # All who played as many games are taken at once.
        backwards = order[starts[sizes == size, None] + np.arange(size)[::-1]]
        others[backwards] = everything - products[backwards].cumsum(axis=1)
    # Everyone at a table gets the mix of its first entry, in which none of them has a say.
    first, table = np.unique(tables, return_index=True, return_inverse=True)[1:]
    others = others[first[table]]
    pull = np.diag([*[_STIFFNESS] * luck.shape[1], 1e-6])
    mixes = np.linalg.solve(others[..., :-1] + pull, others[..., -1:])[:, :-1, 0]
    return totals - usual - (mixes * luck).sum(axis=1)


def _circles(people: NDArray[Any], tables: NDArray[Any]) -> NDArray[np.int32]:
    """For each entry, a label that its person has in common with all whom they could affect."""
    seats = seating(people, tables).astype(np.bool_)
    circle = connected_components(seats.T @ seats, directed=False)[1]
    return circle[np.unique(people, return_inverse=True)[1]]
