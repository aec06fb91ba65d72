"""PPO in one file, with a recurrent network of your own. It ends in a saved bot and a league.

An episode is a series of three games against one opponent, so the network's memory lasts as long.
Saving it needs the extra `onnx`.
"""

import gymnasium
import torch
from torch import Tensor, nn
from torch.distributions import Categorical

from ciaogiro.bots import save_bot
from ciaogiro.evaluation import league

HISTORY, SERIES = 2, 3
NUM_ENVS, ROLLOUT, UPDATES, EPOCHS, MINIBATCHES = 256, 16, 30, 2, 2
DISCOUNT, GAE_LAMBDA, CLIP, ENTROPY = 0.98, 0.9, 0.2, 0.02


class Reader(nn.Module):
    """`initial_state` and `forward` are all that ciaogiro asks of a recurrent network."""

    def __init__(self, observation_size: int, num_actions: int, width: int = 48) -> None:
        super().__init__()
        self.encoder = nn.Sequential(nn.Linear(observation_size, width), nn.ReLU())
        self.memory = nn.GRUCell(width, width)
        self.actor, self.critic = nn.Linear(width, num_actions), nn.Linear(width, 1)

    def initial_state(self, count: int) -> Tensor:
        return torch.zeros(count, self.memory.hidden_size)

    def forward(self, observations: Tensor, state: Tensor) -> tuple[Tensor, Tensor]:
        state = self.memory(self.encoder(observations), state)
        return self.actor(state), state


def decide(
    seen: Tensor, legal: Tensor, state: Tensor, is_new: Tensor
) -> tuple[Categorical, Tensor, Tensor]:
    """The policy, the value and the next state. A new series begins with nothing remembered."""
    logits, state = network(seen, state * ~is_new[:, None])
    policy = Categorical(logits=logits.masked_fill(~legal, -1e9), validate_args=False)
    return policy, network.critic(state)[:, 0], state


def learn(rollout: list[dict[str, Tensor]], rows: Tensor) -> None:
    """One gradient step on some environments, back through the whole rollout."""
    state, loss = rollout[0]["state"][rows], torch.zeros(())
    for whole in rollout:
        step = {key: tensor[rows] for key, tensor in whole.items()}
        policy, value, state = decide(step["seen"], step["legal"], state, step["is_new"])
        ratio = (policy.log_prob(step["action"]) - step["log_prob"]).exp()
        advantage = step["advantage"] / step["advantage"].std().clamp(min=0.01)
        gain = torch.minimum(ratio * advantage, ratio.clamp(1 - CLIP, 1 + CLIP) * advantage)
        value_loss = (value - step["value"] - step["advantage"]).square()
        loss = loss + (value_loss - gain - ENTROPY * policy.entropy()).mean()
    optimiser.zero_grad()
    loss.backward()
    optimiser.step()


torch.manual_seed(0)
envs = gymnasium.make_vec(
    "ciaogiro.adapters:CiaoCiao-v0",
    NUM_ENVS,
    opponent=["random", "heuristic"],
    history=HISTORY,
    series=SERIES,
    autoreset_mode="SameStep",
)
observations, info = envs.reset(seed=0)
network = Reader(observations.shape[1], info["action_mask"].shape[1])
optimiser = torch.optim.Adam(network.parameters(), 8e-3)
state, is_new = network.initial_state(NUM_ENVS), torch.ones(NUM_ENVS, dtype=torch.bool)

for _ in range(UPDATES):
    rollout: list[dict[str, Tensor]] = []
    with torch.no_grad():
        for _ in range(ROLLOUT):
            seen, legal = torch.tensor(observations), torch.tensor(info["action_mask"]).bool()
            step = {"seen": seen, "legal": legal, "state": state, "is_new": is_new}
            policy, step["value"], state = decide(seen, legal, state, is_new)
            step["action"] = policy.sample()
            step["log_prob"] = policy.log_prob(step["action"])
            observations, rewards, terminated, truncated, info = envs.step(step["action"].numpy())
            is_new = torch.tensor(terminated | truncated)
            rollout.append(step | {"reward": torch.tensor(rewards).float(), "ended": is_new})
        legal = torch.tensor(info["action_mask"]).bool()
        later, advantage = decide(torch.tensor(observations), legal, state, is_new)[1], 0
        for step in reversed(rollout):
            discount = DISCOUNT * ~step["ended"]
            td_error = step["reward"] + discount * later - step["value"]
            step["advantage"] = advantage = td_error + discount * GAE_LAMBDA * advantage
            later = step["value"]
    for _ in range(EPOCHS):
        for rows in torch.randperm(NUM_ENVS).chunk(MINIBATCHES):
            learn(rollout, rows)

save_bot(network, "reader.safetensors", game="ciao_ciao", history=HISTORY)
bots = {"reader": "reader.safetensors", "random": "random", "heuristic": "heuristic", "ppo": "ppo"}
result = league(bots, games=600, series=SERIES)
for name, rating in zip(result.bots, result.ratings, strict=True):
    print(f"{name:10} {rating:+.1f}")
