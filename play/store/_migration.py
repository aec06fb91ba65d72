"""Bringing a database to the current format, and the copies that are made on the way."""

import filecmp
import glob
import itertools
import re
import shutil
import sqlite3
import tempfile
from collections.abc import Generator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

from ciaogiro._files import StrPath, replace_file

from ._database import DatabaseError, connect, explained, located, make_private
from ._schema import APPLICATION_ID, STEPS

_FIRST_WITH_BONUS_LISTS = 4


def open_to_write(file: Path, shown: StrPath, create: bool) -> sqlite3.Connection:
    """A connection to the file in the current format. Any other file is refused untouched.

    A migration is one transaction, so a program that is killed leaves the old format or the new.
    """
    if not file.exists():
        with suppress(OSError):  # SQLite gives the cause.
            file.touch(0o600)
    connection = connect(file, "rwc")
    try:
        is_new = create and file.stat().st_size == 0
        with connection:
            connection.execute("BEGIN IMMEDIATE")
            if is_new and _pragma(connection, "schema_version") == 0:
                connection.execute(f"PRAGMA application_id = {APPLICATION_ID}")
                _take_steps(connection, 0)
            elif (found := _format(connection, shown)) < len(STEPS):
                _keep_a_copy(file, found)
                _take_steps(connection, found)
        for end in ("", "-wal", "-shm"):
            make_private(file.with_name(file.name + end))
        for copy in copies_of(file):
            make_private(copy)
        return connection
    except BaseException:
        connection.close()
        raise


def open_to_read(file: Path, shown: StrPath) -> sqlite3.Connection:
    """A connection that never writes to the file. What needs writing is done to a private copy."""
    with ExitStack() as cleanup:
        original = cleanup.enter_context(closing(connect(file, "ro")))
        try:
            if _format(original, shown) == len(STEPS):
                cleanup.pop_all()
                return original
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_READONLY_ROLLBACK:
                raise
            # A program was killed while it wrote, and its work has to be undone first.
            folder = cleanup.enter_context(tempfile.TemporaryDirectory())
            for name in (f"{file.name}-journal", file.name):
                shutil.copyfile(file.with_name(name), Path(folder, name))
            original = cleanup.enter_context(closing(connect(Path(folder, file.name), "rw")))
        private = connect(None, "rwc")
        with ExitStack() as on_failure, private:
            on_failure.callback(private.close)
            _copy(original, private)
            private.execute("BEGIN")
            _take_steps(private, _format(private, shown))
            on_failure.pop_all()
        return private


def copies_of(file: Path) -> list[Path]:
    """The copies that migrations have left beside a database."""
    return sorted(file.parent.glob(f"{glob.escape(file.name)}.format-*.bak"))


def back_up(path: StrPath, target: Path) -> None:
    """Write the database as it is at one moment, in its own format, as one file."""
    file = located(path, create=False)
    with explained(path), closing(connect(file, "ro")) as source:
        found = _format(source, path)
    target.parent.mkdir(parents=True, exist_ok=True)
    with explained(f"{path}, or its copy {target}"), _whole_copy(file, target) as partial:
        if found >= _FIRST_WITH_BONUS_LISTS:
            # No new list of bonuses is made from a backup. Serving a study rewrites its terms.
            with closing(connect(partial, "rw")) as copy:
                copy.execute("UPDATE studies SET terms = json_set(terms, '$.is_backup', 1)")
        replace_file(partial, target)


def _pragma(connection: sqlite3.Connection, name: str) -> int:
    return connection.execute(f"PRAGMA {name}").fetchone()[0]


def _format(connection: sqlite3.Connection, shown: StrPath) -> int:
    if _pragma(connection, "application_id") != APPLICATION_ID:
        raise DatabaseError(f"{shown}: is not a ciaogiro database. Name another file with --db.")
    if not 1 <= (found := _pragma(connection, "user_version")) <= len(STEPS):
        raise DatabaseError(
            f"{shown}: has database format {found}, and this ciaogiro reads formats up to "
            f"{len(STEPS)}. A file from a newer release needs that release."
        )
    return found


def _take_steps(connection: sqlite3.Connection, start: int) -> None:
    for step in STEPS[start:]:
        # `executescript` would commit first. A semicolon before END is inside a trigger.
        for statement in re.split(r";(?!\s*END)", step):
            connection.execute(statement)
    connection.execute(f"PRAGMA user_version = {len(STEPS)}")


def _copy(source: sqlite3.Connection, target: sqlite3.Connection) -> None:
    with source:
        # `backup` would wait for ever on a locked file. A read gives up in time.
        source.execute("BEGIN")
        _pragma(source, "schema_version")
        source.backup(target)


@contextmanager
def _whole_copy(file: Path, beside: Path) -> Generator[Path]:
    """A copy under a passing name, which is deleted unless the block renames it."""
    partial = beside.absolute().with_name(f".{beside.name}.partial")
    journal = partial.with_name(f"{partial.name}-journal")
    try:
        for left_by_a_kill in (partial, journal):
            left_by_a_kill.unlink(missing_ok=True)
        partial.touch(0o600)
        with closing(connect(file, "ro")) as source, closing(connect(partial, "rw")) as target:
            _copy(source, target)
            target.execute("PRAGMA journal_mode = DELETE")
        yield partial
    finally:
        partial.unlink(missing_ok=True)


def _keep_a_copy(file: Path, version: int) -> None:
    """The caller holds the write lock, so the copy is of exactly what will be migrated."""
    with _whole_copy(file, file) as partial:
        for suffix in itertools.chain([""], (f"-{n}" for n in itertools.count(2))):
            copy = file.with_name(f"{file.name}.format-{version}{suffix}.bak")
            if not copy.exists() or filecmp.cmp(partial, copy, shallow=False):
                return replace_file(partial, copy)
