"""Neural fictitious self-play (Heinrich and Silver, 2016).

A Q-network learns a best response by DQN, from a buffer of recent transitions. A second network
learns the average of all those responses, from a reservoir of their decisions. In each game a seat
plays the response with probability `anticipation`, and else the average, which is the bot. The two
networks serve every seat. Fictitious play is known to converge only with two players.
"""

import copy
from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor, nn

from ciaogiro.training import Task
from ciaogiro.training.baselines.common import log_softmax, perceptron, play

__all__ = ["Buffer", "nfsp"]


def nfsp(
    task: Task,
    hidden: tuple[int, ...] = (64, 64),  # The widths of both networks
    num_envs: int = 512,  # Games between updates
    epochs: int = 1,  # Passes, each over as many rows of the buffers as those games gave
    minibatches: int = 4,  # Gradient steps of each network in a pass
    learning_rate: float = 0.0078,  # The Q-network's learning rate
    average_learning_rate: float = 0.0033,  # The average policy's, which falls to 0
    anticipation: float = 0.38,  # The share of games in which a seat plays the response
    epsilon: float = 0.086,  # The response's share of random moves at the start. It falls to 0
    replay: int = 100_000,  # Transitions kept for the Q-network
    reservoir: int = 1_000_000,  # Decisions kept for the average
) -> Iterator[nn.Module]:
    batch = task.make_batch(num_envs)
    q_network, average = perceptron(batch, hidden), perceptron(batch, hidden)
    target = copy.deepcopy(q_network).requires_grad_(False)
    groups = [{"params": q_network.parameters()}, {"params": average.parameters()}]
    optimiser = torch.optim.Adam(groups, learning_rate, fused=True)
    transitions, decisions = (
        Buffer(replay, is_reservoir=False),
        Buffer(reservoir, is_reservoir=True),
    )
    responds = torch.zeros(num_envs, batch.num_players, dtype=torch.bool)

    def behaviour(seen: Tensor, mask: Tensor, seat: Tensor, env: Tensor) -> Tensor:
        probabilities = log_softmax(average(seen), mask).exp()
        rows = responds[env, seat].nonzero()[:, 0]
        legal, explore = mask[rows], epsilon * (1 - task.progress)
        best = q_network(seen[rows]).where(legal, -torch.inf).argmax(1)
        probabilities[rows] = explore * legal / legal.sum(1, keepdim=True)
        probabilities[rows, best] += 1 - explore
        return probabilities

    while True:
        yield average

        responds.bernoulli_(anticipation)
        games = play(batch, behaviour)
        taken = games.observation, games.mask, games.action
        after = (column.index_select(0, games.following.clamp(0)) for column in taken[:2])
        transitions.add(games.observation, games.action, games.reward, games.following < 0, *after)
        decisions.add(*(column[responds[games.env, games.seat]] for column in taken))

        target.load_state_dict(q_network.state_dict())
        optimiser.param_groups[1]["lr"] = average_learning_rate * (1 - task.progress)
        size = -(-len(games.action) // minibatches)
        for _ in range(epochs * minibatches):
            seen, action, reward, is_last, next_seen, next_mask = transitions.sample(size)
            targets = q_targets(reward, is_last, target(next_seen), next_mask)
            loss = (q_network(seen).gather(1, action[:, None])[:, 0] - targets).square().mean()
            task.log(value_error=loss.sqrt())
            if decisions.seen:
                seen, mask, action = decisions.sample(size // 2 + 1)
                loss = loss + nn.functional.nll_loss(log_softmax(average(seen), mask), action)
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()


def q_targets(reward: Tensor, is_last: Tensor, next_values: Tensor, next_mask: Tensor) -> Tensor:
    """The reward, and the value of the best legal action at the seat's next decision."""
    return reward + next_values.where(next_mask, -torch.inf).amax(1).masked_fill(is_last, 0)


class Buffer:
    """Keeps the latest rows, or as a reservoir a uniform sample of all that it has seen."""

    def __init__(self, capacity: int, is_reservoir: bool) -> None:
        self.capacity, self.is_reservoir, self.seen = capacity, is_reservoir, 0
        self.columns: list[Tensor] = []

    def add(self, *columns: Tensor) -> None:
        self.columns = self.columns or [c.new_empty(self.capacity, *c.shape[1:]) for c in columns]
        numbers = self.seen + np.arange(len(columns[0]))
        self.seen += len(numbers)
        slots = numbers % self.capacity
        if self.is_reservoir:
            slots = np.where(numbers < self.capacity, numbers, np.random.randint(numbers + 1))
        # Of the rows that want one slot, the last gets it.
        wanted = np.flatnonzero(slots < self.capacity)[::-1]
        slots, first = np.unique(slots[wanted], return_index=True)
        slots, rows = torch.from_numpy(slots), torch.from_numpy(wanted[first])
        for kept, new in zip(self.columns, columns, strict=True):
            kept.index_copy_(0, slots, new.index_select(0, rows))

    def sample(self, size: int) -> list[Tensor]:
        rows = torch.randint(min(self.seen, self.capacity), (size,))
        return [column.index_select(0, rows) for column in self.columns]
