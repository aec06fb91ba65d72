"""Habits with the person as the unit, on made-up counts whose truth is known."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from ciaogiro.envs import InputError
from ciaogiro.evaluation import contrast
from tests.evaluation.scripted import coverage
from tests.evaluation.statistics.test_contrast import results


def bluffing(people, rates, rng, tables=None):
    """Each entry is a game with a few chances, or none."""
    chances = rng.integers(12, size=len(people))
    habits = np.zeros((len(people), 4, 2), np.int64)
    habits[:, 0] = np.column_stack([rng.binomial(chances, rates), chances])
    return replace(results(people, np.zeros(len(people)), tables), habits=habits)


def own_rates(games):
    times, chances = (np.bincount(games.people, x) for x in games.habits[:, 0].T)
    return times[chances > 0] / chances[chances > 0]


def test_it_is_the_t_test_of_each_persons_own_rate_however_many_games_they_played():
    rng = np.random.default_rng(0)
    people, rates = np.repeat(np.arange(15), np.arange(3, 18)), rng.random((2, 15))
    first, second = (bluffing(people, each[people], rng) for each in rates)
    one, other = own_rates(first), own_rates(second)
    for found, expected in (
        (contrast(first, second, outcome="bluffs").difference, stats.ttest_rel(one, other)),
        (
            contrast(first, replace(second, people=people + 15), outcome="bluffs").difference,
            stats.ttest_ind(one, other, equal_var=False),
        ),
    ):
        assert found.interval() == pytest.approx(tuple(expected.confidence_interval()))
        assert found.p_value == pytest.approx(expected.pvalue)
    assert first.rate("bluffs").mean == pytest.approx(one.mean())


def test_people_who_never_bluff_give_an_interval_that_is_not_empty():
    honest = bluffing(np.arange(10), 0, np.random.default_rng(1))
    found = contrast(honest, honest, outcome="bluffs").difference
    assert (found.mean, found.p_value) == (0, 1) and 0.01 < found.margin < 0.2


def test_with_no_chances_or_one_pair_there_is_no_comparison():
    games = bluffing(np.repeat(np.arange(4), 3), 0.5, np.random.default_rng(2))
    assert games.rate("challenges") is None
    assert contrast(games, games, outcome="challenges") is None
    assert contrast(games, games[:3], outcome="bluffs", paired=True) is None
    with pytest.raises(InputError, match="Did you mean 'bluffs'"):
        contrast(games, games, outcome="bluff")


def test_intervals_cover_where_people_at_a_table_follow_each_other():
    rng, found, as_if_alone = np.random.default_rng(3), [], []
    for _ in range(250):
        own, sides = rng.uniform(0.3, 0.6, 36), []
        for side, shift in enumerate((0.05, 0)):
            people = np.concatenate([rng.permutation(36) for _ in range(4)])
            tables = 48 * side + np.repeat(np.arange(48), 3)
            mood = np.repeat(rng.choice([-0.3, 0.3], 48), 3)
            sides.append(bluffing(people, own[people] + shift + mood, rng, tables))
        found.append(contrast(*sides, outcome="bluffs").difference)
        alone = (replace(each, tables=None) for each in sides)
        as_if_alone.append(contrast(*alone, outcome="bluffs").difference)
    assert coverage(as_if_alone, 0.05) < 0.88 and 0.93 < coverage(found, 0.05) < 0.995
