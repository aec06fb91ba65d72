"""Running a game's kernels on JAX's arrays.

A kernel that is written for lanes has no branch on the state: it acts `when` a condition holds, and
writes through `put` and its kin. So its Python source can be traced, once those few words have a
meaning for JAX. A state is then a list of scalars, and the rules are constants. What is known
while tracing stays a Python number, so that code which cannot run is never traced.
"""

import ast
import dis
import inspect
from collections.abc import Callable
from functools import cache
from types import FunctionType, ModuleType
from typing import Any, TypeVar

import jax
import jax.numpy as jnp

from ciaogiro._errors import InputError

from ...envs import _kernel
from ...envs._kernel._fields import WORD
from ...envs._state import Rules

Scalar = Any  # A Python number or boolean, or a JAX scalar.
Fields = list[Scalar]
_T = TypeVar("_T")


class Constants:
    """A game's rules. Only an index that depends on the state reads them at run time."""

    def __init__(self, rules: Rules) -> None:
        self._rules = rules

    def __getitem__(self, index: Scalar) -> Scalar:
        if isinstance(index, jax.Array):
            return jnp.take(self._rules, index, mode="clip")
        return self._rules.item(index)


class Observation:
    """What a kernel writes an observation into. As for a block, its zeros and ones are bits."""

    def __init__(self, size: int) -> None:
        self._size, self._words = size, [0] * -(-size // WORD)
        self._counts: dict[int, Scalar] = {}

    def mark(self, at: int, size: int, index: Scalar, when: Scalar) -> None:
        bit = jnp.asarray(when, jnp.int32)
        for word in range(at // WORD, (at + size - 1) // WORD + 1):
            self._words[word] |= bit << index + (at - WORD * word)

    def count(self, at: int, number: Scalar, unit: float) -> None:
        self._counts[at] = number * unit

    def array(self) -> jax.Array:
        words, counts = computed_once((self._words, self._counts))
        entries = jnp.arange(self._size, dtype=jnp.int32)
        word = words[0]
        for number in range(1, len(words)):
            word = jnp.where(entries >= WORD * number, words[number], word)
        array = (word >> entries % WORD & 1).astype(jnp.float32)
        for at, value in counts.items():
            array = jnp.where(entries == at, value, array)
        return array


def computed_once(values: _T) -> _T:
    """The same values, kept out of the loops that use them.

    On the CPU, XLA copies cheap arithmetic into each loop that needs its result, so every row of
    an output would work out the whole move again, unvectorised. It does not copy across a branch.
    """

    def across_a_branch(arrays: Any) -> Any:
        always = jax.lax.optimization_barrier(True)
        return jax.lax.cond(always, lambda: arrays, lambda: jax.tree.map(jnp.zeros_like, arrays))

    leaves, shape = jax.tree.flatten(values)
    traced = {n: leaf for n, leaf in enumerate(leaves) if isinstance(leaf, jax.Array)}
    traced = jax.lax.platform_dependent(traced, cpu=across_a_branch, default=lambda same: same)
    return shape.unflatten(traced.get(n, leaf) for n, leaf in enumerate(leaves))


def where(condition: Scalar, yes: Scalar, no: Scalar) -> Scalar:
    if isinstance(condition, jax.Array):
        return jnp.where(condition, yes, no)
    return yes if condition else no


def _some(condition: Scalar) -> bool:
    return isinstance(condition, jax.Array) or bool(condition)


def _put(state: Fields, field: int, value: Scalar, when: Scalar) -> None:
    state[field] = where(when, value, state[field])


def _entry(state: Fields, field: int, size: int, index: Scalar) -> Scalar:
    found = state[field]
    for each in range(1, size):
        found = where(index == each, state[field + each], found)
    return found


def _put_entry(
    state: Fields, field: int, size: int, index: Scalar, value: Scalar, when: Scalar
) -> None:
    for each in range(size):
        _put(state, field + each, value, when & (index == each))


def _add_entry(
    state: Fields, field: int, size: int, index: Scalar, amount: Scalar, when: Scalar
) -> None:
    for each in range(size):
        _put(state, field + each, state[field + each] + amount, when & (index == each))


_WORDS: dict[Callable[..., Any], Callable[..., Any]] = {
    _kernel.where: where,
    _kernel.some: _some,
    _kernel.put: _put,
    _kernel.entry: _entry,
    _kernel.put_entry: _put_entry,
    _kernel.add_entry: _add_entry,
    _kernel.mark: Observation.mark,
    _kernel.count: Observation.count,
}
_BUILTINS = {
    "min": lambda a, b: where(a < b, a, b),
    "max": lambda a, b: where(a > b, a, b),
}


class _Module:
    def __init__(self, module: ModuleType) -> None:
        self._module = module

    def __getattr__(self, name: str) -> Any:
        return traceable(getattr(self._module, name))


def traceable(value: Any) -> Any:
    """A kernel as a function that JAX can trace, or a module with such. A constant is itself."""
    if isinstance(value, ModuleType):
        return _Module(value)
    source = inspect.unwrap(value)
    return _rebound(source) if isinstance(source, FunctionType) else value


@cache
def _rebound(function: FunctionType) -> Callable[..., Any]:
    """The same code, with its global names bound to what JAX can trace."""
    if function in _WORDS:
        return _WORDS[function]
    if any(
        isinstance(node, ast.While) for node in ast.walk(ast.parse(inspect.getsource(function)))
    ):
        name = f"{function.__module__}.{function.__name__}"
        raise InputError(f"{name} cannot run under JAX: its `while` would be traced for ever")
    code, known = function.__code__, function.__globals__
    used = {step.argval for step in dis.get_instructions(code) if step.opname == "LOAD_GLOBAL"}
    names = {name: traceable(known[name]) for name in used & known.keys()}
    return FunctionType(code, names | _BUILTINS, None, function.__defaults__, function.__closure__)
