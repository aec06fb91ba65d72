"""What the baselines share: a network, a batch of whole games, and each seat's returns."""

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from ciaogiro.envs import BatchEnv

__all__ = [
    "ActorCritic",
    "Games",
    "dense",
    "draw",
    "lambda_returns",
    "log_softmax",
    "perceptron",
    "play",
    "shuffled",
]

# From the observations, masks, seats and environments of some decisions to their probabilities.
Behaviour = Callable[[Tensor, Tensor, Tensor, Tensor], Tensor]


def perceptron(batch: BatchEnv, hidden: Sequence[int]) -> nn.Sequential:
    """From an observation to one number for each action."""
    return dense(batch.observation_size, *hidden, len(batch.action_names))


def dense(*sizes: int) -> nn.Sequential:
    """Linear layers with ReLUs between them. The outputs start near zero."""
    layers: list[nn.Module] = []
    for inputs, outputs in pairwise(sizes[:-1]):
        layers += [_linear(inputs, outputs, gain=2**0.5), nn.ReLU(inplace=True)]
    return nn.Sequential(*layers, _linear(*sizes[-2:], gain=0.01))


def _linear(inputs: int, outputs: int, gain: float) -> nn.Linear:
    linear = nn.Linear(inputs, outputs)
    nn.init.orthogonal_(linear.weight, gain)  # pyright: ignore[reportArgumentType]
    nn.init.zeros_(linear.bias)
    return linear


class ActorCritic(nn.Module):
    """A policy, and on its last hidden layer the value to the seat that acts. It sees no secret."""

    def __init__(self, batch: BatchEnv, hidden: Sequence[int]) -> None:
        super().__init__()
        self.policy = perceptron(batch, hidden)
        self.critic = _linear([batch.observation_size, *hidden][-1], 1, gain=0.1)

    def forward(self, observation: Tensor) -> tuple[Tensor, Tensor]:
        """The logits and the values."""
        *body, actor = self.policy
        for layer in body:
            observation = layer(observation)
        return actor(observation), self.critic(observation)[:, 0]


def log_softmax(logits: Tensor, mask: Tensor) -> Tensor:
    """Log probabilities. Those of illegal actions are finite, so that 0 times one of them is 0."""
    # Torch is several times as fast with a short axis first as with it last.
    return logits.where(mask, -1e9).T.log_softmax(0).T


class Games(NamedTuple):
    """Whole games, with one row for each decision, in the order of time."""

    observation: Tensor
    mask: Tensor
    seat: Tensor
    env: Tensor  # Which of the games.
    time: Tensor  # How many decisions of that game came before.
    probabilities: Tensor  # From which the action was drawn.
    action: Tensor
    following: Tensor  # The row of this seat's next decision in this game, or -1.
    reward: Tensor  # What the game paid this seat, on its last decision. 0 on the others.
    results: Tensor  # [env, seat]: what each game paid each seat.
    state: Tensor  # The observation and the secrets. It is empty unless the batch has `secrets`.


@torch.no_grad()
def play(batch: BatchEnv, behaviour: Behaviour) -> Games:
    """Play one game to its end in each environment."""
    now, is_open = batch.reset(), np.ones(batch.num_envs, np.bool_)
    actions, results = np.zeros(batch.num_envs, np.int64), np.zeros_like(now.rewards)
    steps: list[tuple[np.ndarray, ...]] = []
    states: list[np.ndarray] = []
    while len(env := np.flatnonzero(is_open)):
        asked = now.observation[env], now.action_mask[env] == 1, now.seat[env], env
        probabilities = behaviour(*map(torch.from_numpy, asked)).numpy()
        actions[env] = draw(probabilities)
        steps.append((*asked, np.full(len(env), len(steps)), probabilities, actions[env]))
        if (state := getattr(now, "state", None)) is not None:
            states.append(state[env])
        now = batch.step(actions, where=is_open)
        results += now.rewards
        is_open &= ~(now.terminated | now.truncated)

    columns = [np.ascontiguousarray(np.concatenate(column)) for column in zip(*steps, strict=True)]
    seat, env = columns[2:4]
    following, next_row = np.empty(len(env), np.int64), np.full(results.shape, -1)
    for rows in _latest_first(columns[4]):
        following[rows] = next_row[env[rows], seat[rows]]
        next_row[env[rows], seat[rows]] = np.arange(rows.start, rows.stop)
    reward = results[env, seat] * (following < 0)
    state = np.concatenate(states) if states else np.empty(0)
    return Games(*map(torch.from_numpy, (*columns, following, reward, results, state)))


def draw(probabilities: np.ndarray) -> np.ndarray:
    """One action for each row."""
    cumulative = probabilities.cumsum(1, np.float64)
    return (cumulative > np.random.random((len(cumulative), 1)) * cumulative[:, -1:]).argmax(1)


def _latest_first(time: np.ndarray) -> list[slice]:
    """The rows of each moment."""
    return [slice(*edges) for edges in pairwise([0, *np.bincount(time).cumsum()])][::-1]


def lambda_returns(games: Games, rewards: Tensor, values: Tensor, trace: float) -> Tensor:
    """Each decision's reward, and then a mix of the value and the return of that seat's next one.

    The next decision of another seat will not do: its value knows nothing of this seat's secret.
    With a `trace` of 1 this is the sum of the seat's rewards to the end of the game.
    """
    following, later = games.following.numpy(), np.append(values.numpy(), np.float32(0))
    returns = np.append(rewards.numpy() + (1 - trace) * later[following], np.float32(0))
    for rows in _latest_first(games.time.numpy()):
        returns[rows] += trace * returns[following[rows]]
    return torch.from_numpy(returns[:-1])


def shuffled(minibatches: int, *columns: Tensor, epochs: int = 1) -> Iterator[list[Tensor]]:
    """So many passes over the rows of these columns, each in a random order."""
    for _ in range(epochs):
        for rows in torch.randperm(len(columns[0])).chunk(minibatches):
            yield [column.index_select(0, rows) for column in columns]
