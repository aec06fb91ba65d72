"""Every solver and planner once, on small settings. It runs again with bounds checked."""

import pytest

from ciaogiro.evaluation import exploitability, match
from tests.envs.games import SHORT_BOARD, TINY_CIAO_CIAO


@pytest.mark.parametrize("players", [2, 3])
def test_the_ciao_ciao_solvers_find_an_equilibrium(players):
    options = {"game": "ciao_ciao", "num_players": players, **TINY_CIAO_CIAO}
    assert exploitability("nash", **options) < 0.01 < exploitability("heuristic", **options)


def test_the_giro_solver_finds_the_heuristic_better_than_random_play():
    options = {"game": "giro_tactics", **SHORT_BOARD}
    assert exploitability("heuristic", **options) < exploitability("random", **options)


@pytest.mark.parametrize("game", ["ciao_ciao", "giro_tactics"])
def test_the_planners_beat_random_play(game):
    assert match("best", "random", games=30, game=game, num_players=3).mean_reward > 0.2
