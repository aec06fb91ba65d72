"""Policy-space response oracles (Lanctot et al., 2017), for two players.

Each iteration trains a response to a mixture of the population by PPO, adds it, estimates its
payoff against every member, and solves that matrix game for the next mixture. A member plays either
seat, so the matrix game is symmetric. The games that estimate payoffs count as steps too.

A mixture draws one member for a whole game, so it is no function of the observation and has no
exact measure. The bot is its distillation: a network fitted to what the drawn member would do, in
the games that the responses train on. That weights each member by how often it gets there.
"""

import copy
from collections.abc import Iterator, Sequence

import numpy as np
import torch
from scipy.optimize import linprog
from torch import Tensor, nn

from ciaogiro.envs import BatchEnv, InputError
from ciaogiro.training import Task
from ciaogiro.training.baselines.common import (
    ActorCritic,
    Games,
    lambda_returns,
    log_softmax,
    perceptron,
    play,
    shuffled,
)
from ciaogiro.training.baselines.plain_ppo import ppo_loss

__all__ = ["psro"]

_RIVALS = 4  # Drawn for one batch. Each costs a call of its network at every step.


def psro(
    task: Task,
    hidden: tuple[int, ...] = (64, 64),  # The widths of every network
    num_envs: int = 512,  # Games between updates
    epochs: int = 1,  # Passes over those games
    minibatches: int = 4,  # Gradient steps in a pass
    learning_rate: float = 0.0065,  # The response's rate. The distillation's falls from it to 0
    gae_lambda: float = 0.7,  # GAE's lambda: 0 trusts the critic, 1 the outcome
    clip: float = 0.2,  # How far one batch may change a probability
    entropy: float = 0.2,  # The weight of the response's entropy bonus
    iterations: int = 20,  # How many responses a run trains. Each starts from the last
    evaluation: float = 0.2,  # The share of an iteration's steps that is set aside for payoffs
    payoff_games: int = 1,  # The fewest games for a payoff. They may cut the next response short
    exploration: float = 0.27,  # The share of the mixture that is uniform over the population
) -> Iterator[nn.Module]:
    batch = task.make_batch(num_envs)
    if batch.num_players != 2:
        raise InputError("psro needs two players")
    response, distilled = ActorCritic(batch, hidden), perceptron(batch, hidden)
    groups = [{"params": response.parameters()}, {"params": distilled.parameters()}]
    optimiser = torch.optim.Adam(groups, learning_rate, eps=1e-5, fused=True)
    population, payoffs, mixture = [perceptron(batch, hidden)], np.zeros((1, 1)), np.ones(1)
    yield distilled

    while True:
        # Train a response to the mixture, and distil the mixture from the same games.
        while True:
            points = (np.arange(_RIVALS) + np.random.random()) / _RIVALS
            drawn = np.searchsorted(mixture.cumsum()[:-1], points)
            games, is_ours, _ = meet(batch, response.policy, population, drawn)
            with torch.no_grad():
                values = response(games.observation)[1]
            returns = lambda_returns(games, games.reward, values, gae_lambda)
            advantages = (returns - values)[is_ours]
            advantages = (advantages - advantages.mean()) / (advantages.std(correction=0) + 1e-8)
            columns = games.observation, games.mask, games.action, games.probabilities
            ours = [*(column[is_ours] for column in columns), advantages, returns[is_ours]]

            for rows in shuffled(minibatches, *ours, epochs=epochs):
                optimiser.zero_grad()
                ppo_loss(response, *rows, clip=clip, entropy=entropy).backward()
                optimiser.step()
            optimiser.param_groups[1]["lr"] = learning_rate * (1 - task.progress)
            # The first member is uniform, as the distilled network is. Fitting one to the other
            # would teach it to ignore the observation, and its ReLUs would die for good.
            if len(population) > 1:
                theirs = [column[~is_ours] for column in columns]
                for seen, mask, _, played in shuffled(minibatches, *theirs, epochs=epochs):
                    loss = -(played * log_softmax(distilled(seen), mask)).sum() / len(seen)
                    optimiser.zero_grad()
                    loss.backward()
                    optimiser.step()
                    task.log(distillation_loss=loss, population=len(population))
            yield distilled
            if task.progress * iterations >= len(population) - evaluation:
                break

        # Estimate its payoff against each member, and solve the larger matrix game.
        members = np.arange(len(population))
        totals, counts = np.zeros(len(members)), np.zeros(len(members))
        while counts.min() < payoff_games or task.progress * iterations < len(population):
            drawn = np.random.permutation(members)
            games, _, rivals = meet(batch, response.policy, population, drawn)
            envs = torch.arange(num_envs)
            np.add.at(totals, rivals.numpy(), games.results[envs, envs % 2].numpy())
            np.add.at(counts, rivals.numpy(), 1)
        population.append(copy.deepcopy(response.policy))
        payoffs = np.pad(payoffs, (0, 1))
        payoffs[-1, :-1] = totals / counts.clip(1)
        payoffs[:-1, -1] = -payoffs[-1, :-1]
        mixture = (1 - exploration) * equilibrium(payoffs) + exploration / len(population)


def meet(
    batch: BatchEnv, policy: nn.Module, population: Sequence[nn.Module], drawn: np.ndarray
) -> tuple[Games, Tensor, Tensor]:
    """Games of `policy`, in seat `env % 2`, against each of the `drawn` members equally.

    Also which decisions were its own, and its rival in each game.
    """
    rivals = torch.from_numpy(drawn)[torch.arange(batch.num_envs) // 2 % len(drawn)]

    def behaviour(seen: Tensor, mask: Tensor, seat: Tensor, env: Tensor) -> Tensor:
        movers, logits = np.where(seat != env % 2, rivals[env], -1), torch.zeros(mask.shape)
        for mover in np.unique(movers):
            rows = torch.from_numpy(np.flatnonzero(movers == mover))
            network = policy if mover < 0 else population[mover]
            logits.index_copy_(0, rows, network(seen.index_select(0, rows)))
        return log_softmax(logits, mask).exp()

    games = play(batch, behaviour)
    return games, games.seat == games.env % 2, rivals


def equilibrium(payoffs: np.ndarray) -> np.ndarray:
    """A mixture that loses to no member. One exists, as a symmetric game has the value 0."""
    count = len(payoffs)
    found = linprog(np.zeros(count), -payoffs.T, np.zeros(count), np.ones((1, count)), [1])
    return found.x.clip(0)
