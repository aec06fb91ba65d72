"""Magnetic mirror descent (Sokota et al., 2023), in self-play.

Each update looks for the policy that maximises

    its advantage - temperature * KL(policy, magnet) - KL(policy, the last policy) / step size

The magnet is uniform play, so the first penalty is an entropy bonus. As in the paper's deep
version, the advantage is PPO's clipped estimate, and the temperature falls during the run. With two
players and a fixed temperature, the tabular algorithm's aim is a quantal response equilibrium.
"""

from collections.abc import Iterator

import torch
from torch import Tensor, nn

from ciaogiro.training import Task
from ciaogiro.training.baselines.common import (
    ActorCritic,
    lambda_returns,
    log_softmax,
    play,
    shuffled,
)
from ciaogiro.training.baselines.plain_ppo import clipped_objective

__all__ = ["mmd"]


def mmd(
    task: Task,
    hidden: tuple[int, ...] = (64, 64),  # The widths of the network
    num_envs: int = 512,  # Games between updates
    epochs: int = 1,  # Passes over those games
    minibatches: int = 4,  # Gradient steps in a pass
    learning_rate: float = 0.0042,  # The learning rate at the start. It falls to 0
    gae_lambda: float = 0.72,  # GAE's lambda: 0 trusts the critic, 1 the outcome
    clip: float = 0.2,  # How far one batch may change a probability
    entropy: float = 0.16,  # The temperature at the start
    annealing: float = 0.3,  # The share of that temperature that is left at the end
    kl: float = 1.2,  # The pull towards the last policy: 1 over the step size
) -> Iterator[nn.Module]:
    batch = task.make_batch(num_envs)
    network = ActorCritic(batch, hidden)
    optimiser = torch.optim.Adam(network.parameters(), learning_rate, eps=1e-5, fused=True)
    while True:
        yield network.policy

        games = play(batch, lambda seen, mask, *_: log_softmax(network.policy(seen), mask).exp())
        with torch.no_grad():
            logits, values = network(games.observation)
        returns = lambda_returns(games, games.reward, values, gae_lambda)
        advantages = returns - values
        advantages = (advantages - advantages.mean()) / (advantages.std(correction=0) + 1e-8)
        columns = games.observation, games.mask, returns
        columns += log_softmax(logits, games.mask), games.action, advantages

        temperature = entropy * annealing**task.progress
        optimiser.param_groups[0]["lr"] = learning_rate * (1 - task.progress)
        for _ in range(epochs):
            for seen, mask, targets, log_last, action, advantage in shuffled(minibatches, *columns):
                logits, values = network(seen)
                log_policy = log_softmax(logits, mask)
                gain = objective(log_policy, log_last, action, advantage, clip, temperature, kl)
                value_loss = (values - targets).square().mean()
                optimiser.zero_grad()
                (0.5 * value_loss - gain).backward()
                optimiser.step()
                task.log(temperature=temperature, value_error=value_loss.sqrt())


def objective(
    log_policy: Tensor,
    log_last: Tensor,
    actions: Tensor,
    advantages: Tensor,
    clip: float,
    temperature: float,
    kl: float,
) -> Tensor:
    """The actions were drawn from the last policy. Both divergences are exact, over all actions."""
    change = log_policy - log_last
    ratio = change.gather(1, actions[:, None])[:, 0].exp()
    penalty = (log_policy.exp() * (temperature * log_policy + kl * change)).sum() / len(actions)
    return clipped_objective(ratio, advantages, clip) - penalty
