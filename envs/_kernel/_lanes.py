"""Lanes: many numbers in one LLVM vector, so that one statement of a rule steps many states.

A *block* holds `WIDTH` states field by field. Indexing it gives lanes, which take Python's
operators, and a comparison gives lanes of booleans. The functions here take lanes or plain numbers
alike. Their Python bodies say what they mean for one state, and run under `NUMBA_DISABLE_JIT=1`.
LLVM lowers the vectors to whatever the processor has.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import binding, ir
from numba import types
from numba.core import cgutils, config
from numba.core.codegen import get_host_cpu_features
from numba.extending import (
    intrinsic,
    lower_builtin,
    lower_cast,
    models,
    register_model,
    type_callable,
)


def vector_bits(triple: str, features: str) -> int:
    """The size of a target's vector registers, if they multiply and compare 32-bit integers.

    Every 64-bit Arm has NEON, although macOS reports no features at all.
    """
    sizes = {"+avx512f": 512, "+avx2": 256, "+sse4.1": 128, "+neon": 128}
    least = 128 if triple.startswith(("aarch64", "arm64")) else 0
    return max(sizes.get(feature, least) for feature in features.split(","))


_FEATURES = getattr(config, "CPU_FEATURES", None)
VECTOR_BITS = vector_bits(
    binding.get_process_triple(), get_host_cpu_features() if _FEATURES is None else _FEATURES
)
_HAS_MASKS = VECTOR_BITS == 512  # Registers of one bit for each lane.
WIDTH = 2 * max(VECTOR_BITS, 128) // 32  # Two registers: one is worked on, the other waited for.
Lanes = Any  # A number or a boolean for one state, or one for each state of a block.

_INT = ir.IntType(32)
_ONE = (types.Integer, types.Boolean)


class LanesType(types.Type):
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"lanes({dtype})")

    def unify(self, typingctx: Any, other: Any) -> Any:
        return _common(self, other)


class BlockType(types.Type):
    """The address of a block."""


_BOOLS, _INTS, _WIDE = map(LanesType, (types.boolean, types.int32, types.uint64))
_BLOCK = BlockType("block")


def _vector(kind: LanesType) -> ir.VectorType:
    return ir.VectorType(ir.IntType(64 if kind == _WIDE else 32), WIDTH)


@register_model(LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: LanesType) -> None:
        super().__init__(manager, kind, _vector(kind))


@register_model(BlockType)
class _BlockModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: BlockType) -> None:
        super().__init__(manager, kind, _vector(_INTS).as_pointer())


def _is_bool(kind: Any) -> bool:
    return kind == _BOOLS or isinstance(kind, types.Boolean)


def _common(*kinds: Any) -> LanesType | None:
    """The lanes that hold all of these, if any of them is lanes."""
    if not all(isinstance(kind, (LanesType, *_ONE)) for kind in kinds):
        return None
    if not any(isinstance(kind, LanesType) for kind in kinds):
        return None
    return _BOOLS if all(map(_is_bool, kinds)) else _WIDE if _WIDE in kinds else _INTS


def splat(builder: Any, value: Any, count: int) -> Any:
    blank = ir.Constant(ir.VectorType(value.type, count), None)
    first = builder.insert_element(blank, value, _INT(0))
    return builder.shuffle_vector(first, blank, ir.Constant(ir.VectorType(_INT, count), None))


def _opaque(builder: Any, lanes: Any) -> Any:
    """The same lanes, at the cost of no instruction, with their origin hidden from LLVM."""
    count = WIDTH * lanes.type.element.width // 32
    floats = ir.VectorType(ir.FloatType(), count)
    name, form = f"llvm.arithmetic.fence.v{count}f32", ir.FunctionType(floats, [floats])
    fence = cgutils.get_or_insert_function(builder.module, form, name)
    return builder.bitcast(builder.call(fence, [builder.bitcast(lanes, floats)]), lanes.type)


def _flags(builder: Any, bools: Any) -> Any:
    """Lanes of booleans are all ones or all zeros. This gives LLVM's own, of one bit each."""
    return builder.icmp_signed("<", bools, bools.type(None))


