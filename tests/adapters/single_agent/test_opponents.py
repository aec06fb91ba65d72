"""Series, agents as opponents, and what `info` tells, in the single-agent interfaces."""

import copy
import json
import pickle
from pathlib import Path

import gymnasium
import numpy as np
import pytest

from ciaogiro.adapters.sb3 import make_vec_env
from ciaogiro.bots import load_bot
from ciaogiro.envs import InputError
from tests.adapters import trails
from tests.adapters.helpers import ACCEPT, ANNOUNCE_1, ANNOUNCE_4, IDS, TINY, always, legal_actions

CIAO = IDS["ciao_ciao"]
RELEASED = json.loads((Path(__file__).parents[2] / "formats/trails.json").read_text())
pytestmark = pytest.mark.filterwarnings("ignore:an action that the mask forbids")


@pytest.mark.parametrize("case", trails.CASES)
def test_a_seed_gives_the_games_that_it_gave_in_the_first_release(case):
    assert trails.digest(case) == RELEASED[case]


@pytest.mark.parametrize("players", [2, 3])
@pytest.mark.parametrize("name", ["heuristic", "random"])
@pytest.mark.parametrize("game", ["ciao_ciao", "giro_tactics"])
def test_a_compiled_opponent_is_given_the_secrets_and_plays_as_if_it_were_not(game, name, players):
    """As a function, the same bot gets its observation alone. The games must be the same."""

    def trail(opponent):
        env, rng = make_vec_env(game, 40, players, opponent, seed=0), np.random.default_rng(0)
        assert (env.unwrapped.opposition.games.compiled is not None) == (opponent == name)
        env.reset()
        return [env.step(legal_actions(env.action_masks(), rng))[0] for _ in range(80)]

    assert np.array_equal(trail(name), trail(load_bot(name, game, players).probabilities))


class Counter:
    """Announces 4 and accepts, and notes how many decisions it had made before each."""

    history = 3

    def __init__(self):
        self.counts, self.sizes = [], set()

    def initial_state(self, count):
        return np.zeros(count, int)

    def step(self, observations, masks, state):
        self.counts += state.tolist()
        self.sizes.add(observations.shape[1])
        return always(ANNOUNCE_4, ACCEPT)(observations, masks), state + 1


def one_or_many(kind, **options):
    """The same single environment behind either Gymnasium interface."""
    mode = {"vectorization_mode": "sync"} if kind == "single" else {}
    return gymnasium.make_vec(CIAO, 1, **mode, **options)


@pytest.mark.parametrize("kind", ["single", "vector"])
def test_a_series_is_one_episode_paid_after_each_game_with_the_first_move_going_round(kind):
    agent = Counter()
    env = one_or_many(kind, opponent=agent, seat=0, series=4, history=1, **TINY)
    run = slice(env.single_observation_space.shape[0] - 13, None)
    for episode in range(2):
        seen, info = env.reset(seed=episode)
        assert not seen[0, run].any()
        for game in range(4):  # Whoever moves first wins, as nobody challenges.
            assert info["seat"][0] == game % 2 and info["opponents"][0] == ("Counter",)
            seen, reward, terminated, _, info = env.step(
                np.array([ACCEPT if game % 2 else ANNOUNCE_4])
            )
            assert (reward[0], terminated[0]) == (-1 if game % 2 else 1, game == 3)
            assert seen[0, run][:6].tolist() == [1 - game % 2, game % 2, 0, 0, 0, 1]
    assert agent.counts == [0, 1, 2, 3] * 2
    assert agent.sizes == {run.start + 3 * 13}


def test_a_series_is_the_same_in_one_environment_and_in_a_batch():
    options = {"num_players": 3, "series": 3, "history": 4, "opponent": ["heuristic", "random"]}
    envs = [one_or_many(kind, planks=3, **options) for kind in ("single", "vector")]
    rng, endings = np.random.default_rng(0), 0
    [_, info], _ = (env.reset(seed=2) for env in envs)
    for _ in range(300):
        action = trails.choose(info["action_mask"], rng, slips=0.01)
        (*one, info), (*many, other) = (env.step(action) for env in envs)
        assert all(np.allclose(a, b) for a, b in zip(one, many, strict=True))
        assert all(
            info[key].tolist() == other[key].tolist() for key in ("seat", "opponents", "forfeit")
        )
        endings += one[2][0]
    assert endings > 2


