"""The adjusted score, against scripted players whose exact strength is known."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from ciaogiro.bots import load_bot
from ciaogiro.bots._loading import bot_for
from ciaogiro.envs._playthrough import Playthrough
from ciaogiro.envs.ciao_ciao._rules import CLAIM, FACES, ON_PODIUM
from ciaogiro.evaluation.aivat._control_variates import without_luck
from ciaogiro.solvers._solver import solver_for
from ciaogiro.strategy.ciao_ciao.values._against_bot import AgainstBot
from tests.evaluation import scripted
from tests.evaluation.scripted import ERRATIC, PLAYERS, STEADY, coverage, play, results_of, study

GAMES = 1600  # Of each player.
STUDIES = 1000


@pytest.fixture(scope="module")
def best():
    return load_bot("best", "ciao_ciao", 2)


@pytest.fixture(scope="module")
def records(best):
    return {kind: play(kind(best._game), best, GAMES, seed) for seed, kind in enumerate(PLAYERS)}


@pytest.fixture(scope="module")
def pool(records):
    return results_of([record for kind in PLAYERS for record in records[kind]])


@pytest.fixture(scope="module")
def exact(best):
    return {kind: scripted.exact_strength(kind(best._game), best) for kind in PLAYERS}


def games_of(kind, pool):
    return pool[PLAYERS.index(kind) * GAMES :][:GAMES]


def test_no_scripted_player_is_one_of_the_models():
    game = scripted.short_bridge()
    solver = solver_for(game)
    source = AgainstBot(game, None)
    for model in source.model_players(source._ordinary, source._best[0]):
        for kind in PLAYERS:
            own = solver.tabulate(kind(game))
            assert np.abs(own.announce - model.announce).mean() > 0.01
            assert np.abs(own.challenge - model.challenge).mean() > 0.01


@pytest.mark.parametrize("kind", STEADY)
def test_against_best_a_steady_player_needs_ten_times_fewer_games(kind, pool):
    assert scripted.gain(games_of(kind, pool)) >= 10


@pytest.mark.parametrize("kind", STEADY)
def test_200_adjusted_games_give_a_narrower_interval_than_2000_raw_ones(kind, pool):
    own, rng = games_of(kind, pool), np.random.default_rng(0)
    raw, adjusted = (
        np.mean([study(own, 1, [10] * n, rng).estimate("reward", adjust).margin for _ in range(50)])
        for n, adjust in ((200, False), (20, True))
    )
    assert adjusted < raw


@pytest.mark.parametrize("kind", ERRATIC)
def test_an_erratic_player_gains_most_of_what_its_own_exact_values_would(kind, pool, records, best):
    greatest = scripted.greatest_gain(records[kind], kind(best._game))
    assert scripted.gain(games_of(kind, pool)) > max(0.7 * greatest, 5)


@pytest.mark.parametrize("kind", PLAYERS)
def test_the_adjusted_score_is_the_exact_strength(kind, pool, exact):
    score = games_of(kind, pool).estimate("reward", adjusted=True)
    assert abs(score.mean - exact[kind]) < 4 * score.error < 0.05


def test_the_mix_adds_no_bias_even_in_studies_of_six_games(pool, exact):
    rng = np.random.default_rng(1)
    studies = rng.choice(len(pool), (len(pool) // 6, 6), replace=False)
    people = np.array([0, 1, 0, 1, 0, 2])
    means = [replace(pool[s], people=people).estimate("reward", True).mean for s in studies]
    error = np.std(means) / len(means) ** 0.5
    assert abs(np.mean(means) - np.mean([*exact.values()])) < 4 * error < 0.03


def test_a_games_mix_is_learned_neither_from_it_nor_from_its_players_later_games():
    rng = np.random.default_rng(2)
    totals, luck, people = rng.normal(size=12), rng.normal(size=(12, 3)), np.tile([7, 3, 5], 4)

    def taken_off(changed):
        results = totals + (np.arange(12) == changed)
        return (results - without_luck(results, np.ones(12), luck, people, 1))[4]

    has_a_say = [game for game in range(12) if abs(taken_off(game) - taken_off(None)) > 1e-9]
    assert has_a_say == [0, 1, 2, 3, 5, 6, 8, 9, 11]


@pytest.mark.parametrize("adjusted", [False, True])
@pytest.mark.parametrize("games_each", [[1] * 30, [10] * 12, [40, 20, *[4] * 10]], ids=len)
def test_intervals_cover_95_in_100_studies_of_different_people(games_each, adjusted, pool, exact):
    rng = np.random.default_rng(3)
    studies = (study(pool, len(PLAYERS), games_each, rng) for _ in range(STUDIES))
    scores = [each.estimate("reward", adjusted) for each in studies]
    assert 0.915 < coverage(scores, np.mean([*exact.values()])) < 0.995


@pytest.mark.parametrize("kind", [scripted.Cautious, scripted.Bold])
def test_intervals_cover_one_person_after_20_games(kind, pool, exact):
    own, rng = games_of(kind, pool), np.random.default_rng(4)
    rates = [study(own, 1, [20], rng).estimate("share", True) for _ in range(STUDIES)]
    assert coverage(rates, (exact[kind] + 1) / 2) > 0.915
    assert np.mean([rate.margin for rate in rates]) < 0.12  # The raw one is over 0.2.


def test_in_giro_tactics_a_careless_riders_adjusted_score_is_true_and_surer():
    game, rng = scripted.short_race(), np.random.default_rng(7)
    player, bot = bot_for("random", game), bot_for("heuristic", game)
    results, truth = results_of(play(player, bot, 2000, 7)), scripted.exact_strength(player, bot)
    whole = results.estimate("reward", adjusted=True)
    assert abs(whole.mean - truth) < 3 * whole.error
    assert scripted.gain(results) > 1.5
    scores = [study(results, 1, [5] * 12, rng).estimate("reward", True) for _ in range(STUDIES)]
    assert 0.915 < coverage(scores, truth) < 0.995


def sore_loser(now, seat):
    """Leaves at its own roll once the bot has more pawns on the podium."""
    on_podium = now.state[ON_PODIUM:]
    return not now.state[CLAIM] and on_podium[1 - seat] > on_podium[seat]


def exact_with_leaving(player, bot):
    """By the rules alone: the mean reward with left games as losses, and of finished games."""
    game = bot._game

    @cache
    def outcome(state, seat):
        """The reward where the game is finished, and the probability that it is."""
        now = Playthrough(game, np.frombuffer(state, np.int32).copy())
        if now.over:
            return np.array([now.rewards()[seat], 1])
        if now.dice_due:
            ways = [(Playthrough.apply_die, face, 1 / len(FACES)) for face in FACES]
        elif now.to_act == seat and sore_loser(now, seat):
            return np.zeros(2)
        else:
            seen = (
                now.observation(now.to_act)[None],
                now.mask(now.to_act)[None],
            )
            odds = (player if now.to_act == seat else bot).probabilities(*seen)[0]
            ways = [(Playthrough.apply, action, odds[action]) for action in np.flatnonzero(odds)]
        total = np.zeros(2)
        for step, what, probability in ways:
            step(after := now.copy(), what)
            total += probability * outcome(after.state.tobytes(), seat)
        return total

    reward, finished = np.mean([outcome(game.new_state().tobytes(), s) for s in range(2)], axis=0)
    return {False: reward - (1 - finished), True: reward / finished}


@pytest.fixture(scope="module")
def leavers():
    game = scripted.short_bridge()
    player, bot = scripted.Casual(game), scripted.Plain(game)
    return results_of(play(player, bot, 6000, 5, sore_loser)), exact_with_leaving(player, bot)


@pytest.mark.parametrize("adjusted", [False, True])
@pytest.mark.parametrize("only_finished", [False, True])
def test_scores_stay_true_when_people_leave_losing_games(only_finished, adjusted, leavers):
    results, truths = leavers
    assert truths[True] - truths[False] > 0.4  # Leaving flatters them.
    whole, rng = results.estimate("reward", adjusted, only_finished), np.random.default_rng(6)
    assert abs(whole.mean - truths[only_finished]) < 3 * whole.error < 0.06
    studies = (study(results, 1, [8] * 15, rng) for _ in range(STUDIES))
    scores = [each.estimate("reward", adjusted, only_finished) for each in studies]
    assert 0.915 < coverage(scores, truths[only_finished]) < 0.995
