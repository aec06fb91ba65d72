import io
from itertools import permutations

import numpy as np
import pytest
from PIL import Image
from scipy.optimize import minimize

from ciaogiro.bots import load_bot
from ciaogiro.envs import InputError
from ciaogiro.evaluation import league
from ciaogiro.evaluation._league import heat_map
from ciaogiro.solvers._solver import solver_for
from tests.bots.made import ONE_TURN, always
from tests.envs.games import ACCEPT, SHORT_BOARD, TINY_CIAO_CIAO
from tests.strategy.plain import assert_agrees

BOTS = ["random", "heuristic", "nash"]


def test_every_cell_is_the_rows_result_against_the_column():
    bots = [load_bot(name, **TINY_CIAO_CIAO) for name in BOTS]
    result, solver = league(bots, games=10_000), solver_for(bots[0]._game)
    assert result.bots == BOTS and [result.table[i][i] for i in range(3)] == [None] * 3
    for a, b in permutations(range(3), 2):
        exact = solver.match(solver.tabulate(bots[a]), solver.tabulate(bots[b]))[0]
        cell = result.table[a][b]
        assert_agrees(cell, exact.mean())
        assert cell.by_seat == pytest.approx(exact, abs=0.05)
        assert cell.win_rate == pytest.approx((1 + cell.mean_reward) / 2)


def test_two_bots_are_as_far_apart_as_elos_formula_says():
    result = league(["heuristic", "random"], **TINY_CIAO_CIAO)
    score = result.table[0][1].win_rate
    gap = 400 * np.log10(score / (1 - score))
    assert result.ratings == pytest.approx([gap / 2, -gap / 2], abs=0.2)


@pytest.mark.parametrize("players", [2, 4])
def test_ratings_are_the_likeliest_strengths(players):
    bots = ["random", "heuristic", always(3, ACCEPT)]
    result = league(bots, num_players=players, games=3000, **TINY_CIAO_CIAO)

    def surprise(ratings):
        strengths, total = 10 ** (np.append(ratings, -ratings.sum()) / 400), 0
        for a, b in permutations(range(3), 2):
            chance = strengths[a] / (strengths[a] + (players - 1) * strengths[b])
            won = result.table[a][b].win_rate
            total -= won * np.log(chance) + (1 - won) * np.log(1 - chance)
        return total

    best = minimize(surprise, np.zeros(2), method="Powell", tol=1e-12).x
    assert result.ratings == pytest.approx([*best, -best.sum()], abs=0.5)


def test_the_intervals_of_equal_bots_hold_zero_nineteen_times_in_twenty():
    bots = [load_bot("random", **TINY_CIAO_CIAO)] * 3
    runs = np.array([league(bots, games=100, seed=seed).rating_intervals for seed in range(250)])
    assert 0.925 < ((runs[..., 0] < 0) & (runs[..., 1] > 0)).mean() < 0.98


def test_a_clean_sweep_has_a_finite_rating():
    result = league([always(4, ACCEPT), always(1, ACCEPT)], games=100, **ONE_TURN)
    assert result.ratings[0] == pytest.approx(200 * np.log10(100.5 / 0.5))
    assert np.isfinite(result.rating_intervals).all()


def test_games_that_are_called_off_favour_nobody():
    result = league(["random", "heuristic"], game="giro_tactics", max_turns=1, **SHORT_BOARD)
    assert result.table[1][0].called_off == 1 and result.table[1][0].win_rate == 0
    assert result.ratings == pytest.approx([0, 0])


def test_the_heat_map_is_red_where_the_row_loses_and_blue_where_it_wins():
    result = league(["random", "heuristic"], games=200)
    result.bots[:] = ["$\\frac{ \x1b[2J", "long/" * 60 + "bot.safetensors"]
    pixels = np.asarray(Image.open(io.BytesIO(heat_map(result))).convert("RGB"), int)
    warmth = pixels[..., 0] - pixels[..., 2]
    red, blue = np.argwhere(warmth > 50), np.argwhere(warmth < -50)
    assert min(len(red), len(blue)) > 0.05 * warmth.size
    assert np.sign(red.mean(axis=0) - blue.mean(axis=0)).tolist() == [-1, 1]  # Above, and right.


@pytest.mark.parametrize("bots", [[], ["random"], "random", None, ["random"] * 65])
def test_too_few_or_too_many_bots_are_refused(bots):
    with pytest.raises(InputError, match="league"):
        league(bots)
