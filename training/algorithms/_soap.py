"""SOAP (Vyas et al., 2024): Adam, run in the eigenbasis of each layer's gradients.

Bluffing frequencies hang on small differences between values, and this fits them several times
more closely than Adam in the same time. Torch does not include it. The arithmetic is NumPy's,
whose calls on matrices this small cost a fraction of torch's.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np
import torch

from ...envs._state import Floats

_SLOW_BETA = 0.99
_STEPS_PER_BASIS = 40


class Soap(torch.optim.Optimizer):
    def __init__(self, parameters: Iterable[Any], lr: float, weight_decay: float = 0) -> None:
        defaults = {"lr": lr, "betas": (0.95, _SLOW_BETA), "weight_decay": weight_decay}
        super().__init__(parameters, defaults)

    @torch.no_grad()
    @np.errstate(all="ignore")  # The run notices a NaN, and says what to do about it.
    def step(self, closure: Any = None) -> None:  # pyright: ignore[reportIncompatibleMethodOverride]
        for group in self.param_groups:
            for parameter in group["params"]:
                if parameter.grad is None:
                    continue
                state = self.state[parameter]
                if not state:
                    state |= blank_moments(parameter)
                elif not parameter.is_cpu:  # Loading puts the moments on the parameter's device.
                    state |= {key: tensor.cpu() for key, tensor in state.items()}
                arrays = {key: tensor.numpy() for key, tensor in state.items()}
                gradient = parameter.grad.numpy(force=True).reshape(arrays["mean"].shape)
                direction = _direction(gradient, arrays, group["betas"][0])
                if group["weight_decay"]:
                    parameter.mul_(1 - group["lr"] * group["weight_decay"])
                change = torch.from_numpy(direction.reshape(parameter.shape))
                parameter.sub_(change.to(parameter.device), alpha=group["lr"])


def blank_moments(parameter: torch.Tensor) -> dict[str, torch.Tensor]:
    rows, columns = torch.atleast_1d(parameter).unsqueeze(-1).flatten(1).shape
    state = {"step": torch.zeros(())}
    state["mean"], state["square"] = torch.zeros(rows, columns), torch.zeros(rows, columns)
    for side, size in (("rows", rows), ("columns", columns)):
        state[side], state[f"{side}_basis"] = torch.zeros(size, size), torch.eye(size)
    return state


def _direction(gradient: Floats, state: dict[str, Floats], beta: float) -> Floats:
    state["step"] += 1
    steps, mean, square = int(state["step"]), state["mean"], state["square"]
    transposed = gradient.T.copy()  # NumPy's routine for a matrix times its own transpose is slow.
    for side, product in (("rows", gradient.dot(transposed)), ("columns", transposed @ gradient)):
        state[side] *= _SLOW_BETA
        state[side] += product
    if steps % _STEPS_PER_BASIS == 1 or steps in (2, 4, 8, 16):
        _renew_basis(state)
    left, right = state["rows_basis"], state["columns_basis"]
    mean += (1 - beta) * (gradient - mean)
    square += (1 - _SLOW_BETA) * (np.square((left.T @ gradient).dot(right)) - square)
    scale = (np.sqrt(square / (1 - _SLOW_BETA**steps)) + 1e-9) * (1 - beta**steps)
    scaled = (left.T @ mean).dot(right) / scale
    return (left @ scaled.clip(-3, 3, out=scaled)).dot(right.T)


def _renew_basis(state: dict[str, Floats]) -> None:
    """Find the eigenvectors again, and carry the squared gradients over to them."""
    square = state["square"]
    for side in ("rows", "columns"):
        covariance = torch.from_numpy(state[side]).double().nan_to_num(0, 0, 0)
        basis = torch.linalg.eigh(covariance).eigenvectors.float().numpy()
        overlap = np.square(basis.T @ state[f"{side}_basis"])
        square[:] = overlap @ square if side == "rows" else square @ overlap.T
        state[f"{side}_basis"][:] = basis
