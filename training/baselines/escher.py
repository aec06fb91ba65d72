"""ESCHER (McAleer et al., 2023): counterfactual regret minimisation with no importance sampling.

In each game one seat explores, and the others play by regret matching. A critic that sees the whole
state values every action of the explorer, which gives that decision's regrets. One network learns
the average regrets from a reservoir. Another, which is the bot, learns the average policy from a
reservoir of the others' decisions. Both averages weight a row by its iteration, as in linear CFR.

The authors' code plays separate games for the critic, and trains its networks from new weights for
thousands of steps each iteration. Here the critic learns from the explorer's decisions, and each
network goes on from its last weights. The method is known to converge only with two players.
"""

from collections.abc import Iterator
from itertools import count

import torch
from torch import Tensor, nn

from ciaogiro.training import Task
from ciaogiro.training.baselines.common import (
    Games,
    dense,
    lambda_returns,
    log_softmax,
    perceptron,
    play,
    shuffled,
)
from ciaogiro.training.baselines.nfsp import Buffer

__all__ = ["escher"]


def escher(
    task: Task,
    hidden: tuple[int, ...] = (64, 64),  # The widths of the three networks
    num_envs: int = 512,  # Games in an iteration
    epochs: int = 1,  # Passes, each over as many rows as the explorers had decisions
    minibatches: int = 4,  # Gradient steps of each network in a pass
    learning_rate: float = 0.004,  # For the regrets and the average policy. It falls to 0
    critic_learning_rate: float = 0.004,  # The critic's learning rate, which stays constant
    trace: float = 0.4,  # For the critic's targets: 0 looks one decision ahead, 1 to the end
    exploration: float = 1.0,  # The share of the explorer's moves that are uniformly random
    reservoir: int = 1_000_000,  # Decisions kept for each of the two averages
) -> Iterator[nn.Module]:
    batch = task.make_batch(num_envs, secrets=True)
    regret, average = perceptron(batch, hidden), perceptron(batch, hidden)
    state_size = batch.reset().state.shape[1]  # pyright: ignore[reportAttributeAccessIssue]
    critic = dense(state_size, *hidden, len(batch.action_names))
    groups = [
        {"params": [*regret.parameters(), *average.parameters()]},
        {"params": critic.parameters(), "lr": critic_learning_rate},
    ]
    optimiser = torch.optim.Adam(groups, learning_rate, fused=True)
    regrets, policies = Buffer(reservoir, is_reservoir=True), Buffer(reservoir, is_reservoir=True)
    explorer = torch.zeros(num_envs, dtype=torch.int64)

    def behaviour(seen: Tensor, mask: Tensor, seat: Tensor, env: Tensor) -> Tensor:
        share = torch.where(seat == explorer[env], exploration, 0.0)[:, None]
        return regret_matching(regret(seen), mask).lerp(mask / mask.sum(1, keepdim=True), share)

    for iteration in count(1):
        yield average

        explorer.copy_((torch.arange(num_envs) + iteration) % batch.num_players)
        games = play(batch, behaviour)
        explores = games.seat == explorer[games.env]
        others = games.observation, games.mask, games.probabilities
        numbers = torch.full((len(explores), 1), float(iteration))
        policies.add(*(column[~explores] for column in (*others, numbers)))
        with torch.no_grad():
            policy = regret_matching(regret(games.observation), games.mask)
            targets = critic_targets(games, critic(games.state), policy, trace)
        columns = games.observation, games.mask, policy, numbers, games.state, games.action, targets
        seen, mask, policy, numbers, *examples = (column[explores] for column in columns)

        for state, action, target in shuffled(minibatches, *examples, epochs=epochs):
            loss = (critic(state).gather(1, action[:, None])[:, 0] - target).square().mean()
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            task.log(value_error=loss.sqrt())
        with torch.no_grad():
            regrets.add(seen, mask, instant_regrets(critic(examples[0]), policy), numbers)

        optimiser.param_groups[0]["lr"] = learning_rate * (1 - task.progress)
        size = -(-len(seen) // minibatches)
        for _ in range(epochs * minibatches):
            seen, mask, target, numbers = regrets.sample(size)
            loss = weighted_mean((regret(seen) - target).square() * mask, numbers)
            seen, mask, target, numbers = policies.sample(size)
            loss = loss - weighted_mean(target * log_softmax(average(seen), mask), numbers)
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()


def regret_matching(regrets: Tensor, mask: Tensor) -> Tensor:
    """In proportion to the positive regrets. If there is none, the legal action with the most."""
    legal = regrets.where(mask, -torch.inf)
    positive = legal.clamp(min=0)
    weights = positive.where(positive.any(1, keepdim=True), legal == legal.amax(1, keepdim=True))
    return weights / weights.sum(1, keepdim=True)


def critic_targets(games: Games, action_values: Tensor, policy: Tensor, trace: float) -> Tensor:
    """What each action taken is worth if its seat follows `policy` afterwards.

    The seat really explored, so this is Q(lambda) with off-policy corrections (Harutyunyan et al.,
    2016): each later error is taken against the policy's expected value, not the next action's.
    """
    taken = action_values.gather(1, games.action[:, None])[:, 0]
    errors = lambda_returns(games, games.reward, (policy * action_values).sum(1), 0) - taken
    later = lambda_returns(games, errors, torch.zeros_like(errors), trace)
    return taken + later


def instant_regrets(action_values: Tensor, policy: Tensor) -> Tensor:
    """How much more each action is worth than the policy. No reach probability weights it."""
    return action_values - (policy * action_values).sum(1, keepdim=True)


def weighted_mean(losses: Tensor, iterations: Tensor) -> Tensor:
    return (losses * iterations).sum() / iterations.sum()
