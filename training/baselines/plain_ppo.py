"""Proximal policy optimisation (Schulman et al., 2017), in self-play.

One policy plays every seat. Advantages are generalised advantage estimates (Schulman et al., 2016)
along each seat's own decisions. Nothing here is made for games: the entropy bonus is constant, and
the bot is the latest policy.
"""

from collections.abc import Callable, Iterator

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

__all__ = ["clipped_objective", "plain_ppo", "ppo_loss"]


def plain_ppo(
    task: Task,
    hidden: tuple[int, ...] = (64, 64),  # The widths of the network
    num_envs: int = 512,  # Games between updates
    epochs: int = 1,  # Passes over those games
    minibatches: int = 4,  # Gradient steps in a pass
    learning_rate: float = 0.021,  # The learning rate at the start. It falls to 0
    gae_lambda: float = 0.99,  # GAE's lambda: 0 trusts the critic, 1 the outcome
    clip: float = 0.35,  # How far one batch may change a probability
    entropy: float = 0.081,  # The weight of the entropy bonus
) -> Iterator[nn.Module]:
    batch = task.make_batch(num_envs)
    network = ActorCritic(batch, hidden)
    optimiser = torch.optim.Adam(network.parameters(), learning_rate, eps=1e-5, fused=True)
    while True:
        yield network.policy

        games = play(batch, lambda seen, mask, *_: log_softmax(network.policy(seen), mask).exp())
        with torch.no_grad():
            values = network(games.observation)[1]
        returns = lambda_returns(games, games.reward, values, gae_lambda)
        advantages = returns - values
        advantages = (advantages - advantages.mean()) / (advantages.std(correction=0) + 1e-8)
        columns = games.observation, games.mask, games.action, games.probabilities

        optimiser.param_groups[0]["lr"] = learning_rate * (1 - task.progress)
        for rows in shuffled(minibatches, *columns, advantages, returns, epochs=epochs):
            optimiser.zero_grad()
            loss = ppo_loss(network, *rows, clip=clip, entropy=entropy)
            loss.backward()
            optimiser.step()
            task.log(loss=loss)


def ppo_loss(
    network: Callable[[Tensor], tuple[Tensor, Tensor]], *rows: Tensor, clip: float, entropy: float
) -> Tensor:
    """The critic's squared error, less the clipped objective and the entropy bonus."""
    observation, mask, action, played, advantages, returns = rows
    logits, values = network(observation)
    log_policy = log_softmax(logits, mask)
    policy = log_policy.exp()
    ratio = policy.gather(1, action[:, None]) / played.gather(1, action[:, None])
    bonus = -(policy * log_policy).sum() / len(policy)
    gain = clipped_objective(ratio[:, 0], advantages, clip) + entropy * bonus
    return 0.5 * (values - returns).square().mean() - gain


def clipped_objective(ratio: Tensor, advantages: Tensor, clip: float) -> Tensor:
    """`ratio` is the action's probability now, over what it was when it was played."""
    return torch.minimum(ratio * advantages, ratio.clamp(1 - clip, 1 + clip) * advantages).mean()
