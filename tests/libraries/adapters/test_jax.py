import pickle
import subprocess
import sys
from functools import partial
from itertools import count
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from flax import serialization
from pgx.experimental import auto_reset

from ciaogiro import envs
from ciaogiro.adapters.jax import make
from ciaogiro.adapters.jax._tracing import traceable
from ciaogiro.envs import InputError
from ciaogiro.envs._registry import configure
from ciaogiro.envs.giro._race import ride
from tests.envs.games import (
    ACCEPT,
    CHALLENGE,
    CROSS,
    EVERY_TABLE,
    SHORT_BOARD,
    random_settings,
    start,
)
from tests.envs.reference import REFERENCES

ROOT = Path(__file__).parents[3]
KEY = jax.random.key(0)
CIAO_CIAO = make("ciao_ciao", 3, history=2)
SHORT_RACE = make("giro", reward="money", max_turns=2)
# Optimising would take longer than the games.
quickly = partial(jax.jit, compiler_options={"xla_backend_optimization_level": 0})


def scripted_game(env, first_dice, dice, preferences):
    """Every state of a game in which the legal action with the highest preference is taken."""

    def step(state, now):
        action = (state.legal_action_mask * now[1]).argmax()
        return env.step(state, action, dice=now[0]), (state, action)

    return jax.lax.scan(step, env.init(dice=first_dice), (dice, preferences))[1]


def follow_in_plain_python(name, players, settings, first_dice, dice, states, actions):
    """Compare a game with the reference. Returns its length, and the dice that it used."""
    offered, used = first_dice.tolist(), []
    drawn = (used.append(offered.pop(0)) or used[-1] for _ in count())
    reference = REFERENCES[name](players, drawn, **settings).begin()
    for move in count():
        if reference.to_act is None:
            assert states.rewards[move] == pytest.approx(reference.rewards(), abs=1e-4)
            assert states.terminated[move] != states.truncated[move] == (reference.winners == [])
            return move, used
        assert states.current_player[move] == reference.to_act
        assert np.flatnonzero(states.legal_action_mask[move]).tolist() == reference.legal
        assert not (states.terminated[move] or states.truncated[move] or states.rewards[move].any())
        offered[:] = dice[move].tolist()
        reference.step(actions[move])


def settings_for(name, players):
    """The standard game for two. For more, the settings change, and Giro is for money."""
    rng = np.random.default_rng(players)
    if name == "ciao_ciao":
        return {} if players == 2 else random_settings(name, rng) | {"crosses": 8 * (players - 3)}
    own = {"reward": "money", "max_turns": 120} if players % 2 else {"reward": "win"}
    return {2: {}, 3: own, 4: SHORT_BOARD}.get(players, random_settings(name, rng) | own)


@pytest.mark.parametrize(("name", "players"), EVERY_TABLE)
def test_scripted_games_follow_the_plain_rules_and_the_aec_observations(name, players):
    settings, history, games, moves = settings_for(name, players), players % 2 * 3, 12, 400
    env, rng = make(name, players, history=history, **settings), np.random.default_rng(0)
    faces = configure(name, players, None, settings).faces
    first_dice = rng.choice(faces, (games, env.dice_at_start))
    dice = rng.choice(faces, (games, moves, env.dice_per_step))
    preferences = 1 + rng.random((games, moves, env.num_actions))
    played = quickly(jax.vmap(partial(scripted_game, env)))(first_dice, dice, preferences)
    for game in range(games):
        states, actions = jax.tree.map(lambda array, game=game: np.asarray(array)[game], played)
        script = first_dice[game], dice[game], states, actions
        length, used = follow_in_plain_python(name, players, settings, *script)
        aec = start(name, players, used, history=history, **settings)
        for move in range(length + 1):
            seen = aec.observe(f"player_{states.current_player[move]}")["observation"]
            assert np.allclose(states.observation[move], seen, rtol=1e-6, atol=0)
            aec.step(actions[move] if move < length else None)


def play(env, first_dice, *moves):
    state = env.init(dice=first_dice)
    for action, dice in moves:
        state = env.step(state, action, dice=dice)
    return state


def test_a_hidden_die_changes_nothing_that_another_seat_observes():
    def seen(die, moves):
        state = play(CIAO_CIAO, [die], *moves)
        return state.observation.tolist(), [CIAO_CIAO.observe(state, s).tolist() for s in range(3)]

    moves = [(2, [1]), (ACCEPT, [1]), (ACCEPT, [1])]
    for length in (1, 2, 3):
        (bluff, by_seat), (truth, others) = (seen(die, moves[:length]) for die in (CROSS, 3))
        assert bluff == truth and by_seat[1:] == others[1:] and by_seat[0] != others[0]


def is_unchanged(before, after):
    fields = jax.tree.leaves(jax.tree.map(np.array_equal, before._fields, after._fields))
    return all(fields) and np.array_equal(before.observation, after.observation)


@pytest.mark.parametrize("action", [0, -1, 6, 36, 2**20])
def test_an_illegal_action_ends_the_game_with_pgxs_penalty(action):
    asked = play(CIAO_CIAO, [1], (0, [1]))
    ended = CIAO_CIAO.step(asked, action, dice=[1])
    assert ended.terminated and ended.rewards.tolist() == [2, -1, 2]
    assert ended.legal_action_mask.all() and is_unchanged(asked, ended)
    for late in (CHALLENGE, 0):
        later = CIAO_CIAO.step(ended, late, dice=[1])
        assert later.terminated and not later.rewards.any() and is_unchanged(ended, later)
        assert later._step_count == ended._step_count == 2


def test_a_forfeit_for_money_is_no_better_than_the_worst_race():
    assert play(SHORT_RACE, [], (3, [1, 1])).rewards.tolist() == [-12, 12]


