"""Regularised Nash dynamics (Perolat et al., 2022), for two players.

The game's rewards are transformed: whoever acts pays the other `eta * log(policy / anchor)`. That
game has one equilibrium, which NeuRD (Hennes et al., 2020) approaches. The result is the next
anchor, and so on. The bot is the target network, a moving average of the one that learns.

The games are played by the latest policy, so v-trace's weights are all 1 and its targets are
lambda returns. The paper's rounding of the final policy and its search at play time are left out.
"""

import copy
from collections.abc import Iterator

import torch
from torch import Tensor, nn

from ciaogiro.envs import InputError
from ciaogiro.training import Task
from ciaogiro.training.baselines.common import (
    ActorCritic,
    Games,
    lambda_returns,
    log_softmax,
    play,
    shuffled,
)

__all__ = ["rnad"]


def rnad(
    task: Task,
    hidden: tuple[int, ...] = (64, 64),  # The widths of the network
    num_envs: int = 512,  # Games between updates
    epochs: int = 1,  # Passes over those games
    minibatches: int = 4,  # Gradient steps in a pass
    learning_rate: float = 0.0065,  # The learning rate at the start. It falls to 0
    trace: float = 0.42,  # V-trace's lambda: 0 trusts the critic, 1 the outcome
    eta: float = 0.025,  # The pull towards the anchor
    anchors: int = 12,  # How many anchors a run has
    target_step: float = 0.1,  # How far the target network moves after each batch
    threshold: float = 2.0,  # NeuRD pushes no logit further than this from their mean
) -> Iterator[nn.Module]:
    batch = task.make_batch(num_envs)
    if batch.num_players != 2:
        raise InputError("rnad needs two players")
    network = ActorCritic(batch, hidden)
    optimiser = torch.optim.Adam(network.parameters(), learning_rate, (0.0, 0.999), fused=True)
    target = copy.deepcopy(network).requires_grad_(False)
    earlier = anchor = copy.deepcopy(target.policy)
    anchors_made = 1
    while True:
        yield target.policy

        games = play(batch, lambda seen, mask, *_: log_softmax(network.policy(seen), mask).exp())
        if task.progress * anchors > anchors_made:
            earlier, anchor = anchor, copy.deepcopy(target.policy)
            anchors_made += 1
        # A new anchor takes over gradually, in the first half of its time.
        log_anchor = log_softmax(anchor(games.observation), games.mask)
        if (weight := 2 * (task.progress * anchors - anchors_made + 1)) < 1:
            log_earlier = log_softmax(earlier(games.observation), games.mask)
            log_anchor = log_earlier.lerp(log_anchor, weight)

        played = games.probabilities
        fees = eta * (torch.xlogy(played, played) - played * log_anchor).sum(1)
        values = target(games.observation)[1]
        returns = lambda_returns(games, transformed_rewards(games, fees), values, trace)
        # The fee of the decision itself is known for every action, so it stays out of this sample.
        sampled = (returns + fees - values)[:, None] / played.gather(1, games.action[:, None])
        advantages = torch.zeros_like(played).scatter(1, games.action[:, None], sampled)

        optimiser.param_groups[0]["lr"] = learning_rate * (1 - task.progress)
        columns = games.observation, games.mask, log_anchor, advantages, returns
        for rows in shuffled(minibatches, *columns, epochs=epochs):
            seen, mask, log_anchor, advantages, returns = rows
            logits, values = network(seen)
            log_ratio = log_softmax(logits.detach(), mask) - log_anchor
            policy_loss = neurd_loss(logits, mask, advantages - eta * log_ratio, threshold)
            value_loss = (values - returns).square().mean()
            optimiser.zero_grad()
            (policy_loss + value_loss).backward()
            optimiser.step()
            task.log(value_error=value_loss.sqrt())
        for kept, latest in zip(target.parameters(), network.parameters(), strict=True):
            kept.lerp_(latest.detach(), target_step)


def transformed_rewards(games: Games, fees: Tensor) -> Tensor:
    """Until its next decision, a seat pays its own fee and collects those of the other."""
    sign = 1 - 2 * games.seat
    by_time = torch.zeros(int(games.time[-1]) + 1, len(games.results))
    by_time[games.time, games.env] = sign * fees
    to_come = (
        by_time.flip(0).cumsum(0).flip(0)[games.time, games.env]
    )  # What seat 0 has yet to pay.
    return games.reward - sign * (to_come - to_come[games.following] * (games.following >= 0))


def neurd_loss(logits: Tensor, mask: Tensor, action_values: Tensor, threshold: float) -> Tensor:
    """Raise each logit by its action's advantage. A policy gradient would scale that by its
    probability, and so could hardly bring back an action that it has given up."""
    centred = logits - (logits * mask).sum(1, keepdim=True) / mask.sum(1, keepdim=True)
    with torch.no_grad():
        policy = log_softmax(logits, mask).exp()
        force = action_values - (policy * action_values).sum(1, keepdim=True)
        force *= mask & (centred * force.sign() < threshold)
    return -(centred * force).sum() / len(force)
