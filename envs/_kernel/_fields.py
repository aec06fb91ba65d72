"""Reading and writing one state or a block of them, by the same call.

A block has no branches, so a rule takes a condition `when` and changes only the states where it
holds. Each function is written for one state, and `_for_blocks` registers its version for a block.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic, overload

from ._lanes import WIDTH, BlockType, Lanes, address, splat, where
from ._pipeline import Pipeline

WORD = 32  # Entries of an observation that one field of a sheet holds, as bits.


def _for_blocks(function: Callable[..., Any], rows: Any = None) -> Callable[[Any], Any]:
    """Compile `function` for one state, and the decorated one if the first argument is a block.

    `rows` is the version for a block's rows of observations.
    """

    def register(twin: Any) -> Any:
        def choose(first: Any, *rest: Any) -> Any:
            if isinstance(first, types.BaseTuple):
                return rows
            return twin if isinstance(first, BlockType) else function

        options: Any = {"_nrt": False, "forceinline": True, "pipeline_class": Pipeline}
        options["no_cfunc_wrapper"] = True
        overload(function, jit_options=options, strict=False)(choose)
        return twin

    return register


def put(state: Any, field: int, value: Lanes, when: Lanes) -> None:
    if when:
        state[field] = value


@_for_blocks(put)
def _put(state: Any, field: int, value: Lanes, when: Lanes) -> None:
    state[field] = where(when, value, state[field])


def entry(state: Any, field: int, size: int, index: Lanes) -> Lanes:
    """One of the `size` fields that begin at `field`, such as a seat's."""
    return state[field + index]


@_for_blocks(entry)
def _entry(state: Any, field: int, size: int, index: Lanes) -> Lanes:
    found = state[field]
    for each in range(1, size):
        found = where(index == each, state[field + each], found)
    return found


def put_entry(state: Any, field: int, size: int, index: Lanes, value: Lanes, when: Lanes) -> None:
    if when:
        state[field + index] = value


@_for_blocks(put_entry)
def _put_entry(state: Any, field: int, size: int, index: Lanes, value: Lanes, when: Lanes) -> None:
    for each in range(size):
        state[field + each] = where(when & (index == each), value, state[field + each])


def add_entry(state: Any, field: int, size: int, index: Lanes, amount: Lanes, when: Lanes) -> None:
    if when:
        state[field + index] += amount


@_for_blocks(add_entry)
def _add_entry(state: Any, field: int, size: int, index: Lanes, amount: Lanes, when: Lanes) -> None:
    for each in range(size):
        state[field + each] += where(when & (index == each), amount, 0)


# One state's observation is written over a row of zeros. A block's goes on a *sheet*, a block whose
# field 2n has the bits of word n, and whose field 2n + 1 has the count of entry n. With 128-bit
# vectors, spreading those bits is slow, so it goes straight into *rows* of zeros, given as a tuple:
# the rows, their length, and whether they hold bytes.


def mark(out: Any, at: int, size: int, index: Lanes, when: Lanes) -> None:
    """Set one entry of the run of `size` entries that begins at `at`. Mark a run only once."""
    target = at + where(when, index, 0)  # Random play would mispredict a branch.
    before = out[target]
    out[target] = np.float32(1) if when else before


def _mark_rows(out: Any, at: int, size: int, index: Lanes, when: Lanes) -> None:
    rows, length, _ = out
    target, value = where(when, index, 0), where(when, 1, 0 * index)
    for lane in range(WIDTH):
        rows[lane * length + at + target[lane]] = value[lane]