def _cast(context: Any, builder: Any, source: Any, target: Any, value: Any) -> Any:
    if not isinstance(source, LanesType):
        value = context.cast(builder, value, source, target.dtype)
        return splat(builder, builder.sext(value, _INT) if target == _BOOLS else value, WIDTH)
    if source == _BOOLS:
        value = builder.sub(value.type(None), value)
    return (builder.trunc if source == _WIDE else builder.zext)(value, _vector(target))


for _source in (LanesType, *_ONE, types.IntegerLiteral, types.BooleanLiteral):
    lower_cast(_source, LanesType)(_cast)


def _define(function: Any, arity: int, result: Callable[..., Any], emit: Any, *at: Any) -> None:
    """Teach Numba `function` for the argument types `at`. Unlike `overload`, it compiles nothing.

    `result` gives its type from those of the arguments, or None where it does not apply.
    """
    typers = (lambda a: result(a), lambda a, b: result(a, b), lambda a, b, c: result(a, b, c))
    type_callable(function)(lambda context: typers[arity - 1])
    for kinds in at:
        lower_builtin(function, *kinds)(emit)


def _alike(context: Any, builder: Any, kinds: Any, values: Any, common: Any) -> list[Any]:
    return [context.cast(builder, v, kind, common) for v, kind in zip(values, kinds, strict=True)]


def _binary(
    functions: tuple[Any, ...], emit: Any, on_bools: bool = False, result: Any = None
) -> None:
    def operands(*kinds: Any) -> Any:
        common = _common(*kinds)
        return _INTS if common == _BOOLS and not on_bools else common

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        common = operands(*signature.args)
        return emit(builder, *_alike(context, builder, signature.args, values, common))

    at = [(LanesType, kind) for kind in (LanesType, *_ONE)] + [(k, LanesType) for k in _ONE]
    for function in functions:
        _define(function, 2, lambda *k: operands(*k) and (result or operands(*k)), lower, *at)


def _shift(how: str) -> Any:
    """Shifts fill with zeros, and give 0 by a count that is negative or past the width."""

    def emit(builder: Any, bits: Any, count: Any) -> Any:
        width = ir.Constant(count.type, [count.type.element.width] * WIDTH)
        fits = builder.icmp_unsigned("<", count, width)
        return builder.select(fits, getattr(builder, how)(bits, count), bits.type(None))

    return emit


def _comparison(sign: str) -> Any:
    """Without masks, LLVM would pack booleans into bytes and unpack them for each use."""

    def emit(builder: Any, a: Any, b: Any) -> Any:
        bools = builder.sext(builder.icmp_signed(sign, a, b), a.type)
        return bools if _HAS_MASKS else _opaque(builder, bools)

    return emit


def _extreme(sign: str) -> Any:
    return lambda builder, a, b: builder.select(builder.icmp_signed(sign, a, b), a, b)


_binary((operator.add, operator.iadd), ir.IRBuilder.add)
_binary((operator.sub, operator.isub), ir.IRBuilder.sub)
_binary((operator.mul, operator.imul), ir.IRBuilder.mul)
_binary((operator.and_, operator.iand), ir.IRBuilder.and_, on_bools=True)
_binary((operator.or_, operator.ior), ir.IRBuilder.or_, on_bools=True)
_binary((operator.xor, operator.ixor), ir.IRBuilder.xor, on_bools=True)
_binary((operator.lshift,), _shift("shl"))
_binary((operator.rshift,), _shift("lshr"))
for _name, _sign in {"eq": "==", "ne": "!=", "lt": "<", "le": "<=", "gt": ">", "ge": ">="}.items():
    _binary((getattr(operator, _name),), _comparison(_sign), result=_BOOLS)
_binary((min,), _extreme("<"))
_binary((max,), _extreme(">"))


