"""Bundles: two cache lines of floats in an LLVM vector, so that one formula serves many problems.

Each entry is rounded as it would be alone, with no fused or reordered arithmetic. A result
therefore depends neither on its neighbours nor on the processor.
"""

import operator
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import config
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable
from numba.np.arrayobj import populate_array

BUNDLE_BYTES = 128  # Two registers of 512 bits: one is worked on, the other waited for.
Bundle = Any


class _BundleType(types.Type):
    def __init__(self, dtype: Any) -> None:
        self.dtype, self.width = dtype, 8 * BUNDLE_BYTES // dtype.bitwidth
        super().__init__(f"bundle({dtype})")


@register_model(_BundleType)
class _BundleModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _BundleType) -> None:
        entry = manager.lookup(kind.dtype).get_value_type()
        super().__init__(manager, kind, ir.VectorType(entry, kind.width))


def _as_bundle(context: Any, builder: Any, source: Any, target: _BundleType, value: Any) -> Any:
    if source == target:
        return value
    blank, index = context.get_constant_null(target), ir.IntType(32)
    number = context.cast(builder, value, source, target.dtype)
    first = builder.insert_element(blank, number, index(0))
    return builder.shuffle_vector(first, blank, ir.VectorType(index, target.width)(None))


def _result(a: Any, b: Any) -> _BundleType | None:
    return next((kind for kind in (a, b) if isinstance(kind, _BundleType)), None)


def _teach(function: Any, emit: Any) -> None:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        given, kind = zip(signature.args, values, strict=True), signature.return_type
        return emit(builder, *(_as_bundle(context, builder, k, kind, v) for k, v in given))

    type_callable(function)(lambda context: _result)
    for kinds in (
        (_BundleType, _BundleType),
        (_BundleType, types.Number),
        (types.Number, _BundleType),
    ):
        lower_builtin(function, *kinds)(lower)


def larger(a: Bundle, b: Bundle) -> Bundle:
    """`max`, entry by entry."""
    return np.maximum(a, b)


_teach(operator.add, ir.IRBuilder.fadd)
_teach(operator.sub, ir.IRBuilder.fsub)
_teach(operator.mul, ir.IRBuilder.fmul)
_teach(operator.truediv, ir.IRBuilder.fdiv)
_teach(larger, lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b))


def _bundles(typing: Any, floats: Any) -> Any:
    kind = types.Array(_BundleType(floats.dtype), floats.ndim - 1, "C", aligned=False)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        source = context.make_array(floats)(context, builder, values[0])
        view, axes = context.make_array(kind)(context, builder), range(kind.ndim)
        populate_array(
            view,
            data=builder.bitcast(source.data, view.data.type),
            shape=[builder.extract_value(source.shape, axis) for axis in axes],
            strides=[builder.extract_value(source.strides, axis) for axis in axes],
            itemsize=BUNDLE_BYTES,
            meminfo=None,
        )
        return view._getvalue()

    return (kind(floats), emit) if floats.layout == "C" else None


# For kernels: a view of an array whose last axis is BUNDLE_BYTES long, with that axis as bundles.
bundles: Any = np.asarray if getattr(config, "DISABLE_JIT", False) else intrinsic(_bundles)
