"""One database shared by many threads."""

import logging
import sqlite3
import threading
import time
from collections.abc import Generator
from contextlib import contextmanager, suppress

from ciaogiro._files import StrPath

from ._database import LOCK_SECONDS, DatabaseError, connect, explained, located, prepare_for_play
from ._migration import copies_of, open_to_read, open_to_write

_CHECKPOINT_SECONDS = 0.5
_READER_SECONDS = 0.03  # How long a checkpoint waits for readers. Moves wait with it.

_log = logging.getLogger(__name__)


class Transactions:
    """Statements run inside `reading` or `writing`, from any thread.

    Reads go through a connection of their own, so that they do not wait for a commit.
    A writer keeps moving the write-ahead log into the file, because people copy that file alone.
    """

    def __init__(self, path: StrPath, write: bool, create: bool) -> None:
        self.path, self.file = path, located(path, create)
        self._writer: sqlite3.Connection | None = None
        earlier_copies = copies_of(self.file)
        with explained(path):
            if write:
                self._writer = open_to_write(self.file, path, create)
                try:
                    prepare_for_play(self._writer, self.file)
                except BaseException:
                    self._writer.close()
                    raise
            self._reader = connect(self.file, "ro") if write else open_to_read(self.file, path)
        self.copies_made = [copy for copy in copies_of(self.file) if copy not in earlier_copies]
        self._read_lock, self._write_lock = threading.Lock(), threading.Lock()
        self._own = threading.local()
        self._closing = threading.Event()
        self._checkpoints = threading.Thread(target=self._keep_the_file_current, daemon=True)
        if write:
            self._checkpoints.start()

    def _keep_the_file_current(self) -> None:
        while not self._closing.wait(_CHECKPOINT_SECONDS):
            self._catch_up(_READER_SECONDS)

    def _catch_up(self, seconds: float) -> bool:
        """Whether the file itself now has every commit. A reader of older data prevents that."""
        with suppress(DatabaseError), self.alone():
            [usual] = self.run("PRAGMA busy_timeout").fetchone()
            self.run(f"PRAGMA busy_timeout = {1000 * seconds:.0f}")
            try:
                return self.checkpoint("FULL", seconds)
            finally:
                self.run(f"PRAGMA busy_timeout = {usual}")
        return False

    def checkpoint(self, mode: str, seconds: float = LOCK_SECONDS) -> bool:
        """Inside `alone`. SQLite waits for readers, but not for another program's checkpoint."""
        deadline = time.monotonic() + seconds
        while True:
            busy, pages, _ = self.run(f"PRAGMA wal_checkpoint({mode})").fetchone()
            could_not_begin = busy and pages < 0
            if not could_not_begin or time.monotonic() > deadline:
                return not busy
            time.sleep(0.01)

    def close(self) -> None:
        self._closing.set()
        with self._read_lock:
            self._reader.close()
        if self._writer:
            self._checkpoints.join()
            if not self._catch_up(1):
                _log.warning(
                    "Another program is using %s, so its newest data may be in the file that "
                    "ends in -wal. To copy it, run `ciaogiro study backup`.",
                    self.path,
                )
            with self._write_lock:
                # The last to leave folds the log in, so that the file can be copied by itself.
                with suppress(sqlite3.DatabaseError):
                    self._writer.execute("PRAGMA busy_timeout = 0")
                    self._writer.execute("PRAGMA journal_mode = DELETE")
                self._writer.close()

    def run(self, statement: str, *values: object) -> sqlite3.Cursor:
        return self._own.connection.execute(statement, values)

    def insert(self, table: str, **values: object) -> int:
        columns, marks = ", ".join(values), ", ".join("?" * len(values))
        row = self.run(f"INSERT INTO {table} ({columns}) VALUES ({marks})", *values.values())
        return row.lastrowid or 0

    @contextmanager
    def reading(self) -> Generator[None]:
        """The block sees the database as it was at one moment."""
        if self._is_inside:
            with explained(self.path):
                yield
            return
        with explained(self.path), self._read_lock, self._using(self._reader), self._reader:
            self.run("BEGIN")
            yield

    @contextmanager
    def writing(self) -> Generator[None]:
        """All of the block is on the disk when it ends, or none of it is.

        Inside another such block it is still all or nothing, and is on the disk when that one is.
        """
        writer = self._writer
        assert writer, "the database was opened for reading"
        if self._is_inside:
            self._check_still_open(writer)
            with explained(self.path), self._savepoint(writer):
                yield
            return
        with explained(self.path), self._write_lock, self._using(writer), writer:
            self.run("BEGIN IMMEDIATE")
            yield
            self._check_still_open(writer)

    @contextmanager
    def alone(self) -> Generator[None]:
        """For statements that cannot be part of a transaction."""
        assert self._writer, "the database was opened for reading"
        with explained(self.path), self._write_lock, self._using(self._writer):
            yield

    @property
    def _is_inside(self) -> bool:
        return hasattr(self._own, "connection")

    @contextmanager
    def _using(self, connection: sqlite3.Connection) -> Generator[None]:
        self._own.connection = connection
        try:
            yield
        finally:
            del self._own.connection

    @contextmanager
    def _savepoint(self, writer: sqlite3.Connection) -> Generator[None]:
        self.run("SAVEPOINT block")
        try:
            yield
        except BaseException:
            if writer.in_transaction:  # After some errors SQLite has undone the outer block too.
                self.run("ROLLBACK TO block")
            raise
        finally:
            if writer.in_transaction:
                self.run("RELEASE block")

    def _check_still_open(self, writer: sqlite3.Connection) -> None:
        """A caller may have caught the error of an inner block, and carried on."""
        if not writer.in_transaction:
            raise DatabaseError(f"{self.path}: an error has undone the transaction.")
