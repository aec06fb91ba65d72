"""Compiling kernels with Numba."""

from collections.abc import Callable
from types import FunctionType, ModuleType, SimpleNamespace
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import cgutils, config, imputils, types
from numba.extending import intrinsic

from ._cache import digest, keep_compiled
from ._lanes import VECTOR_BITS, WIDTH
from ._pipeline import Kernel, Pipeline

_F = TypeVar("_F", bound=Callable[..., Any])
COMPILING = not getattr(config, "DISABLE_JIT", False)


def _compile(function: _F, **options: bool) -> _F:
    if not COMPILING:
        return cast(_F, np.errstate(over="ignore")(function))  # The dice's arithmetic wraps round.
    settings = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True, **options}
    if getattr(config, "BOUNDSCHECK", False):
        settings["_nrt"] = True  # `bare` then gives arrays, and only the runtime can return one.
    dispatcher = Kernel(function, {}, {"nopython": True, **settings}, Pipeline)
    keep_compiled(dispatcher)
    return cast(_F, dispatcher)


def kernel(function: _F) -> _F:
    """Compile a function that allocates nothing, to be inlined into the kernels that call it.

    Without Numba's runtime, taking a row of an array costs no atomic reference count.
    """
    return _compile(function, _nrt=False, forceinline=True)


def routine(function: _F) -> _F:
    """Compile a function that may allocate arrays."""
    return _compile(function, _nrt=True)


def _bare(context: Any, array: Any) -> Any:
    def address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return context.make_array(array)(context, builder, arguments[0]).data

    def itself(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return imputils.impl_ret_borrowed(context, builder, array, arguments[0])

    if getattr(config, "BOUNDSCHECK", False):
        return array(array), itself
    return (types.CPointer(array.dtype)(array), address) if array.layout == "C" else None


def _clear(context: Any, array: Any, count: Any) -> Any:
    def memset(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        start = context.make_array(array)(context, builder, arguments[0]).data
        width = context.get_abi_sizeof(context.get_data_type(array.dtype))
        cgutils.memset(builder, start, builder.mul(arguments[1], cgutils.intp_t(width)), 0)

    return (types.none(array, types.intp), memset) if array.layout == "C" else None


# For kernels. `bare(row)` is indexed as the row is, without Numba's test for a negative index.
# `clear(array, count)` zeroes its first entries, with a few vector stores if `count` is a constant.
bare: Any = intrinsic(_bare) if COMPILING else np.asarray
clear: Any = (
    intrinsic(_clear) if COMPILING else lambda array, count: array.reshape(-1)[:count].fill(0)
)


def lanes_for(kernels: ModuleType) -> int:
    """How many states a batch steps at once with these kernels.

    Without vector registers, lanes are slower than one at a time. Nor do they check bounds.
    """
    is_fast = COMPILING and VECTOR_BITS > 0 and not getattr(config, "BOUNDSCHECK", False)
    return WIDTH if is_fast and getattr(kernels, "IN_LANES", False) else 1


def apart(function: _F) -> _F:
    """Mark a function of a template whose code for a block is too large to inline."""
    cast(Any, function).apart = True
    return function


def specialise(*templates: ModuleType, **bound: Any) -> Any:
    """Compile the functions of `templates` with some of their globals bound, such as `game`.

    Passing kernels as arguments or closing over them would defeat both inlining and the cache.
    """
    namespace = {name: value for each in templates for name, value in vars(each).items()}
    ours = {template.__name__ for template in templates}
    variant = digest([getattr(value, "__name__", value) for value in bound.values()])
    compiled = {}
    for name, function in namespace.items():
        if isinstance(function, FunctionType) and function.__module__ in ours:
            twin = FunctionType(function.__code__, namespace, name)
            twin.__qualname__ = f"{name}_{variant}"  # Two variants must not share a symbol.
            inline = not (hasattr(function, "apart") and bound.get("IN_BLOCKS"))
            compiled[name] = _compile(twin, _nrt=False, forceinline=inline)
    namespace |= compiled | bound
    return SimpleNamespace(**compiled)


def skip_dispatch(loops: Any, name: str) -> None:
    """Have a loop that always gets the same types called without a look at them each time."""
    dispatcher = getattr(loops, name)

    def first_call(*arguments: Any) -> Any:
        setattr(loops, name, dispatcher.compile(tuple(map(numba.typeof, arguments))))
        return getattr(loops, name)(*arguments)

    if COMPILING:
        setattr(loops, name, first_call)
