"""Saying on standard error how long work is going."""

import sys
import time
from collections.abc import Generator
from contextlib import contextmanager
from typing import Protocol

from ciaogiro._text import printable

_SECONDS_BETWEEN_LINES = 10
_owes_notice = False


def tell(text: object) -> None:
    """Progress or a remark, on standard error."""
    print(printable(text), file=sys.stderr, flush=True)


@contextmanager
def telling_of_compiling() -> Generator[None]:
    """Around a command. A user's own program is told nothing."""
    global _owes_notice
    _owes_notice = True
    try:
        yield
    finally:
        _owes_notice = False


def tell_of_compiling(is_kept: bool = True) -> None:
    global _owes_notice
    if _owes_notice:
        _owes_notice = False
        again = "in every run until NUMBA_CACHE_DIR names a folder that can be written"
        tell(f"Compiling, which takes some seconds. This happens {'once' if is_kept else again}.")


class Advance(Protocol):
    def __call__(self, share: float, note: str = "", /) -> None: ...


@contextmanager
def progress(title: str) -> Generator[Advance]:
    """A bar on a terminal, and elsewhere a line now and then."""
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn
    from rich.table import Column

    columns = BarColumn(20), TaskProgressColumn(), TimeElapsedColumn()
    console, last_line = Console(stderr=True), time.monotonic()
    with Progress(
        TextColumn(title),
        *columns,
        TextColumn("{task.description}", markup=False, table_column=Column(no_wrap=False)),
        console=console,
        transient=True,
        refresh_per_second=2,
        redirect_stdout=False,
        disable=not console.is_terminal,
    ) as bar:
        task = bar.add_task("", total=1)

        def advance(share: float, note: str = "", /) -> None:
            nonlocal last_line
            bar.update(task, completed=share, description=note)
            if not console.is_terminal and time.monotonic() > last_line + _SECONDS_BETWEEN_LINES:
                last_line = time.monotonic()
                tell(f"{title}: {share:.0%} {note}".rstrip())

        yield advance
