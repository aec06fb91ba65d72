"""Differences between bots, and shared tables, on made-up scores whose truth is known."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from scipy import stats

from ciaogiro.envs._registry import configure
from ciaogiro.evaluation.aivat._control_variates import without_luck
from ciaogiro.evaluation.aivat._results import Results
from ciaogiro.evaluation.statistics._contrast import contrast
from ciaogiro.evaluation.statistics._estimate import Estimate, estimate
from tests.evaluation.scripted import coverage

GAME = configure("ciao_ciao")
LARGE = 1e4  # Beside scores of this size, an interval's two extra games count for nothing.


def results(people, rewards, tables=None):
    people, rewards = np.asarray(people), np.asarray(rewards, float)
    return Results(GAME, people, np.ones(len(people), bool), rewards, rewards, None, tables)


def by_people(scores, first=0):
    """`scores` is [person, game]."""
    people = first + np.repeat(np.arange(len(scores)), scores.shape[1])
    return results(people, scores.ravel())


def test_within_people_it_is_the_paired_t_test():
    rng = np.random.default_rng(0)
    first, second = LARGE * (5 * rng.normal(size=(12, 1)) + rng.normal(size=(2, 12, 4)))
    found = contrast(by_people(first), by_people(second), adjusted=False)
    expected = stats.ttest_rel(first.mean(axis=1), second.mean(axis=1))
    assert (found.paired, found.people) == (True, 12)
    assert found.difference.interval() == pytest.approx(tuple(expected.confidence_interval()))
    assert found.difference.p_value == pytest.approx(expected.pvalue)


def test_between_people_it_is_welchs_test():
    rng = np.random.default_rng(1)
    first = LARGE * (rng.normal(size=(9, 1)) + 0.1 * rng.normal(size=(9, 3)))
    second = LARGE * (3 * rng.normal(size=(14, 1)) + 0.1 * rng.normal(size=(14, 3)))
    found = contrast(by_people(first), by_people(second, first=9), adjusted=False)
    expected = stats.ttest_ind(first.mean(axis=1), second.mean(axis=1), equal_var=False)
    assert (found.paired, found.people) == (False, 23)
    assert found.difference.interval() == pytest.approx(tuple(expected.confidence_interval()))


def test_with_uneven_games_it_is_the_regression_with_an_effect_for_each_person():
    rng = np.random.default_rng(2)
    people, is_first = rng.integers(10, size=60), rng.random(60) < 0.5
    people[:4], is_first[:4] = 10, True  # A strong player who never met the second bot.
    rewards = people + rng.normal(size=60) + 0.3 * is_first
    design = np.column_stack([is_first, np.eye(11)[people]])
    sides = (results(people[own], rewards[own]) for own in (is_first, ~is_first))
    found = contrast(*sides, adjusted=False)
    assert found.difference.mean == pytest.approx(np.linalg.lstsq(design, rewards)[0][0])
    assert found.people == len(set(people[is_first]) & set(people[~is_first])) < 11


def test_a_few_people_who_met_both_bots_do_not_displace_all_the_others():
    first, second = results(range(12), np.arange(12) % 2), results(range(10, 22), np.zeros(12))
    found = contrast(first, second, adjusted=False)
    assert (found.paired, found.people, found.difference.mean) == (False, 22, 0.5)


def test_abandoned_games_are_losses_or_are_left_out():
    first = replace(results([0, 0, 1, 1], [1, -1, 1, -1]), finished=np.array([1, 0, 1, 0], bool))
    second = results([0, 0, 1, 1], [1, -1, -1, 1])
    assert [contrast(first, second, False, only).difference.mean for only in (0, 1)] == [0, 1]
    assert contrast(first[1::2], second, False, only_finished=True) is None


def test_three_people_who_all_beat_one_bot_and_lose_to_the_other_are_not_certainty():
    found = contrast(results(range(3), [1] * 3), results(range(3), [-1] * 3), adjusted=False)
    assert found.difference.mean == 2 and found.difference.p_value > 0.05


def test_one_game_against_each_bot_has_no_interval():
    found = contrast(results([0], [1]), results([0], [-1]), adjusted=False).difference
    assert (found.mean, found.interval(), found.p_value) == (2, None, 1)


def test_the_correction_is_bonferronis():
    alone, of_six = Estimate(2.5, 1, 20, 21), Estimate(2.5, 1, 20, 21, comparisons=6)
    assert of_six.p_value == pytest.approx(6 * alone.p_value)
    assert of_six.margin == pytest.approx(stats.t.isf(0.05 / 12, 20))


@pytest.mark.parametrize("between", [False, True])
def test_among_four_equal_bots_one_study_in_twenty_finds_a_difference(between):
    rng, alarms = np.random.default_rng(3), []
    for _ in range(300):
        chances = rng.beta(2, 3, (4 if between else 1, 30, 1))
        won = rng.random((4, 30, 4)) < chances
        bots = [by_people(2.0 * own - 1, 30 * n * between) for n, own in enumerate(won)]
        found = [contrast(*pair, False, comparisons=6) for pair in combinations(bots, 2)]
        alarms.append(any(each.difference.p_value < 0.05 for each in found))
    assert 0.005 < np.mean(alarms) < 0.075


def shared(strengths, games, rng, fixed=False):
    """Three people and a bot at each table. A bot of the people's mean strength wins 1 in 4."""
    order = [rng.permutation(len(strengths)) for _ in range(games)]
    seated = np.concatenate(order[:1] * games if fixed else order).reshape(-1, 3)
    chances = np.column_stack([strengths[seated], 3 - strengths[seated].sum(axis=1) + 1]) / 4
    winner = (chances.cumsum(axis=1) < rng.random((len(seated), 1))).sum(axis=1)
    rewards = np.where(winner[:, None] == np.arange(3), 1, -1 / 3)
    return results(seated.ravel(), rewards.ravel(), np.repeat(np.arange(len(seated)), 3))


