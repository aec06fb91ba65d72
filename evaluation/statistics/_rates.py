"""How often people show a habit, with the person as the unit: each one's own rate counts once."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from ...solvers._state_graph import Values
from ._estimate import Estimate, estimate


class Tallies(NamedTuple):
    """An entry for each game in which a person had a chance to show one habit."""

    times: NDArray[np.int64]
    chances: NDArray[np.int64]
    people: NDArray[np.int64]
    tables: NDArray[np.int64] | None  # Where people sat together.

    def among(self, people: NDArray[np.int64]) -> Self:
        kept = np.isin(self.people, people)
        tables = None if self.tables is None else self.tables[kept]
        return type(self)(self.times[kept], self.chances[kept], self.people[kept], tables)


def mean_rate(tallies: Tallies) -> Estimate | None:
    """None if nobody had a chance."""
    if not len(tallies.people):
        return None
    _, times, chances = _shares(tallies)
    return _over_people(times, chances, [tallies])


def paired_rates(first: Tallies, second: Tallies) -> Estimate:
    """The mean of each person's first rate less their second, over those who have both."""
    both = np.intersect1d(first.people, second.people)
    sides = [first.among(both), second.among(both)]
    shares = [_shares(side) for side in sides]
    usual = sum(np.bincount(person, times) for person, times, _ in shares) / 2
    # Taking off a person's usual rate changes no difference, and makes their tables comparable.
    above = [times - chances * np.take(usual, person) for person, times, chances in shares]
    counts = np.concatenate([chances / 2 for *_, chances in shares])
    return _over_people(np.concatenate([above[0], -above[1]]), counts, sides)


def _shares(tallies: Tallies) -> tuple[NDArray[np.intp], Values, Values]:
    """Each entry's person, numbered from 0, and its times and chances over all that person's."""
    person = np.unique(tallies.people, return_inverse=True)[1]
    whole = np.bincount(person, tallies.chances)[person]
    return person, tallies.times / whole, tallies.chances / whole


def _over_people(totals: Values, counts: Values, sides: list[Tallies]) -> Estimate:
    """Student's interval over people, or at shared tables one that allows for who sat together.

    It is wider where people differ by less than one decision, as when nobody ever bluffs.
    """
    people, person = np.unique(np.concatenate([s.people for s in sides]), return_inverse=True)
    one_decision = len(sides) * len(people) / sum(side.chances.sum() for side in sides)
    tables = [side.tables for side in sides if side.tables is not None]
    if tables and len(people) > 1:
        return estimate(totals, counts, person, one_decision, np.concatenate(tables))
    own = np.bincount(person, totals).astype(np.float64)
    return estimate(own, np.ones(len(people)), people, one_decision)
