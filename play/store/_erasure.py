"""Erasing a participant, so that no byte of their entry is left in or beside the database."""

import json
import sqlite3
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from ._database import DatabaseError, connect, explained
from ._ids import folded_id
from ._migration import copies_of
from ._records import TERMINAL_KEY
from ._store import Store


def forget(store: Store, participant: int) -> int | None:
    """Says how many games went, or None if there is no such participant.

    If it fails, the error says so, and a second call takes up the work.
    """
    db = store.transactions
    with db.reading():
        found = db.run("SELECT joined FROM participants WHERE id = ?", participant).fetchone()
    try:
        if found:
            for copy in copies_of(db.file):
                _erase_in_copy(copy, participant, found["joined"])
        with db.writing():
            _delete(store, participant)
            begun = db.run("SELECT * FROM erasures WHERE participant = ?", participant).fetchone()
        if begun is None:
            return None
        with db.alone():
            db.run("VACUUM")  # Rows that SQLite has moved leave traces that deleting misses.
            # The old pages stay on the disk for as long as a reader may want them.
            if not db.checkpoint("TRUNCATE"):
                raise DatabaseError(f"{db.path}: is being read by another program.")
    except DatabaseError as error:
        raise DatabaseError(
            f"participant {participant} is NOT erased yet, and their data is still on the disk. "
            f"{error} Run the same command again to finish."
        ) from None
    with db.writing():
        db.run("DELETE FROM erasures WHERE participant = ?", participant)
    return begun["games"]


def _delete(store: Store, participant: int) -> None:
    db = store.transactions
    if row := db.run("SELECT key FROM participants WHERE id = ?", participant).fetchone():
        if not row["key"].startswith(TERMINAL_KEY):  # Such a key holds the nickname.
            store.retire_key(row["key"], "erased")
        db.insert("erasures", participant=participant, games=len(store.places(participant)))
        _delete_rows(db.run, participant)


def _delete_rows(run: Callable[..., sqlite3.Cursor], participant: int) -> None:
    """Their moves at a shared table are part of others' games, and stay without their times."""
    own = "participants JOIN studies ON study = name WHERE id = ?"
    for study, text, listed in run(f"SELECT name, terms, recruiting_id FROM {own}", participant):
        terms = json.loads(text)
        others = run("SELECT recruiting_id FROM participants WHERE study = ?", study)
        staying = {one for [one] in others} - {listed}
        terms["excluded_ids"] = [
            one
            for one in terms.get("excluded_ids", [])
            if one in staying or folded_id(one) != folded_id(listed)
        ]
        run("UPDATE studies SET terms = ? WHERE name = ?", json.dumps(terms), study)
    places = run("SELECT table_id, seat FROM games WHERE participant = ?", participant).fetchall()
    run("DELETE FROM participants WHERE id = ?", participant)
    for table, seat in places:
        run("UPDATE moves SET seconds = NULL WHERE table_id = ? AND seat = ?", table, seat)
        is_empty = "NOT EXISTS (SELECT * FROM games WHERE table_id = tables.id)"
        run(f"DELETE FROM tables WHERE id = ? AND {is_empty}", table)


def _erase_in_copy(copy: Path, participant: int, joined: float) -> None:
    with explained(copy), closing(connect(copy, "rw")) as connection:

        def run(statement: str, *values: object) -> sqlite3.Cursor:
            return connection.execute(statement, values)

        connection.executescript("PRAGMA journal_mode = DELETE; PRAGMA foreign_keys = ON; BEGIN")
        # The time tells them from someone with the same number in a file that had this name.
        same = "FROM participants WHERE id = ? AND joined = ?"
        if run("PRAGMA user_version").fetchone()[0] == 1:  # Games and moves follow by themselves.
            run(f"DELETE {same}", participant, joined)
        elif run(f"SELECT * {same}", participant, joined).fetchall():
            _delete_rows(run, participant)
        connection.commit()
        run("VACUUM")
