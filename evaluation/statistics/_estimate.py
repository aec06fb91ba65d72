"""A mean over games, with a 95% interval that allows for one person playing many of them."""

from bisect import bisect_left
from dataclasses import dataclass
from math import inf
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...solvers._state_graph import Values

MOST_GAMES = 1_000_000
_POWER = 0.8
_TABLES_AT_ONCE = 1000  # Bounds the memory where a few people played very many games.

_Spread = tuple[float, float]  # A standard error and its degrees of freedom.


@dataclass(frozen=True)
class Estimate:
    """A mean, or a difference of two, and how sure it is.

    Attributes:
        error: The standard error. It is infinite for a single game.
        freedom: Student's degrees of freedom.
        comparisons: How many intervals must all hold together, 95 times in 100. The margin and
            the p-value have Bonferroni's correction for them.
    """

    mean: float
    error: float
    freedom: float
    games: int
    comparisons: int = 1

    @property
    def margin(self) -> float:
        """Half the width of the interval."""
        from scipy.special import stdtrit  # Here, so that a light install can import this module.

        return float(stdtrit(self.freedom, 1 - 0.025 / self.comparisons)) * self.error

    @property
    def p_value(self) -> float:
        """Of the two-sided test that the truth is 0. It is under 0.05 if the interval says so."""
        from scipy.special import stdtr

        tail = float(stdtr(self.freedom, -abs(self.mean) / self.error))
        return min(2 * tail * self.comparisons, 1.0)

    def interval(self, least: float = -inf, most: float = inf) -> tuple[float, float] | None:
        """Cut to what the truth can be, but never so as to lose the mean. One game has none."""
        if self.games < 2:
            return None
        low, high = max(self.mean - self.margin, least), min(self.mean + self.margin, most)
        return float(min(low, self.mean)), float(max(high, self.mean))

    def games_to_settle(self) -> int | None:
        """How many more games would probably clear the interval of 0, if the mean is right.

        They are games of new people, who each play as many as these did. None stands for over
        `MOST_GAMES`.
        """
        from scipy.special import stdtrit

        def is_enough(more: int) -> bool:
            growth = 1 + more / self.games
            needed = stdtrit(growth * (self.freedom + 1) - 1, [0.975, _POWER]).sum()
            return bool(needed * self.error < abs(self.mean) * growth**0.5)

        if abs(self.mean) > self.margin:
            return 0
        more = bisect_left(range(MOST_GAMES + 1), True, lo=1, key=is_enough)
        return more if more <= MOST_GAMES else None


def estimate(
    totals: Values,
    counts: Values,
    people: NDArray[Any],
    swing: float,
    tables: NDArray[Any] | None = None,
) -> Estimate:
    """The sum of `totals` over the sum of `counts`, which have an entry for each person's game.

    With two people or more it speaks of people like them, and with one, of that person. It is
    never surer than if every game were by different people, because a few people can agree by
    chance. The variance between games includes two extra ones, `swing` above and below the mean,
    so that winning all of a few games does not give an interval of zero width.

    Entries with the same one of `tables` are people who sat together, and count as one game.
    """
    count = counts.sum()
    mean = float(totals.sum() / count)
    residuals = totals - mean * counts
    if tables is not None:
        table = np.unique(tables, return_inverse=True)[1]
        residuals, counts = (np.bincount(table, x).astype(np.float64) for x in (residuals, counts))
    if (games := int(np.count_nonzero(counts))) < 2:
        return Estimate(mean, inf, 1, games)
    squares = (residuals @ residuals + 2 * swing**2) * games / (games + 1)
    by_game = Estimate(mean, float(squares**0.5 / count), games - 1, games)
    if tables is None:
        clustered = _by_person(residuals, counts, people)
    else:
        clustered = _by_company(residuals, counts, seating(people, tables))
    candidates = [by_game, Estimate(mean, *clustered, games)] if clustered else [by_game]
    return max(candidates, key=lambda candidate: candidate.margin)


def seating(people: NDArray[Any], tables: NDArray[Any]) -> Any:
    """[table, person]: 1 where that person sat. Both are numbered in sorted order."""
    from scipy.sparse import csr_array

    table, person = (np.unique(labels, return_inverse=True)[1] for labels in (tables, people))
    return csr_array((np.ones(len(table), np.int8), (table, person)))


def _by_person(residuals: Values, counts: Values, people: NDArray[Any]) -> _Spread | None:
    """The jackknife that leaves out one person at a time."""
    person, count = np.unique(people, return_inverse=True)[1], counts.sum()
    sizes = np.bincount(person, counts)
    if (heads := np.count_nonzero(sizes)) < 2:
        return None
    shifts = np.bincount(person, residuals) / (count - sizes)
    return float((shifts @ shifts * (heads - 1) / heads) ** 0.5), _freedom(sizes / count)


def _by_company(residuals: Values, counts: Values, seats: Any) -> _Spread | None:
    """The cluster-robust error in which any two tables with a person in common may be alike.

    Clustering by person and by table would miss that a strong player lowers the scores of
    different neighbours at different tables.
    """
    shares, pairs, products = counts / counts.sum(), 0.0, 0.0
    for first in range(0, len(counts), _TABLES_AT_ONCE):
        some = slice(first, first + _TABLES_AT_ONCE)
        linked = (seats[some] @ seats.T).astype(np.bool_)
        pairs += shares[some] @ (linked @ shares)
        products += residuals[some] @ (linked @ residuals)
    if pairs > 1 - 1e-9:
        return None
    # Residuals are taken from their own mean, which hides the share `pairs` of the variance.
    error = (max(products, 0) / (1 - pairs)) ** 0.5 / counts.sum()
    # One degree of freedom for each table that these people could fill at once, less one.
    heads = seats.sum(axis=1)
    people = _freedom((shares / heads) @ seats) + 1
    return float(error), max(people / float(shares @ heads) - 1, 1)


def _freedom(shares: Values) -> float:
    """Satterthwaite's count: the people less one, or fewer if some played most of the games."""
    leverage = shares**2 / (1 - shares)
    return float(1 / (shares @ shares + leverage.sum() ** 2 - leverage @ leverage))
