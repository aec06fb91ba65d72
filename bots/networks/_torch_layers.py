"""From another library's torch layers to the network of a checkpoint."""

from collections.abc import Sequence

import numpy as np
from torch import nn

from ciaogiro._errors import InputError

from ._perceptron import Network

ACTIVATIONS: dict[str, type[nn.Module]] = {
    "relu": nn.ReLU,
    "tanh": nn.Tanh,
    "silu": nn.SiLU,
    "elu": nn.ELU,
    "leaky_relu": nn.LeakyReLU,
}


def network_of(layers: Sequence[nn.Module]) -> Network:
    """A copy of linear layers that have one kind of activation between them."""
    linears = [layer for layer in layers[::2] if isinstance(layer, nn.Linear)]
    names = {_activation(layer) for layer in layers[1::2]}
    if 2 * len(linears) != len(layers) + 1 or len(names) > 1:
        raise InputError("its layers are not linear ones with one kind of activation between them")
    weights = [linear.weight.float().numpy(force=True).astype(np.float32) for linear in linears]
    biases = [
        np.zeros(linear.out_features, np.float32)
        if linear.bias is None
        else linear.bias.float().numpy(force=True).astype(np.float32)
        for linear in linears
    ]
    if not all(np.isfinite(array).all() for array in (*weights, *biases)):
        raise InputError("its weights hold NaN or infinity")
    return Network(weights, biases, names.pop() if names else "relu")


def first_outputs(layer: nn.Module, count: int) -> nn.Module:
    """A linear layer that gives only its first outputs. Any other layer stays as it is."""
    if type(layer) is not nn.Linear:
        return layer
    cut = nn.utils.skip_init(nn.Linear, layer.in_features, len(layer.weight[:count]))
    cut.weight = nn.Parameter(layer.weight[:count])
    cut.register_parameter("bias", None if layer.bias is None else nn.Parameter(layer.bias[:count]))
    return cut


def _activation(layer: nn.Module) -> str:
    for name, kind in ACTIVATIONS.items():
        knobs = ("alpha", "negative_slope")
        if type(layer) is kind and all(
            getattr(layer, k, 0) == getattr(kind(), k, 0) for k in knobs
        ):
            return name
    known = ", ".join(kind.__name__ for kind in ACTIVATIONS.values())
    raise InputError(f"it has {layer}, and a checkpoint runs only {known}, with default arguments")
