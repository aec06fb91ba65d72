"""Finding runs, and putting together those that differ only in their seed."""

import json
from collections.abc import Sequence
from pathlib import Path

from ciaogiro._errors import InputError
from ciaogiro._text import printable

from ._curves import Log
from ._run_folder import Record, RunFolder

_NOT_LEARNED = ("seed", "save_seconds", "measurements", "address")


def logs_by_config(paths: Sequence[Path]) -> dict[str, list[Log]]:
    """The logs of these runs, and of the runs just inside these folders, under each one's name."""
    groups: dict[str, dict[Path, Record]] = {}
    folders = {folder.resolve(): folder for path in paths for folder in _runs_in(path)}
    for folder in folders.values():
        saved = RunFolder(folder).load()
        assert saved is not None
        config = {key: v for key, v in saved[0].config.items() if key not in _NOT_LEARNED}
        groups.setdefault(json.dumps(config, sort_keys=True), {})[folder] = saved[0]
    named: dict[str, list[Log]] = {}
    for runs in groups.values():
        first, *others = runs
        name = f"{first} and others" if others else str(first)
        if others and sorted(runs) == _runs_inside(first.parent):
            name = str(first.parent)
        by_seed = {record.config.get("seed"): record.log for record in runs.values()}
        if len(by_seed) < len(runs):  # One seed twice is not two samples.
            named |= {printable(folder): [record.log] for folder, record in runs.items()}
        else:
            named[printable(name)] = list(by_seed.values())
    return named


def _runs_inside(path: Path) -> list[Path]:
    return sorted(state.parent for state in path.glob("*/state.safetensors"))


def _runs_in(path: Path) -> list[Path]:
    if RunFolder(path).state.exists():
        return [path]
    if inside := _runs_inside(path):
        return inside
    cause = "holds no run" if path.is_dir() else "is not a folder"
    raise InputError(f"{path} {cause}: give a folder that `ciaogiro train` wrote as --out")
