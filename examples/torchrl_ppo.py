"""TorchRL: masked PPO against itself, in 256 environments. Needs: pip install torchrl"""

from typing import Any

import gymnasium
import torch
from tensordict.nn import TensorDictModule, TensorDictSequential
from torch import nn
from torchrl.collectors import Collector
from torchrl.data import Binary
from torchrl.envs import GymWrapper, default_info_dict_reader
from torchrl.modules import MaskedCategorical, ProbabilisticActor, ValueOperator
from torchrl.objectives import ClipPPOLoss
from torchrl.objectives.value import GAE

from ciaogiro.bots import save_bot
from ciaogiro.envs import make
from ciaogiro.evaluation import exploitability

SMALL: dict[str, Any] = {"planks": 4, "pawns": 3, "pawns_to_win": 2}
NUM_ENVS, STEPS = 256, 102_400

torch.manual_seed(0)
size = max(run.stop for run in make("ciao_ciao", **SMALL).observation_slices.values())
network, value = (nn.Sequential(nn.Linear(size, 64), nn.ReLU(), nn.Linear(64, n)) for n in (6, 1))
games = gymnasium.make_vec(
    "ciaogiro.adapters:CiaoCiao-v0",
    NUM_ENVS,
    opponent=network,  # The very module, so the opponent learns too.
    autoreset_mode="Disabled",  # TorchRL resets them itself.
    **SMALL,
)
env: Any = GymWrapper(games, categorical_action_encoding=True)
masks = Binary(6, torch.Size([NUM_ENVS, 6]), dtype=torch.int8)
env.set_info_dict_reader(default_info_dict_reader(["action_mask"], [masks]))
env.set_seed(0)

actor = ProbabilisticActor(
    TensorDictSequential(
        TensorDictModule(network, ["observation"], ["logits"]),
        TensorDictModule(torch.Tensor.bool, ["action_mask"], ["mask"]),
    ),
    in_keys=["logits", "mask"],
    distribution_class=MaskedCategorical,
    return_log_prob=True,
)
critic = ValueOperator(value, ["observation"])
advantage = GAE(gamma=1.0, lmbda=0.7, value_network=critic)
ppo = ClipPPOLoss(actor, critic, entropy_coeff=0.15, normalize_advantage=True)
optimiser = torch.optim.Adam(ppo.parameters(), 3e-3)

print(f"Exploitability untrained: {exploitability(network, **SMALL):.3f}")
for rollout in Collector(env, actor, frames_per_batch=16 * NUM_ENVS, total_frames=STEPS):
    with torch.no_grad():
        steps = advantage(rollout).reshape(-1)
    for _ in range(3):
        for rows in torch.randperm(len(steps)).chunk(4):
            losses = ppo(steps[rows])
            optimiser.zero_grad()
            (losses["loss_objective"] + losses["loss_critic"] + losses["loss_entropy"]).backward()
            optimiser.step()
save_bot(network, "torchrl_bot.safetensors", **SMALL)
print(f"Exploitability after {STEPS:,} steps: {exploitability('torchrl_bot.safetensors'):.3f}")
