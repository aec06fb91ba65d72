"""Ciao Ciao for three and four players, against the plain-Python rules and against matches."""

import pickle
import threading

import numpy as np
import pytest

from ciaogiro.bots import load_bot
from ciaogiro.envs._registry import configure
from ciaogiro.envs._state import RUNNING, STATUS, TO_ACT, WINNERS
from ciaogiro.evaluation import best_response, exploitability, match
from ciaogiro.evaluation._exploitability import exact_measures
from ciaogiro.solvers import solve
from ciaogiro.solvers._solver import solver_for
from ciaogiro.strategy.ciao_ciao.solver import _multiplayer, _state_space
from ciaogiro.strategy.ciao_ciao.solver._multiplayer import MultiplayerSolver
from ciaogiro.strategy.ciao_ciao.solver._turn import successors
from ciaogiro.strategy.ciao_ciao.solver._turn_regret_matching import solve_turns
from tests.strategy import plain
from tests.strategy.ciao_ciao.solver import plain_many

# Players run out of pawns here, lose pawns from the podium, and fill it.
THREE = {"planks": 1, "pawns": 2, "podium_spaces": 3, "pawns_to_win": 2}
LONGER = {"planks": 3, "pawns": 1, "podium_spaces": 3, "pawns_to_win": 2}
FOUR = {"planks": 1, "pawns": 1, "podium_spaces": 3, "pawns_to_win": 2}
MEDIUM = {"planks": 4, "pawns": 3, "podium_spaces": 4, "pawns_to_win": 2}


def quirky(observations, masks):
    """Its play depends on every entry of the observation."""
    weights = np.random.default_rng(0).normal(size=(observations.shape[1], 6))
    odds = np.exp(observations @ weights / 3) * masks
    return odds / odds.sum(axis=1, keepdims=True)


@pytest.fixture
def fresh_cache(tmp_path, monkeypatch):
    cache = "ciaogiro.solvers._cache.user_cache_path"
    monkeypatch.setattr(cache, lambda name, **_: tmp_path / name)
    solver_for.cache_clear()
    yield tmp_path / "ciaogiro"
    solver_for.cache_clear()


@pytest.mark.parametrize(
    ("players", "settings"), [(3, THREE), (3, LONGER | {"crosses": 5}), (4, FOUR)]
)
def test_exploitability_is_what_plain_python_finds(players, settings):
    bot = load_bot(quirky, "ciao_ciao", players, **settings)
    expected = np.mean(plain_many.CiaoCiao(bot, players, **settings).values(responds=True))
    assert expected > 0.05
    assert exploitability(bot) == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize(
    ("players", "settings"), [(3, THREE), (3, LONGER | {"crosses": 0}), (4, FOUR)]
)
def test_nash_plays_the_strategy_whose_figures_solve_gives(players, settings):
    solved, bot = (
        solve("ciao_ciao", players, **settings),
        load_bot("nash", None, players, **settings),
    )
    game = plain_many.CiaoCiao(bot, players, **settings)
    assert solved["values"] == pytest.approx(game.values(responds=False), abs=1e-6)
    assert solved["exploitability"] == pytest.approx(np.mean(game.values(responds=True)), abs=1e-6)
    assert solved["exploitability"] < 0.002


@pytest.mark.parametrize(("players", "settings"), [(3, THREE), (3, MEDIUM), (4, FOUR)])
def test_each_row_leads_where_the_kernels_do(players, settings):
    game = configure("ciao_ciao", players, settings=settings)
    space = MultiplayerSolver(game).space
    rows = np.unique(np.linspace(space.size - space.states, space.size - 1, 5000).astype(int))
    located = space.at_rows(rows)
    after, asked = successors(game, space.states_at(located))
    running, later = after[..., STATUS] == RUNNING, after[..., WINNERS].copy()
    later[running] = space.find(after[running]).rows
    values = np.arange(space.size * players, dtype=float).reshape(-1, players)
    seats = (np.arange(players) - (after[..., TO_ACT] * running)[..., None]) % players
    expected = np.moveaxis(values[later[..., None], seats], -1, 1)
    happens = np.repeat(asked | (np.arange(players) == 0), 2, axis=1)[:, None, None, 1:]
    np.testing.assert_array_equal(space.payoffs(values, located) * happens, expected * happens)
    np.testing.assert_array_equal(space.asked(located)[:, 1:], asked[:, 1:])


def test_matches_agree_with_the_values_and_with_the_best_response():
    nash, heuristic = (load_bot(name, num_players=3, **MEDIUM) for name in ("nash", "heuristic"))
    values, played = solve("ciao_ciao", 3, **MEDIUM)["values"], match(nash, nash, games=30_000)
    assert played.by_seat == pytest.approx(values, abs=0.024) and max(values) > 0.04
    plain.assert_agrees(match(best_response(heuristic), heuristic), exploitability(heuristic))


