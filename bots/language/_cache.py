"""The replies that have been paid for, in an SQLite file."""

import hashlib
import json
import sqlite3
import threading
from collections.abc import Generator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from ciaogiro._errors import InputError


class Reply(NamedTuple):
    """What one call gave.

    Attributes:
        content: A text, or each legal answer's probability.
        cut_off: Why the text is not whole, if it is not. It is then no move.
        mass: For `hf:`, the probability that fell on legal answers.
        served_by: The model that a server said had replied.
        stored_at: When a cache took it, in UTC. Format 1 did not record that.
    """

    content: str | dict[str, float]
    cut_off: str | None = None
    mass: float | None = None
    served_by: str | None = None
    stored_at: str | None = None
    tokens: int = 0


Replies = dict[tuple[int, int], Reply]  # By draw, and by attempt: 1 if it was asked again.

FORMAT = 2
_APPLICATION = int.from_bytes(b"cgLM")
_FORMAT_1 = (
    "CREATE TABLE prompts (id TEXT PRIMARY KEY, model TEXT NOT NULL, prompt TEXT NOT NULL)",
    "CREATE TABLE replies (prompt_id TEXT, draw INTEGER, attempt INTEGER, reply TEXT NOT NULL, "
    "PRIMARY KEY (prompt_id, draw, attempt))",
    f"PRAGMA application_id = {_APPLICATION}",
)
_FORMAT_2 = (
    # Where a prompt has a `preamble_id`, its `prompt` is only what follows the preamble.
    "CREATE TABLE preambles (id TEXT PRIMARY KEY, preamble TEXT NOT NULL)",
    "ALTER TABLE prompts ADD preamble_id TEXT",
    "CREATE TABLE models (model TEXT PRIMARY KEY, served_by TEXT NOT NULL)",
    *(f"ALTER TABLE replies ADD {name}" for name in ("cut_off", "mass", "served_by", "stored_at")),
    # An attempt below 0 is kept but not used. Format 1 stored a server's faults as empty replies,
    # and its `hf:` probabilities were of one spelling.
    """UPDATE replies SET attempt = attempt - 2 WHERE reply = '""' OR reply LIKE '{%' AND """
    """prompt_id IN (SELECT id FROM prompts WHERE model LIKE '["hf:%')""",
    "PRAGMA user_version = 2",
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
        self.migrate()

    def migrate(self) -> None:
        path = self._path
        with self._transaction() as db:
            db.execute("BEGIN IMMEDIATE")
            if not db.execute("SELECT 1 FROM sqlite_master").fetchone():
                for statement in _FORMAT_1:
                    db.execute(statement)
            if db.execute("PRAGMA application_id").fetchone()[0] != _APPLICATION:
                raise InputError(f"{path}: is another database, not a cache of calls")
            if (version := db.execute("PRAGMA user_version").fetchone()[0]) > FORMAT:
                raise InputError(f"{path}: is a cache from a newer release, and needs that release")
            if version < 2:
                for statement in _FORMAT_2:
                    db.execute(statement)
                self._name_functions(db)

    def _name_functions(self, db: sqlite3.Connection) -> None:
        """Format 1 knew a function without a `name` by a hash, whose start now joins its name."""
        query = "SELECT id, model, prompt FROM prompts WHERE json_type(model, '$[1]') = 'text'"
        for key, model, prompt in db.execute(
            f"{query} AND json_array_length(model) = 2"
        ).fetchall():
            name, digest = json.loads(model)
            named = json.dumps([f"{name}-{digest[:8]}"]) if self._path else self._model
            new = _hash(named, prompt)
            db.execute("UPDATE prompts SET id = ?, model = ? WHERE id = ?", (new, named, key))
            db.execute("UPDATE replies SET prompt_id = ? WHERE prompt_id = ?", (new, key))

    def names(self) -> list[str]:
        """Those of the functions that have replies here."""
        query = "SELECT DISTINCT model FROM prompts WHERE json_array_length(model) = 1"
        with self._transaction() as db:
            return [json.loads(model)[0] for (model,) in db.execute(query)]

    def replies(self, prompt: str) -> Replies:
        query = (
            "SELECT draw, attempt, reply, cut_off, mass, served_by, stored_at FROM replies "
            "WHERE prompt_id = ? AND attempt >= 0"
        )
        with self._transaction() as db:
            rows = db.execute(query, [_hash(self._model, prompt)]).fetchall()
        return {row[:2]: Reply(json.loads(row[2]), *row[3:]) for row in rows}

    def add(self, prompt: str, preamble: str, draw: int, attempt: int, reply: Reply) -> Reply:
        """If another process has answered meanwhile, its reply stands, so that both play alike."""
        key, start = _hash(self._model, prompt), _hash(preamble)
        now = f"{datetime.now(UTC):%Y-%m-%d %H:%M}"
        asked = key, self._model, prompt.removeprefix(preamble), start
        told = json.dumps(reply.content), reply.cut_off, reply.mass, reply.served_by, now
        with self._transaction() as db:
            if reply.served_by:
                self._check_server(db, reply.served_by)
            db.execute("INSERT OR IGNORE INTO preambles VALUES (?, ?)", (start, preamble))
            db.execute("INSERT OR IGNORE INTO prompts VALUES (?, ?, ?, ?)", asked)
            insert = "INSERT OR IGNORE INTO replies VALUES (?, ?, ?, ?, ?, ?, ?, ?)"
            is_first = db.execute(insert, (key, draw, attempt, *told)).rowcount
        return reply if is_first else self.replies(prompt)[draw, attempt]

    def _check_server(self, db: sqlite3.Connection, served_by: str) -> None:
        db.execute("INSERT OR IGNORE INTO models VALUES (?, ?)", (self._model, served_by))
        [(before,)] = db.execute("SELECT served_by FROM models WHERE model = ?", [self._model])
        if before != served_by:
            raise InputError(
                f"the server now replies with the model {served_by!r}, and its replies in "
                f"{self._path} came from {before!r}. One score cannot mix the two. Ask for the "
                "earlier model by its full name, or give the new one another file with cache=FILE."
            )

    def count(self, preamble: str) -> int:
        """How many prompts that begin so have a reply."""
        query = (
            "SELECT count(*) FROM prompts WHERE model = ? AND (preamble_id = ? OR instr(prompt, ?) "
            "= 1) AND EXISTS (SELECT 1 FROM replies WHERE prompt_id = id AND attempt >= 0)"
        )
        with self._transaction() as db:
            return db.execute(query, (self._model, _hash(preamble), preamble)).fetchone()[0]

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


def _hash(*texts: str) -> str:
    return hashlib.sha256(json.dumps(texts).encode()).hexdigest()
