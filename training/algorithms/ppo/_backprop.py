"""Forward and backward passes on NumPy arrays: compiled for a perceptron, torch's for the rest.

Inputs are [env, step, feature]. After `model(inputs, learn=True)`, `model.backward(gradient)`
takes the loss's gradient for those outputs and sets the `grad` of the module's parameters.
"""

from typing import Any, NamedTuple, Protocol

import numpy as np
import torch
from llvmlite.binding import get_host_cpu_features
from numpy.typing import NDArray
from torch import Tensor, nn

from ....bots._agent import arrays_of, map_state
from ....envs._kernel import kernel
from ....envs._state import Floats

_ACTIVATIONS = ("relu", "tanh", "silu")
RELU, TANH, SILU = range(len(_ACTIVATIONS))

RecurrentStates = tuple[NDArray[Any], ...]


class RecurrentInputs(NamedTuple):
    """What a recurrent policy needs, besides observations, to go through some steps."""

    states: RecurrentStates  # Each [env, player, ...], before the first step.
    players: NDArray[np.int64]  # [env, step]: whose state decides.
    fresh: NDArray[np.bool_]  # [env, step]: a series has begun, so all states start again.

    def part(self, envs: slice, steps: slice = slice(None)) -> "RecurrentInputs":
        states = tuple(state[envs] for state in self.states)
        return RecurrentInputs(states, self.players[envs, steps], self.fresh[envs, steps])


class Model(Protocol):
    states: RecurrentStates  # After the latest call. Empty unless the module is recurrent.

    def __call__(
        self, inputs: Floats, recurrent: RecurrentInputs | None = None, learn: bool = False
    ) -> Floats: ...

    def backward(self, gradient: Floats) -> None: ...


def has_bfloat16() -> bool:
    """Whether this processor multiplies bfloat16 itself. Elsewhere it is emulated, slowly."""
    try:  # An older torch cannot say. LLVM can, though not for Arm.
        features = getattr(torch.cpu, "get_capabilities", get_host_cpu_features)()
    except RuntimeError:
        return False
    return any(has for name, has in features.items() if name.endswith("bf16"))


@kernel
def _tanh(x: np.float32) -> np.float32:
    """Lambert's continued fraction, within 1e-4. Unlike the C library's, it vectorises."""
    f = np.float32
    x = x if x < f(4.97) else f(4.97)
    x = x if x > f(-4.97) else f(-4.97)
    square = x * x
    above = f(135135) + square * (f(17325) + square * (f(378) + square))
    return x * above / (f(135135) + square * (f(62370) + square * (f(3150) + square * f(28))))


@kernel
def _activation(kind: int, x: np.float32) -> tuple[np.float32, np.float32]:
    """Its value and its slope."""
    zero, half, one = np.float32(0), np.float32(0.5), np.float32(1)
    if kind == SILU:
        gate = half + half * _tanh(half * x)
        return x * gate, gate + x * gate * (one - gate)
    if kind == TANH:
        value = _tanh(x) + zero * x  # A NaN stays one.
        return value, one - value * value
    return (zero, zero) if x < zero else (x, one)


@kernel
def _activate(kind: int, values: Floats, bias: Floats, slopes: Floats) -> None:
    """Add the bias and apply the activation, in place. `slopes` is filled unless it is empty."""
    for row in range(len(values)):
        if len(slopes):
            for unit in range(len(bias)):
                x = values[row, unit] + bias[unit]
                values[row, unit], slopes[row, unit] = _activation(kind, x)
        else:
            for unit in range(len(bias)):
                values[row, unit] = _activation(kind, values[row, unit] + bias[unit])[0]


@kernel
def _through_activation(gradient: Floats, slopes: Floats, bias_gradient: Floats) -> None:
    for unit in range(len(bias_gradient)):
        bias_gradient[unit] = 0
    for row in range(len(gradient)):
        for unit in range(len(bias_gradient)):
            gradient[row, unit] *= slopes[row, unit]
            bias_gradient[unit] += gradient[row, unit]


