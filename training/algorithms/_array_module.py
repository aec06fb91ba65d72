"""A torch module that is called on NumPy arrays, for trainers whose losses are compiled.

Inputs are [env, step, feature]. After `module(inputs, learn=True)`, `module.backward(gradient)`
takes the loss's gradient for those outputs, and autograd sets the `grad` of the parameters.
"""

from contextlib import nullcontext
from typing import Any, NamedTuple

import numpy as np
import torch
from llvmlite.binding import get_host_cpu_features
from numpy.typing import NDArray
from torch import Tensor

from ...bots._agent import arrays_of, map_state
from ...envs._state import Floats

RecurrentStates = tuple[NDArray[Any], ...]


class RecurrentInputs(NamedTuple):
    """What a recurrent policy needs, besides observations, to go through some steps."""

    states: RecurrentStates  # Each [env, player, ...], before the first step.
    players: NDArray[np.int64]  # [env, step]: whose state decides.
    fresh: NDArray[np.bool_]  # [env, step]: a series has begun, so all states start again.

    def part(self, envs: slice, steps: slice = slice(None)) -> "RecurrentInputs":
        states = tuple(state[envs] for state in self.states)
        return RecurrentInputs(states, self.players[envs, steps], self.fresh[envs, steps])


def has_bfloat16() -> bool:
    """Whether this processor multiplies bfloat16 itself. Elsewhere it is emulated, slowly."""
    try:  # An older torch cannot say. LLVM can, though not for Arm.
        features = getattr(torch.cpu, "get_capabilities", get_host_cpu_features)()
    except RuntimeError:
        return False
    return any(has for name, has in features.items() if name.endswith("bf16"))


class ArrayModule:
    """Any module, on any device. One with `initial_state` is unrolled through the steps."""

    def __init__(self, module: Any, device: str, bfloat16: bool) -> None:
        self.states: RecurrentStates = ()  # After the latest call, if the module is recurrent.
        self._module, self._device, self._bfloat16 = module.eval(), device, bfloat16
        self._parameters = list(module.parameters())

    def __call__(
        self, inputs: Floats, recurrent: RecurrentInputs | None = None, learn: bool = False
    ) -> Floats:
        if self._module.training != learn:
            self._module.train(learn)
        precision = torch.autocast("cpu") if self._bfloat16 else nullcontext()
        with torch.set_grad_enabled(learn), precision:
            if recurrent is not None and recurrent.states:
                outputs = self._unrolled(self._tensor(np.ascontiguousarray(inputs)), recurrent)
            else:
                rows = np.ascontiguousarray(inputs).reshape(-1, inputs.shape[-1])
                outputs = self._module(self._tensor(rows))
            self._outputs = outputs.float()
        return np.ascontiguousarray(self._outputs.numpy(force=True)).reshape(*inputs.shape[:2], -1)

    def backward(self, gradient: Floats) -> None:
        for parameter in self._parameters:
            parameter.grad = None
        self._outputs.backward(self._tensor(gradient.reshape(self._outputs.shape)))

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
