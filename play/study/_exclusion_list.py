"""A study's `exclude.ids` as its file has them now, which may be after the server last read it."""

import os
from pathlib import Path

from ...envs._game import Json
from ..store._store import Store
from ._file import StudySettings


def whereabouts(store: Store, path: Path | None) -> Json:
    """The terms by which a study's file is found again, also if it moves with the database."""
    if path is None:
        return {}
    database = store.transactions.file
    near = os.path.relpath(path, database.parent) if path.anchor == database.anchor else path.name
    return {"path": str(path), "path_from_database": Path(near).as_posix()}


def use_files_lists(store: Store) -> None:
    """Read each study with its file's list. Call it inside `reading`.

    A file that the user has named comes first. Where none is found, the stored list stands.
    """
    folder = store.transactions.file.parent
    for name in store.studies():
        terms = store.terms(name)
        if "file" in terms or "path" not in terms:
            continue
        near = folder / terms["path_from_database"]
        for path in filter(os.path.isfile, [near, terms["path"], folder / near.name]):
            if (settings := StudySettings.read(path)).name == name:
                store.read_with(name, excluded_ids=settings.exclude.ids, file=str(path))
                break
