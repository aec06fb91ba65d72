"""The compiled forward pass of a small perceptron.

It takes a few rows through all the layers while they are in the processor's first cache. NumPy
spends as long on the activations alone, and a row's result here does not depend on the others.
"""

from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import NDArray

from ...envs._kernel import bare, kernel
from ...envs._kernel._lanes import WIDTH, splat
from ...envs._state import Floats

ACTIVATIONS = ("relu", "tanh", "silu", "elu", "leaky_relu")
RELU, TANH, SILU, ELU, LEAKY_RELU = range(len(ACTIVATIONS))
MOST_WEIGHTS = 200_000  # Beyond the second cache, a BLAS library multiplies faster.

_ROWS, _UNITS = 6, WIDTH  # A tile of sums, in twelve registers.
_TILES = 4  # Taken through the layers together.


class Packed(NamedTuple):
    """For each layer and each run of `_UNITS` outputs: their biases, and then their weights."""

    numbers: Floats
    sizes: NDArray[np.int64]


def pack(weights: list[Floats], biases: list[Floats]) -> Packed:
    runs = []
    for weight, bias in zip(weights, biases, strict=True):
        rows = np.pad(np.column_stack([bias, weight]), [(0, -len(bias) % _UNITS), (0, 0)])
        runs.append(rows.reshape(-1, _UNITS, rows.shape[1]).transpose(0, 2, 1).ravel())
    sizes = [weights[0].shape[1], *map(len, biases)]
    return Packed(np.concatenate(runs, dtype=np.float32), np.array(sizes))


def _tile(typing: Any, rows: Any, stride: Any, inputs: Any, run: Any, sums: Any, pitch: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        stride, inputs, pitch = values[1], values[2], values[5]
        rows, run, sums = (
            context.make_array(signature.args[n])(context, builder, values[n]).data
            for n in (0, 3, 4)
        )
        vector, at = ir.VectorType(ir.FloatType(), _UNITS), stride.type
        form, name = ir.FunctionType(vector, [vector] * 3), f"llvm.fmuladd.v{_UNITS}f32"
        multiply_add = cgutils.get_or_insert_function(builder.module, form, name)
        run = builder.bitcast(run, vector.as_pointer())
        totals = [
            cgutils.alloca_once_value(builder, builder.load(run, align=4)) for _ in range(_ROWS)
        ]
        with cgutils.for_range(builder, inputs) as loop:
            weights = builder.load(builder.gep(run, [builder.add(loop.index, at(1))]), align=4)
            for row, total in enumerate(totals):
                entry = builder.gep(rows, [builder.add(builder.mul(stride, at(row)), loop.index)])
                x = splat(builder, builder.load(entry), _UNITS)
                builder.store(builder.call(multiply_add, [x, weights, builder.load(total)]), total)
        for row, total in enumerate(totals):
            target = builder.bitcast(builder.gep(sums, [builder.mul(pitch, at(row))]), run.type)
            builder.store(builder.load(total), target, align=4)
        return context.get_dummy_value()

    return types.none(rows, types.intp, types.intp, run, sums, types.intp), emit


# `_write_tile(rows, stride, inputs, run, sums, pitch)`: the rows are `stride` apart, and the sums
# go `pitch` apart.
_write_tile: Any = intrinsic(_tile)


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
def activate(kind: int, values: Floats) -> None:
    """In place, on a flat array. A NaN stays one."""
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


def forward(packed: Packed, kind: int, inputs: Floats) -> Floats:
    """The outputs for contiguous rows of the right size."""
    outputs = np.empty((len(inputs), packed.sizes[-1]), np.float32)
    room = np.zeros((2, _ROWS * _TILES * (packed.sizes.max() + _UNITS)), np.float32)
    _forward(*packed, kind, inputs.reshape(-1), room, outputs)
    return outputs


@kernel
def _forward(
    numbers: Floats,
    sizes: NDArray[np.int64],
    kind: int,
    inputs: Floats,
    room: Floats,
    outputs: Floats,
) -> None:
    below, above, chunk = room[0], room[1], _ROWS * _TILES
    for first in range(0, len(outputs), chunk):
        count, stride, at = min(chunk, len(outputs) - first), sizes[0], 0
        given, to = bare(inputs[first * stride :]), bare(below)
        for i in range(count * stride):
            to[i] = given[i]
        for layer in range(1, len(sizes)):
            pitch = -(-sizes[layer] // _UNITS) * _UNITS
            for unit in range(0, pitch, _UNITS):
                for row in range(0, count, _ROWS):
                    rows, sums = below[row * stride :], above[row * pitch + unit :]
                    _write_tile(rows, stride, sizes[layer - 1], numbers[at:], sums, pitch)
                at += (sizes[layer - 1] + 1) * _UNITS
            if layer < len(sizes) - 1:
                activate(kind, above[: count * pitch])
            below, above, stride = above, below, pitch
        for row in range(count):
            for unit in range(sizes[-1]):
                outputs[first + row, unit] = below[row * stride + unit]
