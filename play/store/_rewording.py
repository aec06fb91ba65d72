"""Changing the words of a stored study everywhere that they are kept."""

import json
from collections.abc import Callable, Sequence
from typing import Any

from ._store import Store


def reword(store: Store, old: str, change: Callable[[Any], Any], keys: Sequence[str]) -> None:
    """Apply `change` to a study's name, these keys of its design, and the choices people made.

    Call it inside `writing`. What people typed stays, and so does the consent text that they saw.
    """
    run, name = store.transactions.run, change(old)
    design = json.loads(run("SELECT design FROM studies WHERE name = ?", old).fetchone()[0])
    changed = design | {key: change(design[key]) for key in keys if key in design}
    run(
        "UPDATE studies SET design = ?, may_be_garbled = 0 WHERE name = ?", json.dumps(changed), old
    )
    before, after = (json.dumps(one["settings"], sort_keys=True) for one in (design, changed))
    run("UPDATE opponents SET settings = ? WHERE settings = ?", after, before)
    choices = {one["id"] for one in design.get("questions", []) if one["kind"] == "choice"}
    own = "answers JOIN participants ON participant = id WHERE study = ?"
    for row, question, value in run(
        f"SELECT answers.rowid, question, value FROM {own}", old
    ).fetchall():
        if question in choices:
            chosen = json.dumps(change(json.loads(value)))
            run("UPDATE answers SET value = ? WHERE rowid = ?", chosen, row)
    if name != old:
        run("PRAGMA defer_foreign_keys = ON")
        run("UPDATE studies SET name = ?, former_name = name WHERE name = ?", name, old)
        for table in ("participants", "progress", "consents", "bonus_lists"):
            run(f"UPDATE {table} SET study = ? WHERE study = ?", name, old)
