import numpy as np
import pytest
from scipy import stats

from ciaogiro.envs._registry import configure
from ciaogiro.evaluation.aivat._results import Results
from ciaogiro.evaluation.statistics._estimate import Estimate, estimate
from tests.evaluation.scripted import coverage

STUDIES = 1000


def raw_win_rate(chances, games_each, rng, players=2):
    """People with these chances of winning play so many games each."""
    people = np.repeat(np.arange(len(chances)), games_each)
    won = (rng.random(len(people)) < np.asarray(chances)[people]).astype(float)
    rewards, finished = (players * won - 1) / (players - 1), np.ones(len(won), bool)
    results = Results(configure("ciao_ciao", players), people, finished, rewards, won, None)
    return results.estimate("share", adjusted=False)


def test_one_persons_interval_is_students():
    scores = np.random.default_rng(0).normal(size=400)
    ours = estimate(scores, np.ones(400), np.zeros(400), swing=1)
    expected = stats.ttest_1samp(scores, 0).confidence_interval()
    assert ours.interval(-9, 9) == pytest.approx(tuple(expected), abs=5e-4)


def test_people_who_differ_get_the_interval_of_their_means():
    rng = np.random.default_rng(1)
    scores = rng.normal(size=(8, 1)) + 0.1 * rng.normal(size=(8, 25))
    ours = estimate(scores.ravel(), np.ones(200), np.repeat(np.arange(8), 25), swing=0.1)
    expected = stats.ttest_1samp(scores.mean(axis=1), 0).confidence_interval()
    assert ours.interval(-9, 9) == pytest.approx(tuple(expected))


def test_two_people_who_agree_by_chance_are_not_certainty():
    scores, counts = np.tile([1.0, -1.0], 10), np.ones(20)
    assert estimate(scores, counts, np.repeat([0, 1], 10), swing=1).margin > 0.4


@pytest.mark.parametrize(
    "games_each", [[1] * 40, [20] * 5, [10] * 20, [60, 30, 10, *[3] * 12]], ids=lambda g: len(g)
)
def test_intervals_cover_95_in_100_though_people_differ_and_play_many_games(games_each):
    rng = np.random.default_rng(2)
    studies = [
        raw_win_rate(rng.beta(2, 3, len(games_each)), games_each, rng) for _ in range(STUDIES)
    ]
    assert 0.925 < coverage(studies, 0.4) < 0.995


def test_taking_every_game_for_a_new_person_would_not_cover():
    rng = np.random.default_rng(3)
    studies = [raw_win_rate(rng.beta(2, 3, 5).repeat(20), 1, rng) for _ in range(300)]
    assert coverage(studies, 0.4) < 0.75


@pytest.mark.parametrize(("players", "chance", "games"), [(2, 0.3, 20), (4, 0.1, 30), (2, 0.9, 60)])
def test_intervals_cover_one_person_who_seldom_wins_or_loses(players, chance, games):
    rng = np.random.default_rng(4)
    studies = [raw_win_rate([chance], games, rng, players) for _ in range(STUDIES)]
    assert 0.925 < coverage(studies, chance) < 0.995


def test_a_short_sweep_settles_nothing():
    low, high = raw_win_rate([1], 4, np.random.default_rng(5)).interval(0, 1)
    assert low < 0.5 and high == 1


def test_one_game_has_no_interval_and_no_forecast():
    single = estimate(np.ones(1), np.ones(1), np.zeros(1), swing=1)
    assert (single.mean, single.interval(0, 1), single.games_to_settle()) == (1, None, None)


def test_games_to_settle_are_the_textbook_sample_size():
    # For a spread of 1 and an edge of 0.1, a t-test has a power of 80% from 787 observations on.
    assert Estimate(0.1, 1 / 10, 99, 100).games_to_settle() == 787 - 100
    assert Estimate(-0.3, 1 / 10, 99, 100).games_to_settle() == 0
    assert Estimate(0.0, 1 / 10, 99, 100).games_to_settle() is None


def test_there_are_fewer_degrees_of_freedom_where_one_person_played_most_games():
    people = np.repeat(np.arange(6), [95, 1, 1, 1, 1, 1])
    assert estimate(1.0 * (people > 0), np.ones(100), people, swing=0).freedom < 4


@pytest.mark.parametrize("players", [2, 4])
@pytest.mark.parametrize(("measure", "mean"), [("reward", 0), ("share", 1)])
def test_a_result_that_is_all_luck_is_taken_out_whole(measure, mean, players):
    rewards = np.array([1.0])
    game, luck = configure("ciao_ciao", players), rewards[:, None]
    results = Results(game, np.zeros(1, int), np.ones(1, bool), rewards, np.ones(1), luck)
    assert results.scores(measure, adjusted=True) == pytest.approx([mean / players])