class CompiledPerceptron:
    """A float32 perceptron on one core, in place on the module's own weights.

    It spends three quarters of its time multiplying matrices, where torch spends under half.
    What it returns is overwritten by the next call.
    """

    states: RecurrentStates = ()

    def __init__(self, module: nn.Module, activation: str) -> None:
        self._layers = [layer for layer in module.modules() if isinstance(layer, nn.Linear)]
        self._weights = [(a.weight.detach().numpy(), a.bias.detach().numpy()) for a in self._layers]
        self._kind = _ACTIVATIONS.index(activation)
        self._values: list[Floats] = []
        self._slopes: list[Floats] = []

    def __call__(
        self, inputs: Floats, recurrent: RecurrentInputs | None = None, learn: bool = False
    ) -> Floats:
        x = self._inputs = inputs.reshape(-1, inputs.shape[-1])
        rows = len(x)
        if not self._values or len(self._values[0]) < rows:
            self._values = [np.empty((rows, len(bias)), np.float32) for _, bias in self._weights]
            self._slopes = [np.empty_like(values) for values in self._values]
        with np.errstate(all="ignore"):
            for layer, (weight, bias) in enumerate(self._weights):
                x = np.matmul(x, weight.T, out=self._values[layer][:rows])
                if layer == len(self._weights) - 1:
                    x += bias
                else:
                    _activate(self._kind, x, bias, self._slopes[layer][: rows * learn])
        return x.reshape(*inputs.shape[:-1], -1)

    @np.errstate(all="ignore")
    def backward(self, gradient: Floats) -> None:
        rows = len(self._inputs)
        gradient = gradient.reshape(rows, -1)
        bias_gradient = np.ones(rows, np.float32) @ gradient
        for layer in reversed(range(len(self._layers))):
            below = self._values[layer - 1][:rows] if layer else self._inputs
            self._layers[layer].weight.grad = torch.from_numpy(gradient.T @ below)
            self._layers[layer].bias.grad = torch.from_numpy(bias_gradient)
            if layer:
                gradient = np.matmul(gradient, self._weights[layer][0], out=below)
                bias_gradient = np.empty(below.shape[1], np.float32)
                _through_activation(gradient, self._slopes[layer - 1][:rows], bias_gradient)


class TorchModel:
    """Any module, on any device. One with `initial_state` is unrolled through the steps."""

    def __init__(self, module: Any, device: str, bfloat16: bool) -> None:
        self.states: RecurrentStates = ()
        self._module, self._device, self._bfloat16 = module, device, bfloat16

    def __call__(
        self, inputs: Floats, recurrent: RecurrentInputs | None = None, learn: bool = False
    ) -> Floats:
        x = self._tensor(np.ascontiguousarray(inputs))
        self._module.train(learn)
        with torch.set_grad_enabled(learn), torch.autocast("cpu", enabled=self._bfloat16):
            if recurrent is not None and recurrent.states:
                self._outputs = self._unrolled(x, recurrent).float()
            else:
                self._outputs = self._module(x.flatten(0, 1)).float().unflatten(0, x.shape[:2])
        return np.ascontiguousarray(self._outputs.numpy(force=True))

    def backward(self, gradient: Floats) -> None:
        self._module.zero_grad()
        self._outputs.backward(self._tensor(gradient))

    def _unrolled(self, inputs: Tensor, recurrent: RecurrentInputs) -> Tensor:
        form = map_state(self._tensor, self._module.initial_state(1))
        states = [self._tensor(array) for array in recurrent.states]
        envs, logits = torch.arange(len(inputs), device=self._device), []
        for step, seen in enumerate(inputs.unbind(1)):
            if recurrent.fresh[:, step].any():
                fresh = (self._tensor(np.flatnonzero(recurrent.fresh[:, step])),)
                pairs = zip(states, arrays_of(form), strict=True)
                states = [_with_rows(state, fresh, start) for state, start in pairs]
            own = envs, self._tensor(recurrent.players[:, step])
            before = iter([state[own] for state in states])
            answer, after = self._module(seen, map_state(lambda _, b=before: next(b), form))
            pairs = zip(states, arrays_of(after), strict=True)
            states = [_with_rows(state, own, rows) for state, rows in pairs]
            logits.append(answer)
        self.states = tuple(state.numpy(force=True) for state in states)
        return torch.stack(logits, dim=1)

    def _tensor(self, array: Any) -> Tensor:
        return torch.as_tensor(array, device=self._device)


def _with_rows(state: Tensor, index: tuple[Tensor, ...], rows: Any) -> Tensor:
    return state.index_put(index, rows.to(state.dtype))