def test_an_agent_remembers_each_environment_apart():
    agent = Counter()
    env = make_vec_env("ciao_ciao", 5, opponent=agent, seat=0, series=3, seed=0, **TINY)
    env.reset()
    for action in (ANNOUNCE_4, ACCEPT, ANNOUNCE_4, ANNOUNCE_4):
        env.step(np.full(5, action))
    assert agent.counts == np.repeat([0, 1, 2, 0, 1], 5).tolist()


def test_a_forfeit_is_marked_and_costs_one_game_of_the_series():
    env = make_vec_env("ciao_ciao", 2, seat=0, series=2, seed=0)
    env.reset()
    _, rewards, dones, infos = env.step(np.array([ACCEPT, ANNOUNCE_1]))
    assert rewards.tolist() == [-1, 0] and not dones.any()
    assert [info["forfeit"] for info in infos] == [True, False]
    assert env.get_attr("seat") == [1, 0] and infos[0]["opponents"] == ("random",)


@pytest.mark.parametrize("vector", [False, True])
def test_a_generator_put_into_np_random_decides_the_games(vector):
    def trail(seed):
        env = gymnasium.make_vec(IDS["giro"], 3) if vector else gymnasium.make(IDS["giro"])
        env.unwrapped.np_random = np.random.default_rng(seed)
        env.reset()
        return np.array(
            [env.step(np.zeros(3, int) if vector else 0)[0] for _ in range(3)]
        ).tobytes()

    assert trail(7) == trail(7) != trail(8)


def test_a_new_opponent_or_seat_plays_from_the_next_game():
    env, agent = gymnasium.make(CIAO, opponent=always(ANNOUNCE_1, ACCEPT), seat=0), Counter()
    env.reset(seed=0)
    env.unwrapped.opponent, env.unwrapped.seat = agent, 1
    assert env.step(ANNOUNCE_1)[4]["opponents"] == ("bot",) and not agent.counts
    assert env.reset()[1]["opponents"] == ("Counter",) and agent.counts == [0]
    with pytest.raises(InputError, match="unknown bot"):
        env.unwrapped.opponent = "nobody"


def test_a_vector_environment_takes_an_opponent_that_asks_for_more_history():
    envs, agent = gymnasium.make_vec(CIAO, 3, seat=0), Counter()
    envs.reset(seed=0)
    envs.unwrapped.opponent = agent
    assert envs.step(np.zeros(3, int))[0].shape == (3, 82) and agent.sizes == {82 + 3 * 13}


def test_max_episode_steps_truncates_as_a_time_limit_does():
    envs = [one_or_many(kind, max_episode_steps=3) for kind in ("single", "vector")]
    [_, info], _ = (env.reset(seed=0) for env in envs)
    for step in range(12):
        (*one, info), (*many, _) = [env.step(info["action_mask"].argmax(axis=1)) for env in envs][
            ::-1
        ]
        assert all(np.array_equal(a, b) for a, b in zip(one, many, strict=True))
        assert many[3][0] == (step % 4 == 2)


def test_autoreset_mode_in_sync_mode_names_where_it_goes():
    with pytest.raises(InputError, match="vector_kwargs"):
        one_or_many("single", autoreset_mode="SameStep")


def test_a_vector_environment_from_read_only_buffers_goes_on_and_leaves_them_alone():
    envs, buffers = gymnasium.make_vec(CIAO, 4, series=2), []
    info = envs.reset(seed=0)[1]
    data = pickle.dumps(envs, 5, buffer_callback=buffers.append)
    frozen = [bytes(buffer) for buffer in buffers]
    before, twin = [bytearray(buffer) for buffer in frozen], pickle.loads(data, buffers=frozen)
    envs = copy.deepcopy(envs)
    for _ in range(60):
        (seen, *_, info), (again, *_) = [
            e.step(info["action_mask"].argmax(axis=1)) for e in (envs, twin)
        ]
        assert np.array_equal(seen, again)
    assert frozen == before