def test_a_race_that_is_called_off_stays_truncated():
    ended = play(SHORT_RACE, [], (0, [4, 3]), (0, [1, 1]))
    later = SHORT_RACE.step(ended, 3, dice=[1, 1])
    for state in (ended, later):
        assert state.truncated and not state.terminated and not state.rewards.any()
    assert ended.legal_action_mask.all() and is_unchanged(ended, later)


def test_pgxs_auto_reset_plays_on_with_fair_dice():
    """Seat 0 claims a 1 and is challenged, so it wins on one side of the die in five."""
    env = make("ciao_ciao", planks=1, pawns=1, pawns_to_win=1, crosses=1)
    step, games = jax.vmap(auto_reset(env.step, env.init)), 4000

    def turn(state, key):
        action = jnp.where(state.legal_action_mask[:, 1], 1, CHALLENGE)
        state = step(state, action, jax.random.split(key, games))
        return state, (state.terminated, state.rewards[:, 0])

    first = jax.vmap(env.init)(jax.vmap(jax.random.PRNGKey)(jnp.arange(games)))
    ended, rewards = quickly(partial(jax.lax.scan, turn))(first, jax.random.split(KEY, 20))[1]
    assert ended[1::2].all() and not ended[::2].any()
    assert np.mean(rewards[1::2] == 1, axis=1) == pytest.approx([0.2] * 10, abs=0.025)


def test_the_dice_of_one_key_are_independent_even_for_keys_that_count_up():
    env, keys = make("giro_tactics"), jax.vmap(jax.random.key)(jnp.arange(72_000))
    dice = np.array(quickly(jax.vmap(partial(env._dice, dice=None, count=3)))(keys)) - 1
    for first, second in [(dice[0], dice[1]), (dice[1], dice[2]), (dice[0], np.roll(dice[0], 1))]:
        assert np.bincount(6 * first + second) == pytest.approx([2000] * 36, abs=180)


def test_an_environment_and_its_state_survive_pickling():
    state = play(SHORT_RACE, [], (0, [4, 3]))
    env, twin = pickle.loads(pickle.dumps((SHORT_RACE, state)))
    assert env == SHORT_RACE != make("giro") and is_unchanged(state, twin)


@pytest.mark.parametrize(
    ("mistake", "cause"),
    [
        (lambda state: CIAO_CIAO.step(state, 0), "need a random key"),
        (lambda state: CIAO_CIAO.init(0), r"jax\.random\.key"),
        (lambda state: CIAO_CIAO.init(jax.random.split(KEY)), r"jax\.vmap"),
        (lambda state: CIAO_CIAO.step(state, 0.0, KEY), "one integer, not float32"),
        (lambda state: CIAO_CIAO.step(state, jnp.zeros(4, int), KEY), r"jax\.vmap"),
        (lambda state: CIAO_CIAO.init(dice=[1, 2]), r"dice must have the shape \(1,\)"),
        (lambda state: make("giro", history=-1), "history"),
        (lambda state: traceable(ride), "ride cannot run under JAX: its `while`"),
    ],
)
def test_a_mistake_is_named(mistake, cause):
    with pytest.raises(InputError, match=cause):
        mistake(play(CIAO_CIAO, [1]))


def test_a_game_that_is_not_written_for_lanes_is_refused(monkeypatch):
    monkeypatch.setattr(envs, "__path__", [*envs.__path__, str(ROOT / "tests/new_game/envs")])
    with pytest.raises(InputError, match=r"coin cannot run under JAX.*not written for lanes"):
        make("coin")


def test_the_example_learns_on_each_seed_without_torch(tmp_path):
    """Uniform play is exploitable by 0.875, and so many steps reach about 0.23."""
    program = f"""
import runpy, sys
runpy.run_path({str(ROOT / "examples/jax_self_play.py")!r}, run_name="__main__")
assert "torch" not in sys.modules
"""
    command = [sys.executable, "-c", program, "--steps", "400000"]
    lines = subprocess.check_output(command, cwd=tmp_path, text=True).splitlines()
    first, second = (float(line.split()[-1]) for line in lines[1:])
    assert first != second and max(first, second) < 0.45


def test_flax_saves_and_restores_a_state():
    state = CIAO_CIAO.step(CIAO_CIAO.init(KEY), 0, KEY)
    data = serialization.to_bytes({"state": state})
    back = serialization.from_bytes({"state": CIAO_CIAO.init(jax.random.key(1))}, data)["state"]
    jax.tree.map(np.testing.assert_array_equal, back, state)
    after = [CIAO_CIAO.step(each, CHALLENGE, KEY) for each in (back, state)]
    jax.tree.map(np.testing.assert_array_equal, *after)


def test_flax_is_optional():
    program = "import sys; sys.modules['flax'] = None; import ciaogiro.adapters.jax"
    subprocess.run([sys.executable, "-c", program], check=True)


@pytest.mark.parametrize("env", [CIAO_CIAO, SHORT_RACE])
def test_a_scan_from_init_runs_under_shard_map(env):
    def play(keys):
        def step(state, _):
            return jax.vmap(env.step)(state, state.legal_action_mask.argmax(axis=1), keys), None

        return jax.lax.scan(step, jax.vmap(env.init)(keys), length=4)[0]

    mesh, rows = jax.sharding.Mesh(jax.devices(), ("games",)), jax.sharding.PartitionSpec("games")
    sharded = jax.shard_map(play, mesh=mesh, in_specs=rows, out_specs=rows)
    keys = jax.random.split(KEY, 4 * jax.device_count())
    jax.tree.map(np.testing.assert_array_equal, quickly(sharded)(keys), quickly(play)(keys))