def _invert(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return builder.xor(values[0], ir.Constant(_vector(_BOOLS), [-1] * WIDTH))


_define(operator.invert, 1, lambda a: _BOOLS if a == _BOOLS else None, _invert, [LanesType])


def where(condition: Lanes, yes: Lanes, no: Lanes) -> Lanes:
    """`yes if condition else no`, without a branch."""
    return yes if condition else no


def _where_type(condition: Any, *choices: Any) -> Any:
    return _common(condition, *choices) or (
        types.boolean if all(map(_is_bool, choices)) else types.int64
    )


def _where(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    choices = _alike(context, builder, signature.args[1:], values[1:], signature.return_type)
    is_lanes = signature.args[0] == _BOOLS
    return builder.select(_flags(builder, values[0]) if is_lanes else values[0], *choices)


def some(condition: Lanes) -> bool:
    """Whether it holds in any lane."""
    return bool(condition)


def _some(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    if signature.args[0] != _BOOLS:
        return values[0]
    bits = builder.bitcast(_flags(builder, values[0]), ir.IntType(WIDTH))
    return builder.icmp_unsigned("!=", bits, bits.type(0))


def narrow(number: Lanes) -> Lanes:
    """An unsigned 64-bit number that is known to be small, as an ordinary one."""
    return int(number)


def _narrow(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return context.cast(builder, values[0], signature.args[0], signature.return_type)


_define(where, 3, _where_type, _where, [types.Any] * 3)
_define(some, 1, lambda a: types.boolean if _is_bool(a) else None, _some, [types.Any])
_define(narrow, 1, lambda a: _INTS if a == _WIDE else types.int64, _narrow, [types.Any])


def _store_whole(builder: Any, lanes: Any, target: Any) -> None:
    """LLVM would turn a load, a select and a store into a masked store, which is slow on AMD."""
    builder.store(_opaque(builder, lanes), target, align=4)


def _get_field(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return builder.load(builder.gep(values[0], [values[1]]), align=4)


def _set_field(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    lanes = context.cast(builder, values[2], signature.args[2], _INTS)
    _store_whole(builder, lanes, builder.gep(values[0], [values[1]]))
    return context.get_dummy_value()


def _field_type(result: Any) -> Any:
    return lambda a, b, *_: result if a == _BLOCK and isinstance(b, types.Integer) else None


_define(operator.getitem, 2, _field_type(_INTS), _get_field, [BlockType, types.Integer])
_define(
    operator.setitem, 3, _field_type(types.none), _set_field, [BlockType, types.Integer, types.Any]
)


# Lanes indexed by a number give that lane's.
_define(
    operator.getitem,
    2,
    lambda a, b: types.int32 if a == _INTS and isinstance(b, types.Integer) else None,
    lambda context, builder, signature, values: builder.extract_element(*values),
    [LanesType, types.Integer],
)


def address(context: Any, builder: Any, kind: Any, array: Any) -> Any:
    """Where a contiguous array begins. `bare` may have made it an address already."""
    if isinstance(kind, types.CPointer):
        return array
    return context.make_array(kind)(context, builder, array).data


def _gather(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    start, found = address(context, builder, signature.args[0], values[0]), _vector(_INTS)(None)
    for lane in map(_INT, range(WIDTH)):
        index = builder.zext(builder.extract_element(values[1], lane), ir.IntType(64))
        found = builder.insert_element(found, builder.load(builder.gep(start, [index])), lane)
    return found


# An int32 array indexed by lanes gives an entry for each.
_define(
    operator.getitem,
    2,
    lambda a, b: _INTS if b == _INTS and getattr(a, "dtype", None) == types.int32 else None,
    _gather,
    [types.Array, LanesType],
    [types.CPointer, LanesType],
)


def _as_block(typing: Any, fields: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        start = address(context, builder, fields, values[0])
        return builder.bitcast(start, _vector(_INTS).as_pointer())

    return _BLOCK(fields), emit


def _run(context: Any, builder: Any, kind: Any, array: Any, first: Any) -> Any:
    start = builder.gep(address(context, builder, kind, array), [first])
    return builder.bitcast(
        start, ir.VectorType(ir.IntType(kind.dtype.bitwidth), WIDTH).as_pointer()
    )


def _load(typing: Any, array: Any, first: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_run(context, builder, array, *values), align=1)

    return LanesType(array.dtype)(array, types.intp), emit


def _store(typing: Any, array: Any, first: Any, lanes: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vector = context.cast(
            builder, values[2], lanes, _WIDE if array.dtype.bitwidth > 32 else _INTS
        )
        _store_whole(builder, vector, _run(context, builder, array, *values[:2]))
        return context.get_dummy_value()

    return types.none(array, types.intp, lanes), emit


# `as_block(fields)` takes an int32 array [field, WIDTH]. `load_lanes(array, first)` and
# `store_lanes(array, first, lanes)` move the run of WIDTH entries that begins at `first`.
as_block: Any = intrinsic(_as_block)
load_lanes: Any = intrinsic(_load)
store_lanes: Any = intrinsic(_store)
