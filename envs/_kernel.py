"""Compiling kernels with Numba, behind a cache that cannot go stale.

Numba notices a change only in a function's own file, although it compiles callees and constants
from other files into the same machine code. So each kernel is cached under a name that holds a
digest of its file and of every file of ours that this imports, however indirectly.
"""

import hashlib
import os
import re
import sys
from collections.abc import Callable
from functools import cache
from importlib.util import resolve_name
from pathlib import Path
from types import FunctionType, ModuleType, SimpleNamespace
from typing import Any, TypeVar, cast

import numba

_F = TypeVar("_F", bound=Callable[..., Any])
_IMPORT = re.compile(r"^from ([\w.]+) import (\([^)]*\)|.*)", re.MULTILINE)


@cache
def _digest(module_name: str) -> str:
    module = sys.modules.get(module_name)
    try:
        source = Path(getattr(module, "__file__", None) or "").read_text(encoding="utf-8")
    except OSError:
        return os.urandom(8).hex()
    ours = {module_name.partition(".")[0], __name__.partition(".")[0]}
    parts = [source, os.environ.get("NUMBA_BOUNDSCHECK", "")]
    for origin, names in _IMPORT.findall(source):
        origin = resolve_name(origin, getattr(module, "__package__", None))
        if origin.partition(".")[0] in ours:
            submodules = [f"{origin}.{name}" for name in re.findall(r"(?<!as )\b\w+", names)]
            imported = {name if name in sys.modules else origin for name in submodules}
            parts += [_digest(name) for name in sorted(imported)]
    return hashlib.sha256("".join(parts).encode()).hexdigest()[:12]


def _compile(function: _F, **options: bool) -> _F:
    function.__qualname__ += "_" + _digest(function.__module__)
    settings = {"nogil": True, "error_model": "numpy", **options}
    try:
        return cast(_F, numba.njit(cache=True, **settings)(function))
    except RuntimeError:  # No folder is writable, as on a read-only install.
        return cast(_F, numba.njit(**settings)(function))


def kernel(function: _F) -> _F:
    """Compile a function that allocates nothing, to be inlined into the kernels that call it.

    Without Numba's runtime, taking a row of an array costs no atomic reference count.
    """
    return _compile(function, _nrt=False, forceinline=True)


def routine(function: _F) -> _F:
    """Compile a function that may allocate arrays."""
    return _compile(function, _nrt=True)


def specialise(template: ModuleType, game: ModuleType) -> Any:
    """Compile the functions of `template` with its global `game` bound to one game's kernels.

    Passing kernels as arguments or closing over them would defeat both inlining and the cache.
    """
    namespace = {**vars(template), "game": game}
    compiled = {}
    for name, function in vars(template).items():
        if isinstance(function, FunctionType) and function.__module__ == template.__name__:
            bound = FunctionType(function.__code__, namespace, name)
            bound.__qualname__ = f"{name}_{_digest(game.__name__)}"
            namespace[name] = compiled[name] = kernel(bound)
    return SimpleNamespace(**compiled)
