"""Using several cores in one process, which pays because kernels and BLAS release the GIL.

Work is cut into the same pieces however many threads there are, so the results are the same.
"""

import os
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")

_MOST_THREADS = 8

# How this thread maps a function over pieces of work. It is None outside `on_all_cores`.
_map: ContextVar[Callable[..., Iterator[Any]] | None] = ContextVar("map", default=None)


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _allowed(blas: ThreadpoolController) -> int:
    return min([cores(), _MOST_THREADS, *(each["num_threads"] for each in blas.info())])


@contextmanager
def on_all_cores() -> Generator[None]:
    """Within it, `in_threads` takes over the cores that BLAS may use, as by `OMP_NUM_THREADS`.

    BLAS is held to one thread, because its rounding depends on how many it has.
    """
    if _map.get():
        yield
        return
    blas = ThreadpoolController().select(user_api="blas")
    threads = _allowed(blas)
    with blas.limit(limits=1):
        pool = ThreadPoolExecutor(threads, "ciaogiro", lambda: _map.set(map))
        token = _map.set(pool.map if threads > 1 else map)
        try:
            yield
        finally:
            _map.reset(token)
            pool.shutdown(cancel_futures=True)


def in_threads(
    function: Callable[[_Item], _Result], items: Iterable[_Item], is_safe: bool = True
) -> Iterator[_Result]:
    """`map`, on several threads within `on_all_cores` if it `is_safe`, and else on this one."""
    items = list(items)
    each = _map.get() if is_safe and len(items) > 1 else None
    return (each or map)(function, items)


def slices(count: int, size: int) -> list[slice]:
    """Pieces of so many items. There is always one, which may be empty."""
    return [slice(first, first + size) for first in range(0, max(count, 1), size)]
