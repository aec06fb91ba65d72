"""Finding runs, and putting together those that differ only in their seed."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ciaogiro._errors import InputError
from ciaogiro._text import printable

from ._curves import Log
from ._run_folder import Record, RunFolder

_NOT_LEARNED = ("seed", "save_seconds", "measurements", "address")
_KIND = ("algorithm", "game")


def logs_by_config(paths: Sequence[Path]) -> dict[str, list[Log]]:
    """The logs of these runs, and of the runs inside these folders, under each config's name."""
    groups: dict[str, dict[Path, Record]] = {}
    folders = {folder.resolve(): folder for path in paths for folder in _runs_in(path)}
    for folder in folders.values():
        record = RunFolder(folder).record()
        config = {key: v for key, v in record.config.items() if key not in _NOT_LEARNED}
        config |= config.pop("settings", {})
        groups.setdefault(json.dumps(config, sort_keys=True), {})[folder] = record
    configs = [json.loads(text) for text in groups]
    named: dict[str, list[Log]] = {}
    for config, runs in zip(configs, groups.values(), strict=True):
        first, *others = runs
        name = f"{first} and others" if others else str(first)
        if others and sorted(runs) == _runs_inside(first.parent, "*"):
            name = str(first.parent)
        keys = _differences(config, configs)
        by_seed = {record.config.get("seed"): record.log for record in runs.values()}
        if len(by_seed) < len(runs):  # One seed twice is not two samples.
            named |= {_name(keys, folder): [record.log] for folder, record in runs.items()}
        else:
            named[_name(keys, name)] = list(by_seed.values())
    return named


def _differences(config: Mapping[str, Any], configs: Sequence[Mapping[str, Any]]) -> list[str]:
    """What tells it from other algorithms and games, and from other configs of its own."""
    kin = [other for other in configs if all(other.get(k) == config.get(k) for k in _KIND)]
    return [
        f"{key}={config.get(key, 'default')!s:.60}"
        for key in dict.fromkeys([*_KIND, *(key for other in kin for key in other)])
        if any(other.get(key) != config.get(key) for other in (configs if key in _KIND else kin))
    ]


def _name(differences: Sequence[str], folder: object) -> str:
    return printable(f"{', '.join(differences)} ({folder})" if differences else folder)


def _runs_inside(path: Path, pattern: str) -> list[Path]:
    return sorted(state.parent for state in path.glob(f"{pattern}/state.safetensors"))


def _runs_in(path: Path) -> list[Path]:
    if RunFolder(path).state.exists():
        return [path]
    if inside := _runs_inside(path, "**"):
        return inside
    cause = "holds no run" if path.is_dir() else "is not a folder"
    raise InputError(f"{path} {cause}: give a folder that `ciaogiro train` wrote as --out")
