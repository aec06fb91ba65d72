"""Luck has a mean of zero, whoever plays and wherever they leave."""

from dataclasses import replace

import numpy as np
import pytest

from ciaogiro.bots import load_bot
from ciaogiro.bots._loading import bot_for
from ciaogiro.envs._playthrough import Playthrough
from ciaogiro.envs._registry import configure
from ciaogiro.evaluation import best_response, exploitability
from ciaogiro.evaluation.aivat._estimator import estimator_for, estimator_of
from ciaogiro.evaluation.records._record import GameRecord, Move
from ciaogiro.solvers._solver import solver_for
from tests.evaluation.scripted import (
    Bold,
    Casual,
    Cautious,
    luck_in,
    play,
    results_of,
    short_bridge,
    short_race,
)

TINY = configure("ciao_ciao", 2, None, {"planks": 1, "pawns": 2, "pawns_to_win": 1})


def every_game(player, bot, seat, leave_at=None, stop_at=None):
    """Each way that a game can go, with its probability. The player may leave at a move.

    Records stop at `stop_at` moves, whoever is to act.
    """
    game = bot.game
    bots = tuple(None if other == seat else bot for other in range(game.num_players))

    def grow(now, dice, moves, weight):
        leaves = not now.dice_due and (now.to_act, len(moves)) == (seat, leave_at)
        if now.over or leaves or len(moves) == stop_at:
            yield GameRecord(game, seat, bots, dice, moves), weight
        elif now.dice_due:
            for face in set(faces := game.faces):
                (after := now.copy()).apply_die(face)
                yield from grow(
                    after, (*dice, face), moves, weight * faces.count(face) / len(faces)
                )
        else:
            mover = now.to_act
            seen = now.observation(mover)[None], now.mask(mover)[None]
            drawn_from = (player if mover == seat else bot).probabilities(*seen)[0]
            for action in np.flatnonzero(drawn_from).tolist():
                (after := now.copy()).apply(action)
                move = Move(mover, action, None if mover == seat else tuple(drawn_from))
                yield from grow(after, dice, (*moves, move), weight * drawn_from[action])

    records, weights = zip(*grow(Playthrough(game), (), (), 1.0), strict=True)
    return records, np.array(weights)


@pytest.mark.parametrize("kept", ["the bot", "no bot", "another bot"])
@pytest.mark.parametrize(("seat", "leave_at"), [(0, None), (1, None), (0, 0), (0, 3), (1, 2)])
def test_luck_in_ciao_ciao_is_exactly_zero_over_every_possible_game(seat, leave_at, kept):
    bot = Cautious(TINY)
    records, weights = every_game(Casual(TINY), bot, seat, leave_at)
    on_record = {"the bot": bot, "no bot": None, "another bot": Bold(TINY)}[kept]
    luck = luck_in([replace(record, bots=(on_record, on_record)) for record in records])
    assert weights.sum() == pytest.approx(1)
    assert (weights @ luck**2).min() > 0.001
    assert weights @ luck == pytest.approx(0, abs=1e-10)


@pytest.mark.parametrize("crosses", [0, 5])
def test_with_any_die_luck_is_exactly_zero_from_either_source_of_values(crosses):
    game = configure("ciao_ciao", 2, None, TINY.plain_settings() | {"crosses": crosses})
    records, weights = every_game(Casual(game), Cautious(game), seat=1)
    for estimator in (estimator_of(records[0]), estimator_for(game, False, None)):
        luck = luck_in(records, estimator)
        assert (weights @ luck**2).min() > 0.001
        assert weights @ luck == pytest.approx(0, abs=1e-10)


def test_a_player_who_never_draws_lots_scores_its_exact_strength_in_every_game():
    game = short_bridge()
    bot = Bold(game)
    results = results_of(play(best_response(bot), bot, 40, seed=0))
    by_seat = (results.reward - results.luck[:, -1]).reshape(-1, 2)
    assert results.reward.std() > 0.5
    assert by_seat.mean(axis=1) == pytest.approx(exploitability(bot), abs=1e-9)


def test_rounding_in_the_recorded_probabilities_does_not_change_the_method():
    game = short_bridge()
    records = play(Casual(game), Bold(game), 20, seed=1)

    def rounded(move):
        row = move.probabilities and np.array(move.probabilities) + 1e-4
        return move if row is None else replace(move, probabilities=tuple(row / row.sum()))

    blurred = [replace(record, moves=tuple(map(rounded, record.moves))) for record in records]
    assert results_of(blurred).luck == pytest.approx(results_of(records).luck, abs=0.005)


def test_giro_without_its_luck_is_the_value_of_the_seat():
    bot = load_bot("random", "giro")
    results = results_of(play(bot, bot, 20, seed=2))
    first_seat = 0.4217643350 - 0.4151403344
    assert results.reward - results.luck[:, 0] == pytest.approx([first_seat, -first_seat] * 10)


@pytest.mark.parametrize("reward", ["win", "money"])
@pytest.mark.parametrize("leaves", [None, lambda play, seat: play.view(seat)["hand"][2] < 5])
def test_luck_in_giro_tactics_has_a_mean_of_zero(reward, leaves):
    game = short_race(reward=reward)
    player, bot = bot_for("heuristic", game), bot_for("random", game)
    luck = results_of(play(player, bot, 800, seed=3, leaves=leaves)).luck
    assert (np.abs(luck.mean(axis=0)) < 3 * luck.std(axis=0) / 800**0.5).all()
    assert luck.std(axis=0).min() > 0.2


def test_giro_tactics_without_its_luck_is_the_exact_strength_of_a_rider_who_draws_no_lots():
    game = short_race()
    player, bot = bot_for("heuristic", game), bot_for("random", game)
    solver, results = solver_for(game), results_of(play(player, bot, 40, seed=4))
    exact = solver.match(solver.tabulate(player), solver.tabulate(bot))[0].mean(axis=(1, 2))
    assert results.reward.std() > 0.5
    assert results.reward - results.luck[:, 0] == pytest.approx([*exact] * 20, abs=1e-8)


@pytest.mark.parametrize(
    ("players", "settings", "reason"),
    [
        (4, {"planks": 9}, "neither exact"),
        (2, {"planks": 64, "pawns": 32, "pawns_to_win": 9}, "too large"),
    ],
)
def test_a_game_without_exact_values_has_a_reason_and_no_estimator(players, settings, reason):
    game = configure("ciao_ciao", players, None, settings)
    assert reason in estimator_of(GameRecord(game, 0, (None,) * players, (), ()))
