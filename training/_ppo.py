"""Masked self-play PPO, with the pull towards uniform play of magnetic mirror descent.

One policy plays every seat. The critic sees the whole table, secrets included, and values it for
every seat at once, so a reward that arrives on another seat's move reaches the seat that earned
it. The bot is a moving average of the policy's weights, which evens out the circling of
self-play around a mixed equilibrium. A step is one decision at one table.
"""

import copy
from typing import Literal, NamedTuple

import numpy as np
import torch
from pydantic import Field
from torch import Tensor, nn

from ..bots._network import Network
from ..envs._batch import MAX_BATCH_BYTES, BatchEnv
from ..envs._errors import InputError
from ..envs._game import AnyGame
from ._config import RunConfig, Widths
from ._soap import Soap
from ._torch import (
    move_towards,
    perceptron,
    restore_torch,
    set_learning_rate,
    to_network,
    torch_state,
)
from ._trainer import Arrays, Trainer

_ILLEGAL = -60.0  # Added to a logit. Far lower would be slower, through denormal numbers.


class PPOConfig(RunConfig):
    hidden: Widths = Field((128, 128), description="The widths of the policy and of the critic")
    activation: Literal["relu", "tanh", "silu"] = Field("relu", description="Between the layers")
    num_envs: int = Field(1024, ge=1, le=1_048_576, description="Tables played at once")
    rollout: int = Field(16, ge=1, le=4096, description="Steps of each table between updates")
    epochs: int = Field(1, ge=1, le=100, description="Passes over each rollout")
    minibatch: int = Field(2048, ge=1, description="Decisions in a gradient step")
    optimiser: Literal["soap", "adam"] = Field("soap", description="adam is quicker a step")
    learning_rate: float = Field(2e-3, gt=0, description="At the start. It falls to 0")
    gae_lambda: float = Field(0.6, ge=0, le=1, description="0 trusts the critic, 1 the outcome")
    clip: float = Field(0.2, gt=0, description="How far one rollout may change a probability")
    entropy: float = Field(0.2, gt=0, description="The pull towards uniform play at the start")
    final_entropy: float = Field(0.03, gt=0, description="And at the end")
    averaging: float = Field(0.05, gt=0, le=1, description="Of the run so far, the share averaged")


class _Rollout(NamedTuple):
    states: Tensor  # The mover's observation, then the secrets.
    masks: Tensor  # 0 or _ILLEGAL, to add to the logits.
    actions: Tensor
    log_chances: Tensor
    advantages: Tensor
    returns: Tensor  # For every seat, counted from the mover.


