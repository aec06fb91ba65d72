"""A multilayer perceptron that needs no torch, and the bot that uses one as its policy."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ciaogiro._errors import InputError
from ciaogiro._threads import in_threads, slices

from ...envs._game import AnyGame
from ...envs._state import Floats
from .._bot import Bot, Masks
from .._probabilities import lower_logits
from ._activations import ACTIVATIONS, activate

MAX_LAYERS = 16
MAX_PARAMETERS = 25_000_000
CHUNK = 1024  # Rows at a time, so that the layers stay in the processor's cache.


@dataclass(frozen=True, eq=False)
class Network:
    """Linear layers with an activation between them. Weights are [outputs, inputs], as in torch.

    With `input_range`, inputs are first clipped to its two rows. That is all that a
    normalisation with clipping needs, once its mean and scale are folded into the first layer.
    """

    weights: list[Floats]
    biases: list[Floats]
    activation: str
    input_range: Floats | None = None

    @property
    def sizes(self) -> list[int]:
        return [self.weights[0].shape[1], *(len(bias) for bias in self.biases)]

    def __call__(self, inputs: Floats) -> Floats:
        kind, size = ACTIVATIONS.index(self.activation), self.weights[0].shape[1]
        if inputs.shape[1:] != (size,):
            raise InputError(f"the network needs inputs [N, {size}], not {list(inputs.shape)}")
        if self.input_range is not None:
            inputs = np.clip(inputs, *self.input_range)
        inputs = np.ascontiguousarray(inputs, np.float32)

        def forward(some: slice) -> Floats:
            x = inputs[some]
            for weight, bias in zip(self.weights[:-1], self.biases, strict=False):
                x = x @ weight.T
                activate(kind, x, bias)
            return x @ self.weights[-1].T + self.biases[-1]

        return np.concatenate([*in_threads(forward, slices(len(inputs), CHUNK))])

    def is_same(self, other: object) -> bool:
        if not isinstance(other, Network) or self.activation != other.activation:
            return False
        ours, theirs = ([*n.weights, *n.biases, n.input_range] for n in (self, other))
        return len(ours) == len(theirs) and all(map(np.array_equal, ours, theirs))  # type: ignore


def perceptron_of(layers: Sequence[Any], activation: str) -> Network:
    """A network from a user's `(weight, bias)` for each layer."""
    try:
        pairs = [(np.array(w, np.float32), np.array(b, np.float32)) for w, b in layers]
    except (TypeError, ValueError, RuntimeError) as error:
        raise InputError(f"each layer must be two arrays, (weight, bias): {error}") from None
    if not 1 <= len(pairs) <= MAX_LAYERS:
        raise InputError(f"a perceptron has from 1 to {MAX_LAYERS} layers, not {len(pairs)}")
    for layer, (weight, bias) in enumerate(pairs):
        inputs = pairs[layer - 1][1].shape if layer else weight.shape[-1:]
        if weight.ndim != 2 or weight.shape != bias.shape + inputs:
            raise InputError(
                f"layer {layer} has a weight of {list(weight.shape)} and a bias of "
                f"{list(bias.shape)}. A weight is [outputs, inputs], so transpose Flax's kernels"
            )
    return Network([weight for weight, _ in pairs], [bias for _, bias in pairs], activation)


class PolicyBot(Bot):
    """A network from the observation to one logit an action."""

    def __init__(
        self, game: AnyGame, name: str, network: Callable[[Floats], Floats], history: int = 0
    ) -> None:
        super().__init__(game, name)
        self.network = network
        self.history, self.thread_safe = history, isinstance(network, Network)

    def _weights(self, observations: Floats, masks: Masks) -> NDArray[Any]:
        return softmax_weights(self.network(observations), masks)


def softmax_weights(logits: Floats, masks: Masks) -> NDArray[Any]:
    if logits.shape != masks.shape:
        raise InputError(
            f"the network gave logits of {list(logits.shape)}, and one for each action makes "
            f"{list(masks.shape)}"
        )
    lowered = np.array(logits, np.float32, order="C")
    lower_logits(lowered, masks)
    return np.exp(lowered, out=lowered)
