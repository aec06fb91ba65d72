"""Solutions that take long to find, kept in the user's cache folder."""

import hashlib
import io
import json
import warnings
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock, Timeout
from numpy.typing import NDArray
from platformdirs import user_cache_path

from ciaogiro._files import write_whole
from ciaogiro._progress import tell

from ..envs._game import AnyGame

Arrays = dict[str, NDArray[Any]]


def cache_path(game: AnyGame, version: int) -> Path:
    key = hashlib.sha256(json.dumps(game.plain_settings(), sort_keys=True).encode()).hexdigest()
    name = f"{game.full_name}_{game.num_players}p_{key[:16]}_{version}.npz"
    return user_cache_path("ciaogiro", appauthor=False) / name


def kept(path: Path, work_out: Callable[[], Arrays], is_right: Callable[[Arrays], bool]) -> Arrays:
    """The arrays in `path`. If it is missing, damaged or not right, they are worked out and saved.

    Of several processes that want the same file, one works and the others wait for it.
    """
    if (arrays := _read(path, is_right)) is not None:
        return arrays
    with ExitStack() as held:
        with suppress(OSError):  # Then the file cannot be written either, which is said below.
            lock = FileLock(path.with_suffix(".lock"))
            try:
                held.enter_context(lock.acquire(blocking=False))
            except Timeout:
                tell(f"Waiting for another process, which is working out {path}")
                held.enter_context(lock.acquire())
        if (arrays := _read(path, is_right)) is not None:
            return arrays
        with suppress(OSError):
            path.unlink()
            tell(f"{path} is damaged or out of date, so it is worked out again.")
        arrays, packed = work_out(), io.BytesIO()
        np.savez(packed, **arrays)  # pyright: ignore[reportArgumentType]
        try:
            write_whole(path, packed.getvalue())
        except OSError as error:
            warnings.warn(f"the solution could not be kept for next time: {error}", stacklevel=2)
    return arrays


def _read(path: Path, is_right: Callable[[Arrays], bool]) -> Arrays | None:
    # The archive has a checksum of each array. Damage elsewhere raises errors of many kinds.
    with suppress(Exception), open(path, "rb") as file, np.load(file) as archive:
        arrays = dict(archive)
        if is_right(arrays):
            return arrays
    return None
