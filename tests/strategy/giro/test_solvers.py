from statistics import fmean

import numpy as np
import pytest

from ciaogiro.bots import load_bot
from ciaogiro.envs._registry import configure
from ciaogiro.evaluation import exploitability, match
from ciaogiro.solvers import solve
from ciaogiro.solvers._solver import solver_for
from ciaogiro.strategy.giro._odds import simulated_odds
from tests.envs import reference
from tests.envs.games import SHORT_BOARD, THROW, random_settings
from tests.strategy import plain


def flat(odds):
    return [*odds["win"], odds["draw"], odds["called_off"], odds["throws"]]


def test_the_printed_board_has_its_known_odds():
    odds = solve("giro")
    assert odds["exact"]
    assert flat(odds)[:4] == pytest.approx([0.4217643350, 0.4151403344, 0.1630953306, 0], abs=1e-9)
    assert odds["throws"] == pytest.approx(36.5658396, abs=1e-7)


@pytest.mark.parametrize("max_turns", [1, 2, 7, 1000])
def test_odds_agree_with_the_plain_rules_up_to_the_last_throw(max_turns):
    expected = plain.Giro(max_turns, **plain.TINY_BOARD).odds()
    odds = solve("giro", max_turns=max_turns, **plain.TINY_BOARD)
    assert flat(odds) == pytest.approx(expected, abs=1e-10)


@pytest.mark.parametrize("seed", range(8))
def test_odds_agree_with_the_plain_rules_on_any_board(seed):
    settings = random_settings("giro", np.random.default_rng(seed))
    settings["max_turns"] = 6 if settings["finish"] > 40 else 12
    expected = plain.Giro(**settings).odds()
    assert flat(solve("giro", **settings)) == pytest.approx(expected, abs=1e-10)


def test_simulated_intervals_hold_the_exact_odds_nineteen_times_in_twenty():
    settings = SHORT_BOARD | {"max_turns": 12}
    exact, game = flat(solve("giro", **settings)), configure("giro", settings=settings)
    runs = np.array([np.vstack(simulated_odds(game, 1000, seed)[1]) for seed in range(300)])
    coverage = ((runs[..., 0] <= exact) & (exact <= runs[..., 1])).mean(axis=0)
    assert coverage.min() > 0.92 and coverage.max() < 0.99


def test_three_riders_are_simulated_marked_so_and_agree_with_the_plain_rules():
    odds, rng, samples = solve("giro", 3, **SHORT_BOARD), np.random.default_rng(0), []
    dice = iter(rng.integers(1, 7, 500_000).tolist())
    for _ in range(4000):
        race, throws = reference.Giro(3, dice, **SHORT_BOARD).begin(), 0
        while race.winners is None:
            race.step(THROW)
            throws += 1
        samples.append([*(race.winners == [seat] for seat in range(3)), throws])
    error = np.std(samples, axis=0) / len(samples) ** 0.5
    assert (np.abs(np.mean(samples, axis=0) - [*odds["win"], odds["throws"]]) < 3 * error).all()
    assert (odds["exact"], odds["races"]) == (False, 100_000)
    for mean, (low, high) in zip(flat(odds), flat(odds["intervals"]), strict=True):
        assert low <= mean < high


def test_the_value_with_open_hands_agrees_with_the_plain_rules():
    expected = plain.Giro(4, **plain.TINY_BOARD).value_with_pockets([max, min])
    value = solve("giro_tactics", max_turns=4, **plain.TINY_BOARD)["value"]
    assert abs(expected) > 0.01 and value == pytest.approx(expected, abs=1e-12)


def test_the_upper_bound_agrees_with_the_plain_rules():
    game = plain.Giro(4, **plain.TINY_BOARD)
    expected = (game.value_with_pockets([max, fmean]) - game.value_with_pockets([fmean, min])) / 2
    bound = exploitability("random", game="giro_tactics", max_turns=4, **plain.TINY_BOARD)
    assert bound == pytest.approx(expected, abs=1e-12)


def test_random_play_with_a_pocket_can_be_beaten_by_085():
    assert exploitability("random", game="giro_tactics") == pytest.approx(0.85, abs=0.005)


@pytest.mark.parametrize("max_turns", [6, 1000])
def test_exact_values_with_pockets_agree_with_a_long_match_and_stay_under_the_bound(max_turns):
    settings = SHORT_BOARD | {"max_turns": max_turns}
    bot, against = (load_bot(name, "giro_tactics", **settings) for name in ("heuristic", "random"))
    solver = solver_for(bot._game)
    exact = solver.match(solver.tabulate(bot), solver.tabulate(against))[0].mean()
    plain.assert_agrees(match(bot, against, games=100_000), exact)
    assert 0 < exact < exploitability(against)
