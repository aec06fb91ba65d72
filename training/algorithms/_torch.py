"""The torch side of networks: building them, and turning them and their optimisers into arrays."""

from collections.abc import Generator, Sequence
from contextlib import contextmanager
from itertools import chain, pairwise

import torch
from threadpoolctl import threadpool_limits
from torch import nn

from ciaogiro._errors import InputError

from ...bots.networks._perceptron import MAX_PARAMETERS, Network
from ...bots.networks._torch_layers import ACTIVATIONS
from ...envs._batch_states import MAX_BATCH_BYTES
from .._config import RunConfig
from .._trainer import Arrays, prefixed, under
from ._soap import blank_moments

_HAS_ONEDNN = torch.backends.mkldnn.is_available()


@contextmanager
def seeded_torch(config: RunConfig) -> Generator[None]:
    """Apply the config's seed and threads, check its device, and put everything back after."""
    try:
        torch.zeros(1, device=config.device).item()
    except (RuntimeError, AssertionError, ImportError) as error:
        cause = str(error).splitlines()[0][:120]
        raise InputError(f"device: {config.device!r} cannot be used here ({cause})") from None
    threads = torch.get_num_threads()
    # NumPy's idle threads would spin on the cores that torch is trying to use.
    with torch.random.fork_rng(devices=[]), threadpool_limits(1, "blas"):
        torch.manual_seed(config.seed)
        torch.set_num_threads(config.threads)
        try:
            yield
        finally:
            torch.set_num_threads(threads)


def check_rollout(floats: int) -> None:
    if 8 * floats > MAX_BATCH_BYTES:
        raise InputError(f"num_envs times rollout needs over {MAX_BATCH_BYTES // 2**30} GiB")


def check_size(sizes: Sequence[int]) -> None:
    count = sum((inputs + 1) * outputs for inputs, outputs in pairwise(sizes))
    if count > MAX_PARAMETERS:
        raise InputError(f"hidden: {count:,} parameters are over the limit of {MAX_PARAMETERS:,}")


class _Linear(nn.Linear):
    """Multiplies large batches with oneDNN, which is much faster than torch's default on AMD.

    Torch reaches oneDNN without copying only through a convolution, of 16 images or more. Each row
    becomes a pixel, and the layer a kernel of 1 by 1. oneDNN compiles code for each new shape, so
    batches of odd sizes go the usual way.
    """

    def forward(self, input: torch.Tensor) -> torch.Tensor:
        is_large = input.ndim == 2 and input.shape[0] >= 1024 and input.shape[0] % 128 == 0
        if _HAS_ONEDNN and is_large and input.is_cpu and not torch.is_autocast_enabled("cpu"):
            images = input.reshape(16, 1, -1, self.in_features).permute(0, 3, 1, 2)
            outputs = nn.functional.conv2d(images, self.weight[..., None, None], self.bias)
            return outputs.permute(0, 2, 3, 1).flatten(0, 2)
        return nn.functional.linear(input, self.weight, self.bias)


def perceptron(sizes: Sequence[int], activation: str) -> nn.Sequential:
    """A network whose outputs start near zero."""
    check_size(sizes)
    linears = [_Linear(inputs, outputs) for inputs, outputs in pairwise(sizes)]
    for linear in linears:
        nn.init.orthogonal_(linear.weight, 0.01 if linear is linears[-1] else 2**0.5)
        nn.init.zeros_(linear.bias)
    layers = [layer for linear in linears for layer in (linear, ACTIVATIONS[activation]())]
    return nn.Sequential(*layers[:-1])


def to_network(module: nn.Module, activation: str) -> Network:
    """A NumPy copy of the linear layers of `module`, in order."""
    linears = [layer for layer in module.modules() if isinstance(layer, nn.Linear)]
    return Network(
        [linear.weight.numpy(force=True).copy() for linear in linears],
        [linear.bias.numpy(force=True).copy() for linear in linears],
        activation,
    )


@torch.no_grad()
def load_network(module: nn.Module, network: Network) -> None:
    """Undo `to_network`."""
    arrays = chain.from_iterable(zip(network.weights, network.biases, strict=True))
    for parameter, array in zip(module.parameters(), arrays, strict=True):
        parameter.copy_(torch.tensor(array))


def set_learning_rate(optimiser: torch.optim.Optimizer, rate: float) -> None:
    for group in optimiser.param_groups:
        group["lr"] = rate


def torch_state(module: nn.Module, optimiser: torch.optim.Optimizer) -> Arrays:
    """The weights and the optimiser's moments."""
    parts = {"weights": module.state_dict()}
    parts |= {f"optimiser.{n}": moments for n, moments in optimiser.state_dict()["state"].items()}
    state: Arrays = {}
    for prefix, tensors in parts.items():
        state |= prefixed(prefix, {key: t.numpy(force=True).copy() for key, t in tensors.items()})
    return state


def restore_torch(module: nn.Module, optimiser: torch.optim.Optimizer, state: Arrays) -> None:
    module.load_state_dict({key: torch.tensor(a) for key, a in under("weights", state).items()})
    moments: dict[int, dict[str, torch.Tensor]] = {}
    for key, array in under("optimiser", state).items():
        parameter, _, name = key.partition(".")
        moments.setdefault(int(parameter), {})[name] = torch.tensor(array)
    parameters = [parameter for group in optimiser.param_groups for parameter in group["params"]]
    for number, saved in moments.items():
        shapes = {name: tuple(tensor.shape) for name, tensor in saved.items()}
        if not 0 <= number < len(parameters) or shapes not in _moment_shapes(parameters[number]):
            raise ValueError("its optimiser's arrays do not fit the weights")
    optimiser.load_state_dict(optimiser.state_dict() | {"state": moments})


def _moment_shapes(parameter: torch.Tensor) -> list[dict[str, tuple[int, ...]]]:
    """What Adam and SOAP keep. Torch's fused Adam would run off the end of anything else."""
    whole = tuple(parameter.shape)
    soap = {name: tuple(tensor.shape) for name, tensor in blank_moments(parameter).items()}
    return [{"step": (), "exp_avg": whole, "exp_avg_sq": whole}, soap]