class PPO(Trainer[PPOConfig]):
    config_type = PPOConfig

    def __init__(self, game: AnyGame, config: PPOConfig) -> None:
        super().__init__(game, config)
        self.state_size = game.observation_size + len(game.secret_high)
        if 8 * config.num_envs * (config.rollout + 1) * self.state_size > MAX_BATCH_BYTES:
            raise InputError(f"num_envs times rollout needs over {MAX_BATCH_BYTES // 2**30} GiB")
        hidden, activation = config.hidden, config.activation
        self.policy = perceptron([game.observation_size, *hidden, game.num_actions], activation)
        self.critic = perceptron([self.state_size, *hidden, game.num_players], activation)
        self.average = copy.deepcopy(self.policy).requires_grad_(False)
        self.networks = nn.ModuleList([self.policy, self.critic, self.average]).to(config.device)
        learned = [*self.policy.parameters(), *self.critic.parameters()]
        if config.optimiser == "soap":
            self.optimiser = Soap(learned, config.learning_rate)
        else:
            self.optimiser = torch.optim.Adam(learned, config.learning_rate, fused=True)
        self.batch = BatchEnv(game, config.num_envs, config.seed, copy=False)
        self.now = self.batch.reset()

    def iterate(self, progress: float, rng: np.random.Generator) -> dict[str, float]:
        config = self.config
        rate = config.learning_rate * (1 - progress)
        pull = config.entropy * (config.final_entropy / config.entropy) ** progress
        set_learning_rate(self.optimiser, rate)
        rollout = self._play(rng)
        size, measures = len(rollout.actions), []
        for _ in range(config.epochs):
            for rows in self._tensor(rng.permutation(size)).split(config.minibatch):
                minibatch = _Rollout(*(part.index_select(0, rows) for part in rollout))
                measures.append(self._learn(minibatch, pull))
        self.steps += size
        move_towards(self.average, self.policy, min(size / (config.averaging * self.steps), 1))
        entropy, value_loss, divergence = torch.stack(measures).mean(dim=0).tolist()
        return {
            "entropy": entropy,
            "value_error": value_loss**0.5,
            "divergence": divergence,
            "learning_rate": rate,
        }

    @torch.no_grad()
    def _play(self, rng: np.random.Generator) -> _Rollout:
        config, game, seen = self.config, self.game, self.game.observation_size
        shape = (config.rollout + 1, config.num_envs)
        states = np.empty((*shape, self.state_size), np.float32)
        masks = np.empty((*shape, game.num_actions), np.float32)
        seats, rewards, ended, choices, values = [], [], [], [], []
        for t in range(config.rollout + 1):
            states[t, :, :seen], states[t, :, seen:] = self.now.observation, self.batch._secrets()
            masks[t] = _ILLEGAL * (1 - self.now.action_mask)
            seats.append(self.now.seat.copy())
            values.append(self.critic(self._tensor(states[t])))
            if t == config.rollout:
                break
            logits = self.policy(self._tensor(self.now.observation)) + self._tensor(masks[t])
            chances = logits.T.contiguous().softmax(dim=0).numpy(force=True)
            actions = _sample(np.nan_to_num(chances, nan=1) * self.now.action_mask.T, rng)
            choices.append((actions, np.log(chances[actions, np.arange(len(actions))])))
            self.now = self.batch.step(actions)
            rewards.append(self.now.rewards / np.float32(game.reward_scale))
            ended.append(self.now.terminated | self.now.truncated)
        advantages, returns = self._credit(
            torch.stack(values), *(self._tensor(np.stack(x)) for x in (seats, rewards, ended))
        )
        actions, log_chances = (self._tensor(np.stack(x)) for x in zip(*choices, strict=True))
        advantages = advantages / (advantages.std(correction=0) + 1e-8)
        parts = self._tensor(states[:-1]), self._tensor(masks[:-1]), actions, log_chances
        return _Rollout(*(part.flatten(0, 1) for part in (*parts, advantages, returns)))

    def _credit(
        self, values: Tensor, movers: Tensor, rewards: Tensor, ended: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Generalised advantage estimation for every seat: the mover's advantage, and returns.

        A race that is called off pays 0 by the rules, so it ends like any other game.
        """
        players = self.game.num_players
        places = torch.arange(players, device=values.device)
        by_seat = values.gather(2, (places - movers[..., None]) % players)
        goes_on = ~ended[..., None]
        gains = rewards + goes_on * by_seat[1:] - by_seat[:-1]
        for t in reversed(range(len(gains) - 1)):
            gains[t] += self.config.gae_lambda * goes_on[t] * gains[t + 1]
        gains = gains.gather(2, (places + movers[:-1, :, None]) % players)
        return gains[..., 0], gains + values[:-1]

    def _learn(self, seen: _Rollout, pull: float) -> Tensor:
        logits = self.policy(seen.states[:, : self.game.observation_size]) + seen.masks
        # Torch's softmax is several times faster down long columns than along short rows.
        log_chances = logits.T.contiguous().log_softmax(dim=0)
        entropy = -(log_chances.exp() * log_chances).sum(dim=0).mean()
        change = log_chances.gather(0, seen.actions[None])[0] - seen.log_chances
        ratio = change.exp()
        clipped = ratio.clamp(1 - self.config.clip, 1 + self.config.clip)
        gain = torch.minimum(ratio * seen.advantages, clipped * seen.advantages).mean()
        value_loss = nn.functional.mse_loss(self.critic(seen.states), seen.returns)
        self.optimiser.zero_grad()
        (value_loss - gain - pull * entropy).backward()
        self.optimiser.step()
        return torch.stack([entropy, value_loss, (ratio - 1 - change).mean()]).detach()

    def _tensor(self, array: np.ndarray) -> Tensor:
        return torch.from_numpy(array).to(self.config.device)

    def network(self) -> Network:
        return to_network(self.average, self.config.activation)

    def state(self) -> Arrays:
        return torch_state(self.networks, self.optimiser) | self.batch._games()

    def restore(self, state: Arrays) -> None:
        restore_torch(self.networks, self.optimiser, state)
        self.now = self.batch._resume(state)


def _sample(chances: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """One action for each column of [action, table]."""
    cumulative = chances.cumsum(axis=0, dtype=np.float64)
    return (cumulative <= rng.random(chances.shape[1]) * cumulative[-1]).sum(axis=0)
