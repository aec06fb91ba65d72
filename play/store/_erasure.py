"""Erasing a participant, so that no byte of their entry is left in or beside the database."""

import json
from contextlib import closing
from pathlib import Path

from ._database import DatabaseError, connect, explained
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
            if db.run("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()["busy"]:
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
    """Their moves at a shared table are part of others' games, and stay without their times."""
    db = store.transactions
    row = db.run(
        "SELECT key, study, recruiting_id FROM participants WHERE id = ?", participant
    ).fetchone()
    if row is None:
        return
    places = store.places(participant)
    if not row["key"].startswith(TERMINAL_KEY):  # Such a key holds the nickname.
        store.retire_key(row["key"], "erased")
    if row["study"] is not None:
        terms = store.terms(row["study"])
        others = [one for one in terms.get("excluded_ids", []) if one != row["recruiting_id"]]
        kept = json.dumps(terms | {"excluded_ids": others})
        db.run("UPDATE studies SET terms = ? WHERE name = ?", kept, row["study"])
    db.insert("erasures", participant=participant, games=len(places))
    db.run("DELETE FROM participants WHERE id = ?", participant)
    for place in places:
        table = place.table.id
        if store.places_at(table):
            seat = "table_id = ? AND seat = ?"
            db.run(f"UPDATE moves SET seconds = NULL WHERE {seat}", table, place.seat)
        else:
            db.run("DELETE FROM tables WHERE id = ?", table)


def _erase_in_copy(copy: Path, participant: int, joined: float) -> None:
    """In a file of format 1 the games and the moves follow their participant."""
    with explained(copy), closing(connect(copy, "rw")) as connection:
        connection.executescript("PRAGMA journal_mode = DELETE; PRAGMA foreign_keys = ON")
        # The time tells them from someone with the same number in a file that had this name.
        same = "id = ? AND joined = ?"
        connection.execute(f"DELETE FROM participants WHERE {same}", (participant, joined))
        connection.execute("VACUUM")
