"""Arithmetic along the short rows of actions, where NumPy spends most of its time between rows."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..envs._kernel import kernel

Masks = NDArray[np.int8]
Probabilities = NDArray[np.float64]


@kernel
def each_allows_an_action(masks: Masks) -> bool:
    for row in range(len(masks)):
        allowed = 0
        for action in range(masks.shape[1]):
            allowed |= masks[row, action]
        if not allowed:
            return False
    return True


@kernel
def lower_logits(logits: NDArray[Any], masks: Masks) -> None:
    """In place: the best legal logit of each row becomes 0, and the illegal ones minus infinity."""
    for row in range(len(logits)):
        best = -np.inf
        for action in range(logits.shape[1]):
            logits[row, action] = logits[row, action] if masks[row, action] else -np.inf
            best = max(best, logits[row, action])
        for action in range(logits.shape[1]):
            logits[row, action] -= best


@kernel
def normalise(weights: Probabilities, masks: Masks) -> float:
    """In place, with 0 where illegal. Returns the first total that is not above 0, or else 1."""
    for row in range(len(weights)):
        total = 0.0
        for action in range(weights.shape[1]):
            weights[row, action] *= masks[row, action]
            total += weights[row, action]
        if not total > 0:
            return total
        for action in range(weights.shape[1]):
            weights[row, action] /= total
    return 1.0


@kernel
def draw(probabilities: Any, size: int, uniform: float) -> int:
    """The index that a uniform number from 0 up to 1 picks. An entry of 0 is never picked."""
    total = cumulative = 0.0
    for index in range(size):
        total += probabilities[index]
    picked = 0
    for index in range(size):
        cumulative += probabilities[index]
        picked += cumulative <= uniform * total
    return picked if picked < size else 0


@kernel
def _draw_each(
    probabilities: Probabilities, uniforms: Probabilities, out: NDArray[np.int64]
) -> None:
    for row in range(len(out)):
        out[row] = draw(probabilities[row], probabilities.shape[1], uniforms[row])


def sample(probabilities: NDArray[Any], rng: np.random.Generator) -> NDArray[np.int64]:
    """One index for each row, in proportion to its entries."""
    picked = np.empty(len(probabilities), np.int64)
    _draw_each(np.ascontiguousarray(probabilities, np.float64), rng.random(len(picked)), picked)
    return picked