def test_threads_and_runs_of_any_size_give_the_same_bits(monkeypatch):
    game = configure("ciao_ciao", 3, settings=MEDIUM)
    start, bot = game.new_state()[None], load_bot("heuristic", num_players=3, **MEDIUM)
    whole = MultiplayerSolver(game, start)
    expected = whole.equilibrium, whole.best_response(bot)
    monkeypatch.setattr(_state_space, "_RUN", 150)
    monkeypatch.setattr(_multiplayer, "QUICK_STATES", 0)
    monkeypatch.setattr("ciaogiro._threads._allowed", lambda blas: 3)
    pieces, shares = MultiplayerSolver(game, start), []
    np.testing.assert_array_equal(pieces.equilibrium.values, expected[0].values)
    np.testing.assert_array_equal(pieces.best_response(bot, shares.append), expected[1])
    assert shares == sorted(shares) and len(shares) > 20 and shares[-1] == 1


def test_a_users_bot_is_asked_on_the_callers_thread(monkeypatch):
    monkeypatch.setattr(_multiplayer, "QUICK_STATES", 0)
    monkeypatch.setattr("ciaogiro._threads._allowed", lambda blas: 3)
    threads = set()

    def noting(observations, masks):
        threads.add(threading.current_thread())
        return quirky(observations, masks)

    bot = load_bot(noting, "ciao_ciao", 3, **THREE)
    MultiplayerSolver(bot.game).exploitability(bot)
    assert threads == {threading.current_thread()}


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_turn_is_solved_alike_whatever_is_solved_beside_it(dtype):
    rng = np.random.default_rng(0)
    payoffs, asked = rng.uniform(-1, 1, (37, 3, 4, 5)).astype(dtype), rng.random((37, 3)) < 0.8
    die = (2 / 6, *[1 / 6] * 4)
    together = solve_turns(payoffs, asked, 200, die)
    for i in (0, 17, 36):
        alone = solve_turns(payoffs[[i]], asked[[i]], 200, die)
        np.testing.assert_array_equal(alone.announce[0], together.announce[i])
        np.testing.assert_array_equal(alone.challenge[0], together.challenge[i])


def test_nash_plays_well_from_a_position_that_the_start_cannot_reach():
    bot, position = load_bot("nash", num_players=3, **THREE), ((1, 0, 1), (2, 2, 2), (None,))
    game = plain_many.CiaoCiao(bot, 3, **THREE)
    assert np.mean(game.values(True, position)) < 0.005
    assert len(bot._solutions) == 2


def test_the_default_game_for_three_is_within_reach_but_never_solved_unasked():
    bot = load_bot("random", num_players=3)
    assert solver_for(bot.game).space.states == 34_669_422
    assert exact_measures(bot) == {}
    assert exact_measures(load_bot("random", num_players=3, **THREE))["exploitability"] > 0.1


def test_a_solution_is_worked_out_once_and_a_pickle_holds_none_of_it(fresh_cache, monkeypatch):
    solved = solve("ciao_ciao", 3, **MEDIUM)
    pickled = pickle.dumps(load_bot("nash", num_players=3, **MEDIUM))
    solver_for.cache_clear()
    monkeypatch.setattr(MultiplayerSolver, "_solve", None)
    assert solve("ciao_ciao", 3, **MEDIUM) == solved
    assert len(pickled) < 2000 and pickle.loads(pickled).name == "nash"


def test_each_die_has_a_cache_of_its_own(fresh_cache):
    usual, other = (solve("ciao_ciao", 3, crosses=n, **LONGER)["values"] for n in (2, 8))
    assert usual != other and len(list(fresh_cache.glob("*.npz"))) == 2


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: data[: len(data) // 2],
        lambda data: data[:2000] + bytes([data[2000] ^ 1]) + data[2001:],
        lambda data: data.replace(b"<f4", b"<i4"),
    ],
)
def test_a_damaged_cache_is_rebuilt(fresh_cache, capsys, damage):
    solved = solve("ciao_ciao", 3, **THREE)
    (path,) = fresh_cache.glob("*.npz")
    whole = dict(np.load(path))
    path.write_bytes(damage(path.read_bytes()))
    solver_for.cache_clear()
    assert solve("ciao_ciao", 3, **THREE) == solved
    assert "damaged" in capsys.readouterr().err
    np.testing.assert_equal(dict(np.load(path)), whole)


def test_a_cache_that_other_code_wrote_is_rebuilt(fresh_cache, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(_multiplayer, "ROUNDS", 5)
        assert solve("ciao_ciao", 3, **THREE)["exploitability"] > 0.01
    solver_for.cache_clear()
    assert solve("ciao_ciao", 3, **THREE)["exploitability"] < 0.002


def test_without_a_cache_folder_the_game_is_solved_all_the_same(fresh_cache):
    fresh_cache.write_text("A file is in the way.")
    with pytest.warns(UserWarning, match="could not be kept"):
        assert solve("ciao_ciao", 3, **THREE)["exploitability"] < 0.002
