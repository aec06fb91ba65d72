"""The difference between people's scores, or their habits, against two bots."""

from dataclasses import replace
from math import hypot, inf
from typing import NamedTuple

import numpy as np

from ...solvers._state_graph import Values
from ..aivat._results import Results
from ._estimate import Estimate, estimate
from ._rates import mean_rate, paired_rates


class Contrast(NamedTuple):
    """People's mean reward, or their rate of a habit, against one bot, less that against another.

    Attributes:
        paired: Whether each person was compared with themselves.
        people: How many people it rests on.
    """

    difference: Estimate
    paired: bool
    people: int


def contrast(
    first: Results,
    second: Results,
    adjusted: bool = False,
    only_finished: bool = False,
    comparisons: int = 1,
    *,
    outcome: str = "reward",
    paired: bool | None = None,
) -> Contrast | None:
    """Compare two bots by people's games against them.

    Args:
        first: The games against one bot.
        second: The games against the other, with the same number for the same person.
        adjusted: Whether to take the luck out of the reward.
        only_finished: Whether to leave abandoned games out, or else count them as losses.
        comparisons: How many contrasts are made together, for Bonferroni's correction.
        outcome: `reward`, or the key of a habit, such as `bluffs_by_choice`. Each person's own
            rate of a habit counts once.
        paired: Whether to compare each person with themselves, or else two groups by Welch's
            test. By default it is paired if at least half of the people met both bots.

    Returns:
        None if one of the bots has no game that counts, or if fewer than two people can be paired.

    Example:
        best, heuristic = scripted_study(["crowd"] * 20, ["best", "heuristic"], games=4)
        contrast(best, heuristic, adjusted=True).difference.interval()
    """
    sides = first, second
    if outcome == "reward":
        tallies, heads = [], [side.people[side.counts(only_finished) > 0] for side in sides]
    else:
        tallies = [side.tallies(outcome, only_finished) for side in sides]
        heads = [each.people for each in tallies]
    both, either = np.intersect1d(heads[0], heads[1]), np.union1d(heads[0], heads[1])
    if paired is None:
        paired = len(both) >= max(len(either) / 2, 2)
    if not all(map(len, heads)) or (paired and len(both) < 2):
        return None
    if tallies and paired:
        difference, people = paired_rates(*tallies), both
    elif tallies:
        difference, people = _welch(*filter(None, map(mean_rate, tallies))), either
    elif paired:
        difference = _within_people(first, second, adjusted, only_finished)
        people = np.intersect1d(first.people, second.people) if first.tables is None else either
    else:
        scores = (side.estimate("reward", adjusted, only_finished) for side in sides)
        difference, people = _welch(*scores), either
    return Contrast(replace(difference, comparisons=comparisons), paired, len(people))


def _welch(first: Estimate, second: Estimate) -> Estimate:
    difference, error = first.mean - second.mean, hypot(first.error, second.error)
    if error == inf:
        return Estimate(difference, inf, 1, 1)
    freedom = error**4 / sum(side.error**4 / side.freedom for side in (first, second))
    return Estimate(difference, error, freedom, first.games + second.games)


def _within_people(
    first: Results, second: Results, adjusted: bool, only_finished: bool
) -> Estimate:
    difference, variance_of_swings, residuals, shares = 0.0, 0.0, [], []
    for sign, side, other in ((1, first, second), (-1, second, first)):
        weights = _weights(side, other)
        totals = weights * side.scores("reward", adjusted, only_finished)
        counts = weights * side.counts(only_finished)
        mean = totals.sum() / counts.sum()
        difference += sign * mean
        variance_of_swings += (side.swing("reward", adjusted, mean) / np.count_nonzero(counts)) ** 2
        residuals.append(sign * (totals - mean * counts) / counts.sum())
        shares.append(counts / counts.sum() / 2)
    whole, counts = Results.joined([first, second]), np.concatenate(shares)
    totals, people = np.concatenate(residuals) + difference * counts, whole.people
    if whole.tables is None:
        # One entry for each person, in which that person's own strength has cancelled.
        people, person = np.unique(people, return_inverse=True)
        totals, counts = (np.bincount(person, x).astype(np.float64) for x in (totals, counts))
    return estimate(totals, counts, people, variance_of_swings**0.5, whole.tables)


def _weights(side: Results, other: Results) -> Values:
    """Weights under which each person counts the same for both bots, as with fixed effects.

    They depend on the games begun and not on those finished, which luck has a say in. A shared
    table's result belongs to all who sat there, so it is kept whole.
    """
    if side.tables is not None:
        return np.ones(len(side))
    person = np.unique(np.concatenate([side.people, other.people]), return_inverse=True)[1]
    games, own = np.bincount(person), person[: len(side)]
    return 1 - np.bincount(own)[own] / games[own]
