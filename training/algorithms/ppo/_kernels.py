"""The arithmetic of PPO between the networks: drawing actions, returns, and the loss's gradient.

Arrays are [env, step, ...]. The last step of a rollout has no action: it only gives the value
that returns start from. A relative seat is counted from the mover, who is 0.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ....bots._bot import Masks
from ....envs._kernel import routine
from ....envs._state import Floats

_LOWEST_LOGIT = -60.0  # Below the highest. Far lower would be slow, through denormal numbers.
_TYPICAL_ADVANTAGE = 0.2  # Fixed, so that a coefficient means the same all through a run.


class Rollout(NamedTuple):
    inputs: Floats  # The mover's observation, then what only the critic sees.
    masks: Masks
    seats: NDArray[np.int64]
    actions: NDArray[np.int64]
    probs: Floats  # Of the action taken, under the policy that played.
    weights: Floats  # That over its real probability, which includes exploration.
    beliefs: Floats  # The product of the weights of the round of moves before.
    rewards: Floats  # For each seat.
    ended: NDArray[np.bool_]
    luck: Floats  # The dice that followed the action, less their odds.


class Coefficients(NamedTuple):
    clip: float
    entropy: float
    magnet: float
    barrier: float


@routine
def softmax(logits: Floats, masks: Masks) -> tuple[Floats, Floats]:
    """Probabilities and their logarithms, both 0 for illegal actions."""
    probs, log_probs = np.zeros(logits.shape, np.float32), np.zeros(logits.shape, np.float32)
    envs, steps, actions = logits.shape
    for i in range(envs):
        for t in range(steps):
            highest, total = np.float32(-np.inf), np.float32(0)
            for a in range(actions):
                if masks[i, t, a]:
                    highest = max(highest, logits[i, t, a])
            for a in range(actions):
                if masks[i, t, a]:
                    shifted = logits[i, t, a] - highest
                    log_probs[i, t, a] = _LOWEST_LOGIT if shifted < _LOWEST_LOGIT else shifted
                    probs[i, t, a] = np.exp(log_probs[i, t, a])
                    total += probs[i, t, a]
            log_total = np.log(total)
            for a in range(actions):
                if masks[i, t, a]:
                    probs[i, t, a] /= total
                    log_probs[i, t, a] -= log_total
    return probs, log_probs


@routine
def choose(seen: Rollout, t: int, probs: Floats, explore: float, draws: Floats) -> None:
    """Write each environment's action at step t, with its probability and its weight.

    Some moves are random, to reach the states that an attacker would steer to. The weight takes
    that out of what is learned.
    """
    for i in range(len(probs)):
        floor, cumulative = explore / seen.masks[i, t].sum(), 0.0
        for a in range(probs.shape[1]):
            if seen.masks[i, t, a]:
                real = (1 - explore) * probs[i, a] + floor
                seen.actions[i, t], seen.probs[i, t] = a, probs[i, a]
                seen.weights[i, t] = probs[i, a] / real
                cumulative += real
                if cumulative > draws[i]:
                    break


@routine
def td_errors(seen: Rollout, probs: Floats, critic: Floats, gae_lambda: float) -> Floats:
    """[env, step, relative seat]: what each move brought beyond what the critic expected of it.

    This is generalised advantage estimation on action values, so the luck of later moves drops
    out. The critic gives [relative seat, action] values and then, for each of them, what every
    face of the coming dice adds. The dice's luck has a mean of 0, so taking it out adds no bias. A
    race that is called off pays 0 by the rules, so it ends like any other game.
    """
    (envs, steps, actions), players, faces = probs.shape, seen.rewards.shape[2], seen.luck.shape[2]
    errors, returns = np.zeros((envs, steps, players), np.float32), np.zeros(players)
    for i in range(envs):
        for t in range(steps - 1, -1, -1):
            for relative in range(players):
                seat, value = seen.seats[i, t] + relative, 0.0
                if seat >= players:
                    seat -= players
                for a in range(actions):
                    value += probs[i, t, a] * critic[i, t, relative * actions + a]
                if t < steps - 1:
                    taken = relative * actions + seen.actions[i, t]
                    expected, first = critic[i, t, taken], players * actions + taken * faces
                    for face in range(faces):
                        expected += critic[i, t, first + face] * seen.luck[i, t, face]
                    later = 0.0 if seen.ended[i, t] else returns[seat]
                    errors[i, t, relative] = seen.rewards[i, t, seat] + later - expected
                    value += gae_lambda * seen.weights[i, t] * errors[i, t, relative]
                returns[seat] = value
    return errors


@routine
def critic_gradient(seen: Rollout, errors: Floats, gradient: Floats) -> None:
    """Write the gradient of the errors' mean square, with the returns held fixed."""
    (envs, steps, players), actions, faces = errors.shape, seen.masks.shape[2], seen.luck.shape[2]
    gradient.fill(0)
    scale = -2 / (envs * (steps - 1) * players)
    for i in range(envs):
        for t in range(steps - 1):
            for relative in range(players):
                taken = relative * actions + seen.actions[i, t]
                gradient[i, t, taken] = slope = scale * errors[i, t, relative]
                first = players * actions + taken * faces
                for face in range(faces):
                    gradient[i, t, first + face] = slope * seen.luck[i, t, face]


@routine
def policy_gradient(
    seen: Rollout,
    probs: Floats,
    log_probs: Floats,
    critic: Floats,
    errors: Floats,
    magnet: Floats,
    given: Coefficients,
) -> tuple[Floats, float, float]:
    """The loss's gradient for the logits, the entropy, and the divergence from what played.

    The policy gains the critic's values of all actions, PPO's clipped objective on the error of
    the action taken, its entropy, and a log barrier. It pays for its KL divergence from the
    `magnet`, whose logits are given for the first few environments only.
    """
    envs, steps, actions = probs.shape
    gradient, values = np.zeros(probs.shape, np.float32), np.zeros(actions)
    share, entropy, divergence = 1 / (envs * (steps - 1)), 0.0, 0.0
    for i in range(envs):
        pull = given.magnet * envs / len(magnet) if i < len(magnet) else 0.0
        for t in range(steps - 1):
            belief, mean, legal = seen.beliefs[i, t] / _TYPICAL_ADVANTAGE, 0.0, 0
            for a in range(actions):
                values[a] = belief * critic[i, t, a] - given.entropy * log_probs[i, t, a]
                if pull:
                    values[a] -= pull * (log_probs[i, t, a] - magnet[i, t, a])
                if seen.masks[i, t, a]:
                    mean += probs[i, t, a] * values[a]
                    entropy -= probs[i, t, a] * log_probs[i, t, a]
                    legal += 1
            taken = seen.actions[i, t]
            ratio = probs[i, t, taken] / seen.probs[i, t]
            divergence += ratio - 1 - np.log(ratio)
            advantage = belief * seen.weights[i, t] * errors[i, t, 0]
            is_clipped = ratio > 1 + given.clip if advantage > 0 else ratio < 1 - given.clip
            surrogate = 0.0 if is_clipped else ratio * advantage
            for a in range(actions):
                if seen.masks[i, t, a]:
                    p = probs[i, t, a]
                    gain = p * (values[a] - mean) + surrogate * ((a == taken) - p)
                    gradient[i, t, a] = -share * (gain + given.barrier * (1 - legal * p))
    return gradient, share * entropy, share * divergence
