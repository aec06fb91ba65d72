"""A perceptron's activations, compiled. NumPy's take as long as the matrix products."""

from typing import Any

import numpy as np

from ...envs._kernel import bare, kernel
from ...envs._state import Floats

ACTIVATIONS = ("relu", "tanh", "silu", "elu", "leaky_relu")
RELU, TANH, SILU, ELU, LEAKY_RELU = range(len(ACTIVATIONS))


@kernel
def _exp(x: Any) -> Any:
    """To float32's precision. Unlike the C library's, it compiles to vector instructions."""
    f = np.float32
    x = x if x < f(80) else f(80)
    x = x if x > f(-80) else f(-80)
    twos = np.rint(x * f(1 / np.log(2)))
    r = x - twos * f(np.log(2))
    square = r * r
    even = f(1) + square * (f(1 / 2) + square * (f(1 / 24) + square * f(1 / 720)))
    odd = f(1) + square * (f(1 / 6) + square * f(1 / 120))
    return (even + r * odd) * np.int32((np.int32(twos) + 127) << 23).view(np.float32)


@kernel
def activate(kind: int, rows: Floats, bias: Floats) -> None:
    """Add the bias to each row and apply the activation, in place. A NaN stays one."""
    for row in range(len(rows)):
        x = bare(rows[row])
        for i in range(len(bias)):
            x[i] += bare(bias)[i]
        _activate(kind, rows[row])


@kernel
def _activate(kind: int, values: Floats) -> None:
    f, x = np.float32, bare(values)
    if kind == SILU:
        for i in range(len(values)):
            x[i] /= f(1) + _exp(-x[i])
    elif kind == TANH:
        for i in range(len(values)):
            x[i] = f(1) - f(2) / (f(1) + _exp(x[i] + x[i])) if x[i] == x[i] else x[i]
    elif kind == ELU:
        for i in range(len(values)):
            x[i] = _exp(x[i]) - f(1) if x[i] < 0 else x[i]
    else:
        slope = f(0.01) if kind == LEAKY_RELU else f(0)
        for i in range(len(values)):
            x[i] = x[i] * slope if x[i] < 0 else x[i]
