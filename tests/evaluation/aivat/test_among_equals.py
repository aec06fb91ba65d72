"""Luck and the review at tables of three or more, and the luck taken out of matches."""

import pickle
from dataclasses import replace
from itertools import product

import numpy as np
import pytest

from ciaogiro.bots import load_bot
from ciaogiro.bots._loading import bot_for
from ciaogiro.envs._registry import configure
from ciaogiro.evaluation import league, match
from ciaogiro.evaluation._match import play_match
from ciaogiro.evaluation.aivat._estimator import estimator_for
from ciaogiro.evaluation.aivat._review import review
from ciaogiro.evaluation.records._moves import Moves
from ciaogiro.evaluation.records._replay import replay
from ciaogiro.solvers import solve
from ciaogiro.strategy.ciao_ciao.values._estimator import new_estimator
from tests.evaluation.aivat.test_against_bot import every_game
from tests.evaluation.scripted import Bold, Casual, Cautious, luck_in, play, short_race

TINY = {"planks": 1, "pawns": 1, "pawns_to_win": 1}
SMALL = {"planks": 2, "pawns": 2, "pawns_to_win": 2}


def margin(result):
    return result.interval[1] - result.mean_reward


def nonsense(states):
    return np.sin(states @ np.arange(states.shape[1] * 3).reshape(-1, 3))[..., None] / 4


def test_luck_for_three_is_exactly_zero_over_every_possible_game_whatever_the_values():
    game = configure("ciao_ciao", 3, None, TINY)
    estimator, bot = new_estimator(game, True, None), Cautious(game)
    estimator.source.value_function = nonsense
    for seat, leave_at in [(0, 0), (1, 1), (2, None)]:
        records, weights = every_game(Casual(game), bot, seat, leave_at, stop_at=3)
        replays = [replay(record) for record in records]
        for kept, people in product([bot, None, Bold(game)], [(), ((seat + 1) % 3,)]):
            luck = estimator.luck(Moves.of([as_stored(each, kept, people) for each in replays]))
            assert (weights @ luck**2).min() > 1e-4
            assert weights @ luck == pytest.approx(0, abs=1e-9)


def test_luck_by_the_network_is_exactly_zero_over_every_first_move_of_giro_tactics():
    game = configure("giro_tactics", 2)
    bot = bot_for("random", game)
    records, weights = every_game(bot, bot, seat=1, stop_at=1)
    luck = luck_in(records, estimator_for(game, False, None))
    assert (weights @ luck**2).min() > 1e-4
    assert weights @ luck == pytest.approx(0, abs=1e-7)


def as_stored(replayed, kept, people):
    """The same game with another bot on record, and with people in some more seats."""
    record = replayed.record
    bots = [bot and seat not in people and kept for seat, bot in enumerate(record.bots)]
    moves = [replace(m, probabilities=None) if m.seat in people else m for m in record.moves]
    record = replace(record, bots=tuple(bot or None for bot in bots), moves=tuple(moves))
    return replace(replayed, record=record)


@pytest.mark.parametrize("name", ["giro", "giro_tactics"])
def test_luck_of_three_riders_has_a_mean_of_zero_even_for_one_who_leaves_when_behind(name):
    game = configure(name, 3)

    def leaves(playthrough, seat):
        positions = playthrough.view(seat)["positions"]
        return max(positions) > 15 and (positions[seat] < max(positions) or min(positions) > 0)

    records = play(bot_for("heuristic", game), bot_for("random", game), 400, 3, leaves)
    luck = luck_in(records)
    assert (np.abs(luck.mean(axis=0)) < 3.3 * luck.std(axis=0) / 400**0.5).all()
    assert luck[:, 0].std() > 0.05


@pytest.mark.parametrize("name", ["ciao_ciao", "giro", "giro_tactics"])
def test_a_larger_table_has_a_review_that_calls_its_chances_estimates(name):
    bot = load_bot("best", name, 4)
    for record in play(bot, bot, 2, seed=0):
        found, end = review(record), replay(record).end
        assert found["available"] and found["estimated"] and "estimate" in found["note"]
        assert len(found["chances"]) == len(record.moves) + 1
        assert found["chances"][0] == pytest.approx(1 / 4, abs=0.12)
        assert found["chances"][-1] == pytest.approx((3 * end.rewards()[record.seat] + 1) / 4)
        own = [i for i, move in enumerate(record.moves) if move.seat == record.seat]
        assert {each["move"] for each in found["decisions"]} <= set(own)
        assert bool(found["decisions"]) == (name != "giro")
        assert all(each["cost"] < 0.01 for each in found["decisions"])


