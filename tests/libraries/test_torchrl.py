import pytest
import torch
from torchrl.envs import PettingZooWrapper
from torchrl.envs.utils import check_env_specs

from ciaogiro.envs import make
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
