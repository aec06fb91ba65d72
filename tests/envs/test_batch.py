import copy
import gc
import multiprocessing
import pickle
import sys
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from dataclasses import astuple

import numpy as np
import pytest

from ciaogiro.envs import make, make_batch
from ciaogiro.envs._batch import resume_games, saved_games

from .games import EVERY_TABLE, GAMES, is_over, play_out, random_actions, start


def as_bytes(step):
    return [None if array is None else array.tobytes() for array in astuple(step)]


def run(batch, steps=150, step=None):
    rng, step, seen = np.random.default_rng(0), step or batch.reset(), []
    for _ in range(steps):
        step = batch.step(random_actions(step, rng))
        seen.append(as_bytes(step))
    return seen


def run_a_new_batch(game):
    return run(make_batch(game, 9, 3, seed=1, threads=2)), play_out(start(game), 0)


@pytest.mark.parametrize("fresh", [True, False])
@pytest.mark.parametrize(("game", "players"), EVERY_TABLE)
def test_environment_zero_plays_as_the_aec_one_does(game, players, fresh):
    settings = {} if game == "ciao_ciao" else {"reward": "money", "max_turns": 60}
    batch = make_batch(game, 3, players, seed=7, copy=fresh, final_observations=True, **settings)
    env, rng, endings = start(game, players, seed=7, **settings), np.random.default_rng(0), 0
    step = batch.reset()
    for _ in range(500):
        assert env.agent_selection == f"player_{step.seat[0]}"
        assert np.array_equal(step.observation[0], env.last()[0]["observation"])
        assert np.array_equal(step.action_mask[0], env.last()[0]["action_mask"])
        actions = random_actions(step, rng)
        step = batch.step(actions)
        env.step(actions[0])
        assert step.rewards[0] == pytest.approx(list(env.rewards.values()))
        assert step.terminated[0] == env.terminations["player_0"]
        assert step.truncated[0] == env.truncations["player_0"]
        assert np.flatnonzero(step.winners[0]).tolist() == (env.view("player_0")["winners"] or [])
        last = np.stack([env.observe(agent)["observation"] for agent in env.agents])
        assert np.array_equal(step.final_observation[0], last * is_over(env))
        if is_over(env):
            endings += 1
            env.reset()
    assert endings >= 3


@pytest.mark.parametrize("game", GAMES)
def test_environments_differ_and_do_not_depend_on_the_size_of_the_batch(game):
    def trail(count, seed):
        batch = make_batch(game, count, seed=seed)
        step, seen = batch.reset(), []
        for _ in range(40):
            step = batch.step(step.action_mask.argmax(axis=1))
            seen.append(step.observation)
        return [row.tobytes() for row in np.concatenate(seen, axis=1)]

    assert trail(50, 0)[:4] == trail(4, 0)
    assert len(set(trail(50, 0) + trail(50, 1))) == 100


@pytest.mark.parametrize("game", GAMES)
@pytest.mark.parametrize("options", [{"threads": 2}, {"threads": 5}, {"copy": False}])
def test_threads_and_kept_arrays_change_no_result(game, options, monkeypatch):
    monkeypatch.setattr("ciaogiro.envs._batch._ENVS_A_THREAD", 1)
    monkeypatch.setattr("ciaogiro.envs._batch.cores", lambda: 8)
    assert run(make_batch(game, 333, seed=2, **options)) == run(make_batch(game, 333, seed=2))


def test_arrays_are_fresh_unless_asked_otherwise():
    for fresh in (True, False):
        batch = make_batch("ciao_ciao", 4, seed=0, copy=fresh)
        first = batch.reset()
        before = as_bytes(first)
        batch.step(np.zeros(4, int))
        assert (as_bytes(first) == before) == fresh


