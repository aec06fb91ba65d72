from functools import partial

import numpy as np
import pytest
from pettingzoo.utils import turn_based_aec_to_parallel, wrappers

from ciaogiro.envs import make
from tests.adapters.helpers import IDS, legal_actions


def play(env, seed=0):
    env.reset(seed=seed)
    rng, seen = np.random.default_rng(0), []
    for agent in env.agent_iter():
        observation, reward, terminated, truncated, _ = env.last()
        seen.append((agent, observation["observation"].tolist(), reward, terminated))
        env.step(
            None if terminated or truncated else legal_actions(observation["action_mask"], rng)
        )
    return seen


@pytest.mark.parametrize("game", IDS)
@pytest.mark.parametrize(
    "wrap",
    [
        wrappers.BaseWrapper,
        wrappers.OrderEnforcingWrapper,
        wrappers.AssertOutOfBoundsWrapper,
        partial(wrappers.TerminateIllegalWrapper, illegal_reward=-1),
        partial(wrappers.MultiEpisodeEnv, num_episodes=1),
        partial(wrappers.ClipRewardV1, min_reward=-1, max_reward=1),
    ],
)
def test_a_wrapper_leaves_legal_play_as_it_is(game, wrap):
    assert play(wrap(make(game, 3))) == play(make(game, 3))


def test_multi_episode_env_plays_one_game_after_another():
    seen = play(wrappers.MultiEpisodeEnv(make("ciao_ciao"), 3))
    assert sum(terminated for *_, terminated in seen) == 3 * 2


def test_terminate_illegal_ends_the_game_and_the_next_one_is_whole():
    env = wrappers.TerminateIllegalWrapper(make("ciao_ciao", 3), illegal_reward=-1)
    env.reset(seed=0)
    env.step(0)
    env.step(0)
    rewards = {}
    for agent in env.agent_iter():
        rewards[agent] = env.last()[1]
        env.step(None)
    assert rewards == {"player_0": 0, "player_1": -1, "player_2": 0}
    assert play(env) == play(make("ciao_ciao", 3))


def test_capture_stdout_returns_the_text():
    env = wrappers.CaptureStdoutWrapper(make("ciao_ciao", render_mode="human"))
    plain = make("ciao_ciao", render_mode="ansi")
    env.reset(seed=0), plain.reset(seed=0)
    assert env.render().strip() == plain.render().strip()


def test_the_turn_based_parallel_conversion_plays_to_the_same_end():
    env, rng = turn_based_aec_to_parallel(make("ciao_ciao", 3)), np.random.default_rng(0)
    observations, _ = env.reset(seed=0)
    terminations = {}
    while not any(terminations.values()):
        agent = env.aec_env.agent_selection
        action = legal_actions(observations[agent]["action_mask"], rng)
        observations, rewards, terminations, *_ = env.step({agent: action})
    assert rewards == {agent: reward for agent, _, reward, _ in play(make("ciao_ciao", 3))[-3:]}
