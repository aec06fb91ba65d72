"""What may change when a run is resumed."""

from collections.abc import Mapping
from typing import Any

from ciaogiro._errors import InputError
from ciaogiro._files import StrPath

from ._config import BUDGET, RunConfig, is_file, resolve, with_overrides
from ._run_folder import Record, RunFolder

_MAY_CHANGE = (*BUDGET, "threads", "device", "address", "workers")
_IN_A_NAME = ("game", "num_players", "algorithm")
_SET_BY_INIT = ("hidden", "activation")


def resumed(
    record: Record,
    values: Mapping[str, Any],
    overrides: Mapping[str, Any],
    source: StrPath,
    folder: RunFolder,
) -> RunConfig:
    """The saved config. Flags need not be repeated, and what is learned may not change."""
    stored = resolve(record.config, f"{folder.state}: is damaged, or its config is out of date")
    saved = stored.plain()
    if not is_file(source) and values["algorithm"] == saved["algorithm"]:
        # A shipped config may be tuned from one release to the next. The run keeps its own.
        values = saved | {key: values[key] for key in _IN_A_NAME if key in values}
        values.pop("settings")
    asked = with_overrides(with_overrides(values, record.overrides), overrides)
    wanted = resolve(asked, source).plain()
    free = {*_MAY_CHANGE, *(_SET_BY_INIT if "init" in saved else ())}
    for key in sorted((saved.keys() | wanted.keys()) - free):
        if saved.get(key) != wanted.get(key):
            raise InputError(
                f"the run in {folder.path} has {key} = {saved.get(key)!r:.60}, not "
                f"{wanted.get(key)!r:.60}. That cannot change: resume it with "
                f"{folder.config(record.config)} as the config, or give another --out."
            )
    changes = {k: value for k, value in with_overrides({}, overrides).items() if k in _MAY_CHANGE}
    return resolve(with_overrides(saved, changes), folder.path)
