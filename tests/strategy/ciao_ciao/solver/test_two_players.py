import numpy as np
import pytest

from ciaogiro.bots import load_bot
from ciaogiro.envs._registry import configure
from ciaogiro.evaluation import match
from ciaogiro.solvers import solve
from ciaogiro.solvers._solver import solver_for
from tests.envs.games import TINY_CIAO_CIAO, random_settings
from tests.strategy import plain


@pytest.mark.parametrize(
    ("settings", "value"), [({}, 0.022844337721), (TINY_CIAO_CIAO, 0.097626732160)]
)
def test_the_first_move_has_its_known_value(settings, value):
    assert solve("ciao_ciao", **settings)["value"] == pytest.approx(value, abs=1e-9)


@pytest.mark.parametrize(
    "settings",
    [
        plain.SMALL_CIAO_CIAO,
        {"planks": 5, "pawns": 2, "podium_spaces": 8, "pawns_to_win": 2},
        {"planks": 1, "pawns": 1, "podium_spaces": 1, "pawns_to_win": 1},
        *({"planks": 3, "pawns": 2, "pawns_to_win": 1, "crosses": n} for n in (0, 1, 8)),
    ],
)
def test_value_and_count_of_states_agree_with_scipy_on_the_plain_rules(settings):
    game = plain.CiaoCiao(**settings)
    reached, waiting = set(), [(game.start, 0)]
    while waiting:
        position, mover = state = waiting.pop()
        if state not in reached:
            reached.add(state)
            for face, claim, answer in np.ndindex(5, 4, 2):
                later, seat = game.after(position, face, claim, 4 + answer)
                waiting += [(later, mover ^ seat)] if later else []
    answer = solve("ciao_ciao", **settings)
    assert answer["value"] == pytest.approx(game.value(game.start), abs=1e-9)
    assert answer["states"] == len(reached)


@pytest.mark.parametrize("seed", range(12))
def test_on_any_settings_no_state_leaves_room_for_a_better_response(seed):
    settings = random_settings("ciao_ciao", np.random.default_rng(seed)) | {"crosses": seed % 9}
    solver = solver_for(configure("ciao_ciao", settings=settings))
    strategy, values = solver.equilibrium
    np.testing.assert_allclose(solver.best_response(strategy)[1], values, atol=1e-9)


@pytest.mark.parametrize(
    "names", [("nash", "nash"), ("heuristic", "random"), ("nash", "heuristic")]
)
def test_exact_values_agree_with_a_long_match_in_each_seat(names):
    bot, against = (load_bot(name) for name in names)
    solver = solver_for(bot._game)
    by_seat = solver.match(solver.tabulate(bot), solver.tabulate(against))[0]
    played = match(bot, against, games=40_000)
    margin = played.interval[1] - played.mean_reward
    plain.assert_agrees(played, by_seat.mean())
    assert played.by_seat == pytest.approx(by_seat, abs=2.4 * margin)