def test_writing_into_kept_arrays_changes_no_later_result():
    batch, clean = (make_batch("giro", 4, seed=0, copy=fresh) for fresh in (False, True))
    step = batch.reset()
    clean.reset()
    step.observation[:], step.action_mask[:], step.rewards[:], step.seat[:] = 5, 1, 5, 5
    assert as_bytes(batch.step([0] * 4)) == as_bytes(clean.step([0] * 4))


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize("action", [4, -1, 6, 64, 2**40])
def test_one_illegal_action_refuses_the_whole_step(action, threads):
    batch, untouched = (make_batch("ciao_ciao", 4, seed=0, threads=threads) for _ in range(2))
    step = batch.reset()
    with pytest.raises(ValueError, match=rf"environment 3: illegal action {action} .*announce 4"):
        batch.step([0, 1, 2, action])
    assert run(batch, step=step) == run(untouched)


@pytest.mark.parametrize("actions", [[0.0, 0.0], [0], [[0, 0]], None, ["0", "0"], [True, True]])
def test_actions_must_be_one_integer_each(actions):
    batch = make_batch("giro", 2)
    with pytest.raises(ValueError, match="call reset"):
        batch.step([0, 0])
    batch.reset()
    with pytest.raises(ValueError, match="2 integers"):
        batch.step(actions)


@pytest.mark.parametrize("kind", [np.int8, np.uint8, np.int32, np.uint64])
def test_actions_of_any_width_and_stride_work(kind):
    batch = make_batch("ciao_ciao", 3, seed=0)
    batch.reset()
    step = batch.step(np.array([3, 9, 1, 9, 0, 9], kind)[::2])
    claims = step.observation[:, batch.observation_slices["claim"]]
    assert claims.argmax(axis=1).tolist() == [3, 1, 0]


def test_only_some_environments_are_stepped_or_restarted():
    batch, some = make_batch("ciao_ciao", 3, seed=0), np.array([True, False, True])
    first = batch.reset()
    step = batch.step([0, 99, 0], where=some)
    assert step.seat.tolist() == [1, 0, 1]
    assert np.array_equal(step.observation[1], first.observation[1])
    assert batch.reset(where=np.array([True, False, False])).seat.tolist() == [0, 0, 1]
    with pytest.raises(ValueError, match="3 booleans"):
        batch.reset(where=[0, 2])


def test_reset_with_a_seed_starts_the_streams_again():
    batch = make_batch("giro_tactics", 20, seed=4)
    first = run(batch)
    assert run(batch) != first
    assert run(batch, step=batch.reset(seed=4)) == first


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda batch: pickle.loads(pickle.dumps(batch))])
def test_a_copy_goes_on_identically(clone):
    batch = make_batch("giro_tactics", 8, seed=0, threads=2)
    step = batch.reset()
    twin = clone(batch)
    assert twin._states.blocks.ctypes.data % 64 == 0  # Or it is far slower.
    assert run(twin, step=step) == run(batch, step=step)


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
@pytest.mark.parametrize("method", ["thread", "fork", "spawn"])
def test_threads_and_child_processes_play_the_same_games(method):
    if method == "fork" and sys.platform == "win32":
        pytest.skip("Windows has no fork")
    expected = [run_a_new_batch(game) for game in GAMES]
    if method == "thread":
        pool = ThreadPoolExecutor(3)
    else:
        gc.collect()  # Or a forked child may run the destructors of other libraries' objects.
        pool = ProcessPoolExecutor(1, multiprocessing.get_context(method))
    with pool:
        assert list(pool.map(run_a_new_batch, GAMES, timeout=120)) == expected


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"num_envs": 0}, "num_envs must be a whole number from 1 to 10,000,000"),
        ({"num_envs": 10**12}, "from 1 to 10,000,000"),
        ({"num_envs": 10**7, "num_players": 6}, "over the limit of 8 GiB"),
        ({"num_envs": 2, "threads": 0}, "threads"),
        ({"num_envs": 2, "seed": -1}, "seed"),
    ],
)
def test_a_batch_past_the_limits_is_refused(arguments, cause):
    with pytest.raises(ValueError, match=cause):
        make_batch("giro", **arguments)


def test_the_layout_is_the_aec_environments():
    assert make_batch("giro", 1, 4).observation_slices == make("giro", 4).observation_slices


