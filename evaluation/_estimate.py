"""A mean over games, with a 95% interval that allows for one person playing many of them."""

from bisect import bisect_left
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit

from ..solvers._graph import Values

MOST_GAMES = 1_000_000
_POWER = 0.8


@dataclass(frozen=True)
class Estimate:
    mean: float
    error: float  # The standard error. It is infinite for a single game.
    freedom: float  # Student's degrees of freedom.
    games: int

    @property
    def margin(self) -> float:
        return float(stdtrit(self.freedom, 0.975)) * self.error

    def interval(self, least: float, most: float) -> tuple[float, float] | None:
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

        def is_enough(more: int) -> bool:
            growth = 1 + more / self.games
            needed = stdtrit(growth * (self.freedom + 1) - 1, [0.975, _POWER]).sum()
            return bool(needed * self.error < abs(self.mean) * growth**0.5)

        if abs(self.mean) > self.margin:
            return 0
        more = bisect_left(range(MOST_GAMES + 1), True, lo=1, key=is_enough)
        return more if more <= MOST_GAMES else None


def estimate(totals: Values, counts: Values, people: NDArray[Any], swing: float) -> Estimate:
    """The sum of `totals` over the sum of `counts`, which both have an entry for each game.

    With two people or more it speaks of people like them, and with one, of that person. It is
    never surer than if every game were by a different person, because a few people can agree by
    chance. Two imagined games, `swing` above and below the mean, join the spread between games, so
    that a short sweep is not certainty.
    """
    games, count = int(np.count_nonzero(counts)), counts.sum()
    mean = float(totals.sum() / count)
    if games < 2:
        return Estimate(mean, np.inf, 1, games)
    residuals = totals - mean * counts
    squares = (residuals @ residuals + 2 * swing**2) * games / (games + 1)
    by_game = Estimate(mean, float(squares**0.5 / count), games - 1, games)
    person = np.unique(people, return_inverse=True)[1]
    sizes = np.bincount(person, counts)
    if (heads := np.count_nonzero(sizes)) < 2:
        return by_game
    shifts = np.bincount(person, residuals) / (count - sizes)  # If each person were left out.
    error = float((shifts @ shifts * (heads - 1) / heads) ** 0.5)
    by_person = Estimate(mean, error, _freedom(sizes / count), games)
    return max(by_game, by_person, key=lambda candidate: candidate.margin)


def _freedom(shares: Values) -> float:
    """Satterthwaite's count: the people less one, or fewer if some played most of the games."""
    leverage = shares**2 / (1 - shares)
    return float(1 / (shares @ shares + leverage.sum() ** 2 - leverage @ leverage))
