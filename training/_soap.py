"""SOAP (Vyas et al., 2024): Adam, run in the eigenbasis of each layer's gradients.

Bluffing frequencies hang on small differences between values, and this fits them several times
more closely than Adam in the same time. Torch does not include it.
"""

from collections.abc import Iterable
from typing import Any

import torch

_SLOW_BETA = 0.99
_STEPS_PER_BASIS = 40


class Soap(torch.optim.Optimizer):
    def __init__(self, parameters: Iterable[Any], lr: float) -> None:
        super().__init__(parameters, {"lr": lr, "betas": (0.95, _SLOW_BETA)})

    @torch.no_grad()
    def step(self, closure: Any = None) -> None:  # pyright: ignore[reportIncompatibleMethodOverride]
        for group in self.param_groups:
            for parameter in group["params"]:
                gradient = parameter.grad.view(len(parameter), -1)
                direction = _direction(gradient, self.state[parameter], group["betas"][0])
                parameter.sub_(direction.view_as(parameter), alpha=group["lr"])


def _direction(gradient: torch.Tensor, state: dict[str, torch.Tensor], beta: float) -> torch.Tensor:
    if not state:
        state["step"] = torch.zeros(())
        state["mean"], state["square"] = torch.zeros_like(gradient), torch.zeros_like(gradient)
        for side, size in zip(("rows", "columns"), gradient.shape, strict=True):
            state[side] = gradient.new_zeros(size, size)
    steps = int(state["step"].add_(1))
    state["rows"].addmm_(gradient, gradient.T, beta=_SLOW_BETA)
    state["columns"].addmm_(gradient.T, gradient, beta=_SLOW_BETA)
    if steps % _STEPS_PER_BASIS == 1 or steps in (2, 4, 8, 16):
        _renew_basis(state)
    left, right = state["rows_basis"], state["columns_basis"]
    state["mean"].lerp_(gradient, 1 - beta)
    state["square"].lerp_((left.T @ gradient @ right).square_(), 1 - _SLOW_BETA)
    scale = (state["square"] / (1 - _SLOW_BETA**steps)).sqrt_().add_(1e-9)
    scaled = (left.T @ state["mean"] @ right).div_(scale.mul_(1 - beta**steps))
    return left @ scaled.clamp_(-3, 3) @ right.T


def _renew_basis(state: dict[str, torch.Tensor]) -> None:
    """Find the eigenvectors again, and carry the squared gradients over to them."""
    for side in ("rows", "columns"):
        covariance = state[side].double().nan_to_num(0, 0, 0)
        basis = torch.linalg.eigh(covariance).eigenvectors.float().contiguous()
        overlap = (basis.T @ state.get(f"{side}_basis", basis)).square_()
        square = state["square"]
        state["square"] = overlap @ square if side == "rows" else square @ overlap.T
        state[f"{side}_basis"] = basis