def of_tables(games):
    return estimate(games.reward, np.ones(len(games)), games.people, 2 / 3, games.tables)


@pytest.mark.parametrize("fixed", [False, True])
def test_intervals_cover_where_people_who_differ_share_tables(fixed):
    rng = np.random.default_rng(4)
    studies = [shared(1 + rng.choice([-1, 1], 30) / 3, 16, rng, fixed) for _ in range(300)]
    assert 0.92 < coverage(map(of_tables, studies), 0) < 0.99
    strangers = (replace(each, people=np.arange(len(each))) for each in studies)
    assert coverage(map(of_tables, strangers), 0) < 0.85


def test_one_party_gets_the_interval_of_its_tables_means():
    rng = np.random.default_rng(5)
    scores = rng.normal(size=(400, 1)) + [[5, -5]] * rng.normal(size=(400, 1))
    people, tables = np.tile([0, 1], 400), np.repeat(np.arange(400), 2)
    ours = estimate(scores.ravel(), np.ones(800), people, 1, tables)
    expected = stats.ttest_1samp(scores.mean(axis=1), 0).confidence_interval()
    assert ours.games == 400 and ours.interval() == pytest.approx(tuple(expected), abs=5e-4)


def test_parties_that_stay_together_get_the_interval_of_their_means():
    rng = np.random.default_rng(8)
    scores = rng.normal(size=(6, 1, 1)) + 0.1 * rng.normal(size=(6, 5, 3))  # [party, game, seat]
    party, game, seat = np.indices(scores.shape).reshape(3, -1)
    ours = estimate(scores.ravel(), np.ones(90), 3 * party + seat, 0.1, 5 * party + game)
    expected = stats.ttest_1samp(scores.mean(axis=(1, 2)), 0).confidence_interval()
    assert ours.interval() == pytest.approx(tuple(expected))


def test_pairing_at_shared_tables_takes_the_peoples_strength_out():
    rng, found, apart = np.random.default_rng(6), [], []
    for _ in range(200):
        strengths = 1 + rng.choice([-1, 1], 30) / 3
        first, second = shared(strengths, 16, rng), shared(strengths, 16, rng)
        second = replace(second, tables=second.tables + len(second))
        found.append(contrast(first, second, adjusted=False).difference)
        apart.append(np.hypot(of_tables(first).margin, of_tables(second).margin))
    assert coverage(found, 0) > 0.93
    assert np.mean([each.margin for each in found]) < 0.75 * np.mean(apart)


def test_a_tables_mix_is_learned_neither_from_it_nor_from_games_that_it_could_affect():
    rng = np.random.default_rng(7)
    totals, luck = rng.normal(size=12), rng.normal(size=(12, 3))
    people = np.array([1, 2, 8, 9, 1, 2, 2, 3, 3, 4, 8, 9])  # Through 2 and 3, it reaches 4.
    tables = np.repeat(np.arange(6), 2)

    def taken_off(changed):
        scores = totals + (np.arange(12) == changed)
        return (scores - without_luck(scores, np.ones(12), luck, people, 1, tables))[5]

    has_a_say = [entry for entry in range(12) if abs(taken_off(entry) - taken_off(None)) > 1e-9]
    assert has_a_say == [0, 1, 2, 3, 10, 11]
