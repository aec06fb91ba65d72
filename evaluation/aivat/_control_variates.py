"""Taking measured luck off results, with each model's luck as a control variate.

Any mix of the models' measures has a mean of zero, so long as the game itself has no say in the
mix. So each game gets the least-squares mix of games that cannot depend on it.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...envs._game import AnyGame
from ...solvers._state_graph import Values
from ..records._moves import Numbers
from ..statistics._estimate import seating
from ..statistics._quantiles import t_quantile

# What is left of a game's result can be small for many games and then large after one blunder. So
# an interval's variance includes two extra games this far from the mean, as a share of a win.
SWING = 0.5
# Ridge penalties, in squared luck. They pull the mix towards the first model alone.
_RIDGE_FOR_PEOPLE, _RIDGE_FOR_MATCHES = 0.5, 0.1
_FOLDS = 10


@dataclass(frozen=True, kw_only=True)
class Adjusted:
    """A match's mean reward with the luck taken out, and its 95% interval."""

    mean_reward: float
    interval: tuple[float, float]


def adjusted(
    game: AnyGame, rewards: Values, luck: Values, groups: Numbers, other_margin: float = 0.0
) -> Adjusted:
    """From each series' mean reward and its [series, model] luck. All `groups` weigh the same.

    Each series gets the mix that fits the other folds. `other_margin` is that of a noise which all
    series share.
    """
    sizes, scale = np.bincount(groups), game.reward_scale
    rest, luck = rewards - scale * luck[:, 0], scale * luck
    design = np.column_stack([luck, scale * np.eye(len(sizes), dtype=np.float32)[groups]])
    ridge = scale**2 * np.diag([*[_RIDGE_FOR_MATCHES] * luck.shape[1], *[1e-6] * len(sizes)])
    folds = np.arange(len(rest)) // len(sizes) % _FOLDS
    squares, products, scores = design.T @ design + ridge, design.T @ rest, rest.copy()
    for fold in np.unique(folds):
        own = design[folds == fold]
        mix = np.linalg.solve(squares - own.T @ own, products - own.T @ rest[folds == fold])
        scores[folds == fold] -= luck[folds == fold] @ mix[: luck.shape[1]]
    means = np.bincount(groups, scores) / sizes
    # Seats differ, but each has its fixed share of the games, so only spread within them counts.
    within = len(scores) >= 2 * len(sizes)
    residuals = scores - (means[groups] if within else scores.mean())
    freedom = len(scores) - (len(sizes) if within else 1)
    variance = (residuals @ residuals + 2 * (SWING * scale) ** 2) / freedom
    margin = float(t_quantile(freedom) * (variance * (1 / sizes).sum()) ** 0.5 / len(sizes))
    mean, margin = float(means.mean()), float(np.hypot(margin, other_margin))
    return Adjusted(mean_reward=mean, interval=(mean - margin, mean + margin))


def without_luck(
    totals: Values,
    counts: Values,
    luck: Values,
    people: NDArray[Any],
    scale: float,
    tables: NDArray[Any] | None = None,
) -> Values:
    """Each of some people's games' total, less its luck.

    Its mix is fitted to other people's games, and to its own player's earlier ones: later ones
    could depend on how this one went. People linked by having shared tables count as one player.

    Args:
        totals: Each game's result, with each person's games in the order played.
        counts: 1 for each game, or 0 for one that is left out, whose total is then 0. Its luck is
            still taken off: luck has a mean of zero over all games, but not over those that people
            chose to finish.
        luck: [game, model], from an estimator.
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
    ridge = np.diag([*[_RIDGE_FOR_PEOPLE] * luck.shape[1], 1e-6])
    mixes = np.linalg.solve(others[..., :-1] + ridge, others[..., -1:])[:, :-1, 0]
    return totals - usual - (mixes * luck).sum(axis=1)


def _circles(people: NDArray[Any], tables: NDArray[Any]) -> NDArray[np.int32]:
    """For each entry, a label that its person has in common with all whom they could affect."""
    from scipy.sparse.csgraph import connected_components

    seats = seating(people, tables).astype(np.bool_)
    circle = connected_components(seats.T @ seats, directed=False)[1]
    return circle[np.unique(people, return_inverse=True)[1]]
