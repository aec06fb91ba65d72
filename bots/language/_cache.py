"""The replies that have been paid for, in an SQLite file."""

import hashlib
import json
import sqlite3
import threading
from collections.abc import Generator
from contextlib import contextmanager
from pathlib import Path

from ciaogiro._errors import InputError

Reply = str | dict[str, float]
Replies = dict[tuple[int, int], Reply]  # By draw, and by attempt: 1 if it was asked again.

FORMAT = 1
_APPLICATION = int.from_bytes(b"cgLM")
_SCHEMA = (
    "CREATE TABLE prompts (id TEXT PRIMARY KEY, model TEXT NOT NULL, prompt TEXT NOT NULL)",
    "CREATE TABLE replies (prompt_id TEXT, draw INTEGER, attempt INTEGER, reply TEXT NOT NULL, "
    "PRIMARY KEY (prompt_id, draw, attempt))",
    f"PRAGMA application_id = {_APPLICATION}",
    f"PRAGMA user_version = {FORMAT}",
)


class Cache:
    """One model's part of a file that many models and processes may share. No path means memory.

    `model` holds all that decides a reply, other than the prompt.
    """

    def __init__(self, path: Path | None, model: str) -> None:
        self._path, self._model, self._lock = path, model, threading.Lock()
        if path:
            path.parent.mkdir(parents=True, exist_ok=True)
        with self._explained():
            self.connection = sqlite3.connect(path or ":memory:", 60, check_same_thread=False)
        with self._transaction() as db:
            db.execute("BEGIN IMMEDIATE")
            if not db.execute("SELECT 1 FROM sqlite_master").fetchone():
                for statement in _SCHEMA:
                    db.execute(statement)
            if db.execute("PRAGMA application_id").fetchone()[0] != _APPLICATION:
                raise InputError(f"{path}: is another database, not a cache of calls")
            if db.execute("PRAGMA user_version").fetchone()[0] > FORMAT:
                raise InputError(f"{path}: is a cache from a newer release, and needs that release")

    def replies(self, prompt: str) -> Replies:
        query = "SELECT draw, attempt, reply FROM replies WHERE prompt_id = ?"
        with self._transaction() as db:
            rows = db.execute(query, [self._id(prompt)]).fetchall()
        return {(draw, attempt): json.loads(reply) for draw, attempt, reply in rows}

    def add(self, prompt: str, draw: int, attempt: int, reply: Reply) -> None:
        """If another process has answered meanwhile, its reply stands, so that both play alike."""
        key, row = self._id(prompt), (draw, attempt, json.dumps(reply))
        with self._transaction() as db:
            db.execute("INSERT OR IGNORE INTO prompts VALUES (?, ?, ?)", (key, self._model, prompt))
            db.execute("INSERT OR IGNORE INTO replies VALUES (?, ?, ?, ?)", (key, *row))

    def count(self, preamble: str) -> int:
        """How many prompts that begin so have a reply."""
        query = "SELECT count(*) FROM prompts WHERE model = ? AND instr(prompt, ?) = 1"
        with self._transaction() as db:
            return db.execute(query, (self._model, preamble)).fetchone()[0]

    def _id(self, prompt: str) -> str:
        return hashlib.sha256(json.dumps([self._model, prompt]).encode()).hexdigest()

    @contextmanager
    def _transaction(self) -> Generator[sqlite3.Connection]:
        with self._lock, self._explained(), self.connection:
            yield self.connection

    @contextmanager
    def _explained(self) -> Generator[None]:
        try:
            yield
        except sqlite3.Error as error:
            raise InputError(f"{self._path}: cannot serve as a cache of calls: {error}") from None
