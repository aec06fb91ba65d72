import gymnasium
import pytest
import torch
from torchrl.collectors import Collector
from torchrl.envs import GymEnv, GymWrapper, PettingZooWrapper
from torchrl.envs.utils import check_env_specs

import ciaogiro.adapters  # noqa: F401
from ciaogiro.envs import InputError, make, make_parallel
from tests.adapters.helpers import IDS

pytestmark = pytest.mark.filterwarnings("ignore:PettingZoo in TorchRL is tested")


@pytest.mark.parametrize("game", IDS)
def test_torchrl_collects_a_masked_rollout_that_replays_in_the_bare_environment(game):
    torch.manual_seed(0)
    env, bare = PettingZooWrapper(make(game, 3), use_mask=True), make(game, 3)
    check_env_specs(env)
    rollout = env.rollout(1000, tensordict=env.reset(seed=3), auto_reset=False)
    bare.reset(seed=3)
    for step in rollout:
        agent, seen = bare.agent_selection, bare.last()[0]
        assert [each for each in bare.agents if step[each, "mask"]] == [agent]
        assert step[agent, "action_mask"][0].tolist() == seen["action_mask"].tolist()
        assert step[agent, "observation", "observation"][0].tolist() == seen["observation"].tolist()
        bare.step(step[agent, "action"].item())
    assert all(bare.terminations.values())
    assert {each: rollout["next", each, "reward"].sum() for each in bare.agents} == bare.rewards


@pytest.mark.filterwarnings("error:an action that the mask forbids")
@pytest.mark.parametrize("make_env", [make, make_parallel])
def test_a_collector_takes_legal_actions_from_the_environment_and_others_from_no_policy(make_env):
    """As the manual says."""

    def collect(with_policy):
        torch.manual_seed(0)
        env = PettingZooWrapper(make_env("ciao_ciao", planks=2), use_mask=True, seed=0)
        policy = env.rand_action if with_policy else None
        return next(iter(Collector(env, policy, frames_per_batch=100, total_frames=100)))

    assert collect(with_policy=True)["next", "done"].any()
    with pytest.raises((InputError, UserWarning), match=r"illegal action|mask forbids"):
        collect(with_policy=False)


@pytest.mark.filterwarnings("ignore:an action that the mask forbids")
@pytest.mark.parametrize("game", IDS)
def test_gym_env_builds_by_name(game):
    env = GymEnv(IDS[game].partition(":")[2], categorical_action_encoding=True, num_players=3)
    check_env_specs(env)
    assert env.rollout(1000)["next", "done"][-1]


@pytest.mark.filterwarnings("ignore:an action that the mask forbids")
def test_gym_wrapper_takes_the_vector_environment():
    envs = gymnasium.make_vec(IDS["ciao_ciao"], 4, autoreset_mode="Disabled")
    env = GymWrapper(envs, categorical_action_encoding=True)
    rollout = env.rollout(20, break_when_any_done=False)
    assert rollout.shape == (4, 20) and rollout["next", "done"].any()