@_for_blocks(mark, _mark_rows)
def _mark(out: Any, at: int, size: int, index: Lanes, when: Lanes) -> None:
    for word in range(at // WORD, (at + size - 1) // WORD + 1):
        out[2 * word] |= where(when, 1, 0) << (index + (at - WORD * word))


def count(out: Any, at: int, number: Lanes, unit: float) -> None:
    """Set an entry that counts something. Its slice must declare the same `unit`."""
    out[at] = number * unit


def _count_rows(out: Any, at: int, number: Lanes, unit: float) -> None:
    rows, length, in_bytes = out
    for lane in range(WIDTH):
        rows[lane * length + at] = number[lane] * (1.0 if in_bytes else unit)


@_for_blocks(count, _count_rows)
def _count(out: Any, at: int, number: Lanes, unit: float) -> None:
    out[2 * at + 1] = number


def _entries(builder: Any, bits: Any, first: Any, size: int, dtype: Any) -> Any:
    """`size` of the bits from the `first` on, each as a 0 or a 1 of `dtype`."""
    if dtype.bitwidth > 8:
        powers = ir.Constant(ir.VectorType(bits.type, size), [1 << bit for bit in range(size)])
        powers = builder.shl(powers, splat(builder, first, size))
        picked = builder.and_(splat(builder, bits, size), powers)
        floats = ir.VectorType(ir.FloatType(), size)
        are_set = builder.icmp_unsigned("==", picked, powers)
        return builder.select(are_set, floats([1.0] * size), floats(None))
    bits = builder.lshr(bits, first)
    if size < 8:  # One multiplication moves bit n to byte n, where short vectors would be slow.
        moved = builder.mul(builder.and_(bits, bits.type(15)), bits.type(0x00204081))
        return builder.trunc(builder.and_(moved, bits.type(0x01010101)), ir.IntType(8 * size))
    flags = builder.trunc(bits, ir.IntType(size))
    flags = builder.bitcast(flags, ir.VectorType(ir.IntType(1), size))
    return builder.zext(flags, ir.VectorType(ir.IntType(8), size))


def _spread(typing: Any, row: Any, at: Any, word: Any, entries: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        start, bits, left = address(context, builder, row, values[0]), values[2], values[3]

        def write(size: int, done: Any) -> None:
            run = _entries(builder, bits, builder.trunc(done, bits.type), size, row.dtype)
            target = builder.gep(start, [builder.add(values[1], done)])
            builder.store(run, builder.bitcast(target, run.type.as_pointer()), align=1)

        with builder.if_else(builder.icmp_signed(">=", left, left.type(WORD))) as (whole, part):
            with whole:
                write(WORD, left.type(0))
            with part:
                for size in (16, 8, 4, 2, 1):
                    piece = builder.and_(left, left.type(size))
                    with builder.if_then(builder.icmp_unsigned("!=", piece, left.type(0))):
                        write(size, builder.and_(left, left.type(WORD - 2 * size)))
        return context.get_dummy_value()

    return types.none(row, types.intp, types.int32, types.intp), emit


# `spread(row, at, word, entries)` writes the bits of `word` as zeros and ones from `row[at]` on:
# WORD of them, or `entries` if that is fewer. The row holds float32 or bytes.
spread: Any = intrinsic(_spread)


def _spread_masks(typing: Any, masks: Any, allowed: Any, actions: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        byte, bits = ir.IntType(8), [*range(actions.literal_value)] * WIDTH
        octets = builder.bitcast(values[1], ir.VectorType(byte, 4 * WIDTH))
        sources = [4 * (n * WIDTH // len(bits)) + bit // 8 for n, bit in enumerate(bits)]
        order = ir.VectorType(ir.IntType(32), len(bits))(sources)
        octets = builder.shuffle_vector(octets, octets, order)
        powers = octets.type([1 << bit % 8 for bit in bits])
        are_set = builder.icmp_unsigned("==", builder.and_(octets, powers), powers)
        target = address(context, builder, masks, values[0])
        target = builder.bitcast(target, octets.type.as_pointer())
        builder.store(builder.zext(are_set, octets.type), target, align=1)
        return context.get_dummy_value()

    return types.none(masks, allowed, actions), emit


# `spread_masks(masks, allowed, actions)` writes a block's masks, each of a constant number of bits.
spread_masks: Any = intrinsic(prefer_literal=True)(_spread_masks)