@pytest.mark.parametrize("game", GAMES)
def test_code_compiled_for_a_large_batch_plays_as_the_common_code_does(game):
    batches = [make_batch(game, size, seed=5, final_observations=True) for size in (2048, 200)]
    rng, (large, small) = np.random.default_rng(0), [batch.reset() for batch in batches]
    for _ in range(150):
        actions = random_actions(large, rng)
        large, small = batches[0].step(actions), batches[1].step(actions[:200])
        for field in small.__slots__:
            assert np.array_equal(getattr(large, field)[:200], getattr(small, field))


def test_a_kept_array_may_say_which_games_to_restart():
    batch = make_batch("giro", 64, seed=0, copy=False)
    batch.reset()
    step = batch.step(np.zeros(64, int))
    step.terminated[:10] = True
    assert batch.reset(where=step.terminated).seat.tolist() == [0] * 10 + [1] * 54


@pytest.mark.parametrize("game", GAMES)
def test_bytes_times_their_scale_are_the_floats(game):
    settings = {} if game == "ciao_ciao" else {"reward": "money", "max_turns": 255}
    options = {"seed": 0, "final_observations": True, **settings}
    floats, whole = (make_batch(game, 35, 3, dtype=d, **options) for d in ("float32", np.uint8))
    rng, step, _ = np.random.default_rng(0), floats.reset(), whole.reset()
    for _ in range(200):
        actions = random_actions(step, rng)
        step, small = floats.step(actions), whole.step(actions)
        assert small.observation.dtype == small.final_observation.dtype == np.uint8
        assert np.allclose(small.observation * whole.observation_scale, step.observation)
        assert np.allclose(
            small.final_observation * whole.observation_scale, step.final_observation
        )


@pytest.mark.parametrize(
    ("game", "options", "cause"),
    [
        ("giro", {"reward": "money"}, "'antes' can reach 1,000"),
        (
            "ciao_ciao",
            {"podium_spaces": 32, "pawns": 32, "pawns_to_win": 10},
            "'points' can reach 275",
        ),
        ("giro", {"dtype": "int16"}, 'dtype must be "float32" or "uint8"'),
    ],
)
def test_what_does_not_fit_in_a_byte_is_refused(game, options, cause):
    with pytest.raises(ValueError, match=cause):
        make_batch(game, 1, **{"dtype": "uint8"} | options)


def from_read_only_buffers(thing):
    """As Ray hands it over. Also gives a check that the buffers are still as they were."""
    buffers = []
    data = pickle.dumps(thing, 5, buffer_callback=buffers.append)
    frozen = [bytes(buffer) for buffer in buffers]
    before = [bytearray(buffer) for buffer in frozen]
    return pickle.loads(data, buffers=frozen), lambda: frozen and frozen == before


def test_environments_from_read_only_buffers_go_on_and_leave_them_alone():
    batch, env = make_batch("giro_tactics", 8, seed=0, copy=False), start("giro_tactics")
    step = copy.deepcopy(batch.reset())
    (twin_batch, twin_env), untouched = from_read_only_buffers((batch, env))
    assert run(twin_batch, step=step) == run(batch, step=step)
    assert play_out(twin_env, 0) == play_out(env, 0)
    assert untouched()


@pytest.mark.parametrize("game", GAMES)
def test_saved_games_resume_and_damaged_ones_never_reach_a_kernel(game):
    batch, other = (make_batch(game, 45, 3, seed=seed, history=2) for seed in (0, 1))
    run(batch, steps=9)
    saved = saved_games(batch)
    step = resume_games(other, saved)
    assert run(other, step=step) == run(batch, step=step)
    for name, column in [
        ("tables", 0),
        ("tables", 3),
        ("tables", 4),
        ("series", 0),
        ("allowed", ...),
    ]:
        damaged = saved | {name: saved[name].copy()}
        damaged[name][5, column] ^= 1 << 20
        with pytest.raises(ValueError, match="damaged"):
            resume_games(other, damaged)