def test_the_review_for_three_starts_from_the_exact_values_and_sees_no_hidden_die():
    nash = load_bot("nash", num_players=3, **SMALL)
    values = solve("ciao_ciao", 3, **SMALL)["values"]
    hidden = 0
    for record in play(bot_for("random", nash.game), nash, 30, seed=0):
        found = review(record)
        assert not found["estimated"]
        assert found["chances"][0] == pytest.approx((2 * values[record.seat] + 1) / 3, abs=0.003)
        if record.seat and record.moves[1].action == record.moves[2].action == 4:  # All accept.
            other = replace(record, dice=((record.dice[0] + 1) % 5, *record.dice[1:]))
            assert review(other) == found
            hidden += 1
    assert hidden


def test_an_equilibrium_against_itself_has_its_exact_value_once_the_luck_is_out():
    result = match("nash", "nash", games=30, num_players=3, **SMALL)
    assert result.rewards.std() > 0.5
    assert result.adjusted.mean_reward == pytest.approx(0, abs=1e-5)


def test_adjusted_intervals_cover_the_true_mean_and_are_narrower():
    bots = [load_bot(name, num_players=3, **SMALL) for name in ("heuristic", "nash")]
    truth = play_match(*bots, 2400, 0, adjust=True)
    assert abs(truth.adjusted.mean_reward - truth.mean_reward) < 1.7 * margin(truth)
    assert margin(truth.adjusted) < margin(truth) / 3
    short = [play_match(*bots, 45, seed, adjust=True).adjusted for seed in range(1, 41)]
    assert sum(abs(s.mean_reward - truth.adjusted.mean_reward) < margin(s) for s in short) >= 36


@pytest.mark.parametrize(("game", "players"), [("ciao_ciao", 4), ("giro", 4), ("giro_tactics", 2)])
def test_taking_the_luck_out_saves_most_of_the_games(game, players):
    bots = [load_bot(name, game, players) for name in ("heuristic", "best")]
    result = play_match(*bots, 120, 0, adjust=True)
    assert margin(result.adjusted) < margin(result) / 2.2
    assert abs(result.adjusted.mean_reward - result.mean_reward) < 1.7 * margin(result)


def test_the_luck_comes_out_of_series_with_agents_at_a_mixed_table():
    result = match("crowd", ["nash", "heuristic"], games=1200, series=2, **SMALL)
    assert margin(result.adjusted) < margin(result) / 2
    assert abs(result.adjusted.mean_reward - result.mean_reward) < 1.7 * margin(result)


def test_a_match_pays_for_the_adjustment_only_when_it_is_read():
    asked = []

    def counted(observations, masks):
        asked.append(len(masks))
        return masks / masks.sum(axis=1, keepdims=True)

    result = match(counted, games=60, seed=None, **SMALL)
    before = len(asked)
    assert result.adjusted is result.adjusted is not None and len(asked) > before


def test_a_pickled_match_keeps_its_adjustment_where_the_bots_cannot_be_pickled():
    result = match(lambda _, masks: masks / masks.sum(axis=1, keepdims=True), games=60, **SMALL)
    assert pickle.loads(pickle.dumps(result)).adjusted == result.adjusted is not None


def test_the_figure_is_the_same_sooner_or_later_and_from_either_side():
    bots = [load_bot(name, **SMALL) for name in ("heuristic", "random")]
    later = pickle.loads(pickle.dumps(match(*bots, games=60)))
    sooner = play_match(*bots, 60, 0, adjust=True)
    assert later == sooner and later.adjusted == sooner.adjusted
    table = league(bots, games=60).table
    assert table[1][0].adjusted.mean_reward == -table[0][1].adjusted.mean_reward


def test_a_bot_that_has_changed_since_its_match_gets_no_figure():
    taste = np.ones(6)
    result = match(lambda _, m: m * taste / (m @ taste)[:, None], games=200, **SMALL)
    taste[5] = 9
    with pytest.warns(UserWarning, match="has changed"):
        assert result.adjusted is None


def test_settings_without_values_have_no_adjusted_figure():
    game = short_race(players=3)
    assert "neither" in estimator_for(game, True, None)
    assert match(bot_for("random", game), games=9).adjusted is None
