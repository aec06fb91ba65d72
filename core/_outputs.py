"""The check that a file to be written replaces nothing but an earlier one of its own kind."""

import os
import re
from pathlib import Path
from typing import NamedTuple

from ._errors import InputError

_DATABASE_FILES = ("", "-wal", "-shm", "-journal")
_HEAD_BYTES = 4096


class Output(NamedTuple):
    option: str  # What the user gave the path as, such as "--csv".
    path: Path
    begins: str  # A regular expression for how every file of this kind begins.


def check_outputs(*outputs: Output, db: Path | None = None) -> None:
    """Refuse, before any work, to write over the database, another output or an unrelated file."""
    taken = {f"{os.path.realpath(db)}{end}": "--db" for end in _DATABASE_FILES if db}
    for option, path, _ in outputs:
        if (other := taken.setdefault(os.path.realpath(path), option)) != option:
            raise InputError(f"{option} {path} would write over the file of {other}. Name another.")
        if path.exists() and not path.is_file():
            raise InputError(f"{option} {path} is a folder or a device. Name a file.")
    for option, path, begins in outputs:
        if path.exists():
            with path.open("rb") as file:
                head = file.read(_HEAD_BYTES).decode("utf-8-sig", "replace")
            if head and not re.match(begins, head):
                kind = "a database" if head.startswith("SQLite") else "a file of another kind"
                raise InputError(
                    f"{option} {path} would write over {kind}. Name another, or move that one away."
                )
