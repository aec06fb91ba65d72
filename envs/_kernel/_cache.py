"""A cache of compiled kernels that cannot go stale.

Numba notices a change only in a function's own file, although it compiles callees and constants
from anywhere into the same machine code. So each piece of code is stored under a digest of all
that its kernel reaches: the bytecode, and the value of every global that this names, however it
was imported. One file holds one piece, so processes that compile at once cannot mix them up.
"""

import contextlib
import hashlib
import pickle
import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numba
import numpy as np
from numba.core import caching, config, serialize
from numba.core.runtime.nrt import rtsys

from ciaogiro._files import write_whole
from ciaogiro._progress import tell_of_compiling

_LIBRARIES = {"numba", "numpy", "llvmlite", *sys.stdlib_module_names}


def _code_parts(code: CodeType, names: list[str]) -> Iterator[object]:
    names += code.co_names
    yield code.co_code, code.co_names, code.co_argcount
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _code_parts(constant, names)
        else:
            yield sorted(map(repr, constant)) if isinstance(constant, frozenset) else constant


def _parts(value: Any, names: list[str], seen: set[object]) -> Iterator[object]:
    """What identifies `value` to code that uses `names`, as things whose repr is stable."""
    if isinstance(value, ModuleType | type):
        home = value.__module__ if isinstance(value, type) else value.__name__
        yield value.__name__, getattr(value, "_fields", None)
        if home.partition(".")[0] in _LIBRARIES:
            return
        if (key := (id(value), *names)) not in seen:
            seen.add(key)
            for name in filter(vars(value).__contains__, names):
                yield name
                yield from _parts(vars(value)[name], names, seen)
        return
    yield getattr(value, "targetoptions", None)
    value = getattr(value, "py_func", None) or getattr(value, "_defn", value)  # A kernel's source.
    if isinstance(value, FunctionType):
        yield value.__module__, value.__qualname__  # Loading the code imports that module.
        if value not in seen and value.__module__.partition(".")[0] not in _LIBRARIES:
            seen.add(value)
            used: list[str] = []
            yield from _code_parts(value.__code__, used)
            cells = [cell.cell_contents for cell in value.__closure__ or ()]
            named = [value.__globals__[name] for name in used if name in value.__globals__]
            yield from _parts((*named, *cells, value.__defaults__), used, seen)
    elif isinstance(value, tuple | list):
        yield len(value), getattr(value, "_fields", None)
        for item in value:
            yield from _parts(item, names, seen)
    elif isinstance(value, np.ndarray):
        yield value.dtype, value.shape, hashlib.sha256(value.tobytes()).digest()
    elif isinstance(value, int | float | str | bytes | np.generic | np.dtype | None):
        yield value
    else:
        yield type(value), getattr(value, "__name__", None)


@cache
def _toolchain() -> tuple[object, ...]:
    """What decides the machine code besides the kernels: this folder teaches Numba its lanes."""
    ours = [
        (Path(__file__).parent / f"_{n}.py").read_bytes()
        for n in ("compile", "lanes", "fields", "bundles", "pipeline")
    ]
    options = [str(getattr(config, name, None)) for name in ("BOUNDSCHECK", "OPT")]
    return hashlib.sha256(b"".join(ours)).digest(), numba.__version__, np.__version__, *options


def digest(*values: Any) -> str:
    parts = list(_parts(values, [], set()))
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:20]


class _Files:
    """Stands in for Numba's index and its numbered files."""

    def __init__(self, folder: str, function: FunctionType) -> None:
        self._folder, self._function = Path(folder), function

    def _path(self, key: Any) -> Path:
        function = self._function
        name = digest(function, repr(key), _toolchain(), sys.version)
        return self._folder / f"{function.__name__}-{name}.nbc"

    def load(self, key: Any) -> Any:
        try:
            stored = self._path(key).read_bytes()
        except OSError:
            return None
        is_whole = hashlib.sha256(stored[32:]).digest() == stored[:32]
        return pickle.loads(stored[32:]) if is_whole else None

    def save(self, key: Any, code: Any) -> None:
        pickled = serialize.dumps(code)
        write_whole(self._path(key), hashlib.sha256(pickled).digest() + pickled)

    def flush(self) -> None:
        """A file never goes out of date: other code has another name."""


def _require(owner: object, name: str) -> None:
    if not hasattr(owner, name):
        raise ImportError(
            f"Numba {numba.__version__} lacks the private name {name}, which ciaogiro needs to "
            "cache its kernels. Install the version of Numba that constraints.txt names."
        )


class _Cache(caching.FunctionCache):
    def __init__(self, function: FunctionType) -> None:
        super().__init__(function)
        _require(super(), "_index_key")
        _require(self, "_cache_file")
        self._cache_file = _Files(getattr(config, "CACHE_DIR", "") or self.cache_path, function)

    def _index_key(self, sig: Any, codegen: Any) -> Any:
        return str(sig), codegen.magic_tuple()

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        """Numba's own would first import all that it can compile, SciPy included."""
        rtsys.initialize(target_context)
        if (compiled := self._load_overload(sig, target_context)) is None:
            tell_of_compiling()
        return compiled

    def save_overload(self, sig: Any, data: Any) -> None:
        with contextlib.suppress(OSError):  # On a full disk, the code stays in memory.
            super().save_overload(sig, data)


class _NoCache(caching.NullCache):
    def load_overload(self, sig: Any, target_context: Any) -> None:
        tell_of_compiling(is_kept=False)


def keep_compiled(dispatcher: Any) -> None:
    """Give a kernel the cache, if any folder can be written."""
    try:
        kept = _Cache(dispatcher.py_func)
    except (RuntimeError, OSError):
        kept = _NoCache()
    _require(dispatcher, "_cache")
    dispatcher._cache = kept
