"""Plain PPO against fixed opponents, in series of games: with no memory, or with a GRU.

The GRU's state lasts for a series, and the policy reads it beside the observation. It learns back
through one rollout. Each game is learned for its own reward, as that has far less noise than the
sum of a series. So the policy never gives up one game to learn something for the next.
"""

from collections.abc import Iterator
from functools import partial

import numpy as np
import torch
from torch import Tensor, nn

from ciaogiro.training import Task
from ciaogiro.training.baselines.common import dense, draw, log_softmax, shuffled
from ciaogiro.training.baselines.plain_ppo import ppo_loss

__all__ = ["series_ppo", "series_ppo_gru"]


def series_ppo(
    task: Task,
    hidden: tuple[int, ...] = (64, 64),  # The widths of the network
    memory: int = 0,  # The width of the GRU. With 0 there is none
    history: int = 0,  # Finished turns in an observation
    num_envs: int = 512,  # Series played at once
    rollout: int = 16,  # Steps of each environment between updates
    epochs: int = 1,  # Passes over a rollout
    minibatches: int = 8,  # Gradient steps in a pass
    learning_rate: float = 0.004,  # The learning rate at the start. It falls to 0
    gae_lambda: float = 0.8,  # GAE's lambda: 0 trusts the critic, 1 the outcome
    clip: float = 0.2,  # How far one rollout may change a probability
    entropy: float = 0.02,  # The weight of the entropy bonus
) -> Iterator[nn.Module]:
    envs = task.make_env(num_envs, history=history, autoreset_mode="SameStep")
    seen, info = envs.reset()
    network = Network(seen.shape[1], hidden, info["action_mask"].shape[1], memory, history)
    optimiser = torch.optim.Adam(network.parameters(), learning_rate, eps=1e-5, fused=True)
    state = network.initial_state(num_envs)
    while True:
        yield network if memory else network.policy

        first_state, steps = state, []
        with torch.no_grad():
            for _ in range(rollout):
                observation, mask = (
                    torch.from_numpy(seen),
                    torch.from_numpy(info["action_mask"] == 1),
                )
                logits, state = network(observation, state)
                played = log_softmax(logits, mask).exp()
                action = draw(played.numpy())
                seen, reward, terminated, truncated, info = envs.step(action)
                outcome = action, np.float32(reward), info["game_over"], terminated | truncated
                steps.append((observation, mask, played, *map(torch.tensor, outcome)))
                state = state.masked_fill(steps[-1][-1][:, None], 0)
            columns = (torch.stack(column, 1) for column in zip(*steps, strict=True))
            observation, mask, played, action, reward, game_over, series_over = columns
            onward = torch.cat([observation, torch.from_numpy(seen)[:, None]], 1)
            values = network.replay(onward, first_state, series_over)[1].view(num_envs, -1)
        advantages = advantage_estimates(reward, values, game_over, gae_lambda)
        returns = advantages + values[:, :-1]
        advantages = (advantages - advantages.mean()) / (advantages.std(correction=0) + 1e-8)

        optimiser.param_groups[0]["lr"] = learning_rate * (1 - task.progress)
        columns = observation, first_state, series_over, mask, action, played, advantages, returns
        for observation, start, ends, *rows in shuffled(minibatches, *columns, epochs=epochs):
            replay = partial(network.replay, state=start, series_over=ends)
            rows = [column.flatten(0, 1) for column in rows]
            loss = ppo_loss(replay, observation, *rows, clip=clip, entropy=entropy)
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            task.log(loss=loss)


# Its observation has the latest turns, since nothing else shows how a turn ended.
series_ppo_gru = partial(series_ppo, memory=32, history=2)


class Network(nn.Module):
    """A recurrent policy as `load_bot` takes one, with a critic on its last hidden layer."""

    def __init__(
        self, observed: int, hidden: tuple[int, ...], actions: int, memory: int, history: int
    ) -> None:
        super().__init__()
        self.memory, self.history = memory, history
        self.gru = nn.GRUCell(observed, memory) if memory else None
        self.policy = dense(observed + memory, *hidden, actions)
        self.critic = dense([observed + memory, *hidden][-1], 1)

    def initial_state(self, count: int) -> Tensor:
        return torch.zeros(count, self.memory)

    def forward(self, observation: Tensor, state: Tensor) -> tuple[Tensor, Tensor]:
        """The logits and the next state."""
        if self.gru is not None:
            state = self.gru(observation, state)
        return self.policy(torch.cat([observation, state], 1)), state

    def replay(self, inputs: Tensor, state: Tensor, series_over: Tensor) -> tuple[Tensor, Tensor]:
        """The logits and the values of observations [env, time], with those two axes made one."""
        if self.gru is not None:
            states = [self.gru(inputs[:, 0], state)]
            for time in range(1, inputs.shape[1]):
                kept = states[-1].masked_fill(series_over[:, time - 1, None], 0)
                states.append(self.gru(inputs[:, time], kept))
            inputs = torch.cat([inputs, torch.stack(states, 1)], 2)
        features = self.policy[:-1](inputs.flatten(0, 1))
        return self.policy[-1](features), self.critic(features)[:, 0]


def advantage_estimates(reward: Tensor, values: Tensor, game_over: Tensor, trace: float) -> Tensor:
    """Over [env, time], within each game. `values` has one time more than the others."""
    advantages = reward + values[:, 1:].masked_fill(game_over, 0) - values[:, :-1]
    for time in reversed(range(reward.shape[1] - 1)):
        advantages[:, time] += trace * advantages[:, time + 1].masked_fill(game_over[:, time], 0)
    return advantages
