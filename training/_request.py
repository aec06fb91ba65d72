"""What a user asks to train, and what may change when such a run is resumed."""

import json
import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

from ciaogiro._errors import InputError
from ciaogiro._files import StrPath
from ciaogiro._settings import merged, plain_name

from ._config import (
    BUDGET,
    RunConfig,
    is_file,
    learner_config,
    names_a_learner,
    read_config,
    resolve,
    trainer_type,
    with_overrides,
)
from ._learner import LearnerFunction, learner_type
from ._run_folder import Record, RunFolder
from ._trainer import Trainer
from ._user_parts import imported, name_of, split_objects
from .benchmark._protocol import PROTOCOL

MAY_CHANGE = (*BUDGET, "threads", "device", "address", "workers")
_IN_A_NAME = ("game", "num_players", "algorithm")
_SET_BY_INIT = ("hidden", "activation")


@dataclass(frozen=True)
class Request:
    """A config that has been read, so that another process or machine needs no file for it.

    Attributes:
        source: The config's name or path, for messages.
        objects: The overrides that were Python objects. `overrides` holds their descriptions.
        learner: The function that `values` names as its algorithm, once it is imported.
    """

    source: str
    is_file: bool
    values: dict[str, Any]
    overrides: dict[str, Any]
    objects: dict[str, Any]
    learner: LearnerFunction | None = None

    @classmethod
    def read(cls, config: StrPath | LearnerFunction, overrides: Mapping[str, Any]) -> Self:
        plain, objects = split_objects(merged({}, overrides))
        plain = _with_game_of_task(plain)
        if isinstance(config, str | os.PathLike):
            values = _with_game_of_task(read_config(config))
            return cls(os.fspath(config), is_file(config), values, plain, objects)
        name = name_of("algorithm", config.func if isinstance(config, partial) else config)
        return cls(name, False, learner_config(name), plain, objects, config)

    def changed(self, **overrides: Any) -> Self:
        return replace(self, overrides=self.overrides | overrides)

    def with_learner(self) -> Self:
        """With a user's `module:function` imported."""
        name = self.overrides.get("algorithm", self.values.get("algorithm"))
        if self.learner or not names_a_learner(name):
            return self
        return replace(self, learner=imported("algorithm", str(name)))

    def less_address(self) -> tuple[Self, str | None]:
        """Take out the cluster that is to run whole seeds. An algorithm's own address stays."""
        rest = replace(self, overrides={k: v for k, v in self.overrides.items() if k != "address"})
        address = self.overrides.get("address")
        if address is not None and hasattr(rest.config(), "address"):
            return self, None
        return rest, address

    def trainer_type(self, config: RunConfig) -> type[Trainer[Any]]:
        return self._learner_type() or trainer_type(config.algorithm)

    def _learner_type(self) -> type[Trainer[Any]] | None:
        name = self.overrides.get("algorithm", self.values.get("algorithm"))
        return None if self.learner is None else learner_type(self.learner, str(name))

    def config(self) -> RunConfig:
        values = with_overrides(self.values, self.overrides)
        return resolve(values, self.source, self._learner_type())

    def flags(self) -> dict[str, Any]:
        """The overrides as JSON. A sweep gives NumPy's numbers, and a path is text to a config."""
        given = with_overrides({}, self.overrides)
        return json.loads(json.dumps(given, default=lambda x: getattr(x, "tolist", x.__str__)()))

    def resumed(self, record: Record, folder: RunFolder) -> RunConfig:
        """The saved config. Flags need not be repeated, and what is learned may not change."""

        def refusal(key: str, has: object, wanted: object) -> InputError:
            return InputError(
                f"the run in {folder.path} has {key} = {has!r:.60}, not {wanted!r:.60}. That "
                f"cannot change: resume it with {folder.config(record.config)} as the config, or "
                "give another --out."
            )

        kind, values = self._learner_type(), self.values
        # Checked first, since a learner that was not asked for must not be imported.
        algorithms = record.config.get("algorithm"), self.config().algorithm
        if algorithms[0] != algorithms[1]:
            raise refusal("algorithm", *algorithms)
        damaged = f"{folder.state}: is damaged, or its config is out of date"
        saved = resolve(record.config, damaged, kind).plain()
        if not self.is_file:
            # A shipped config may be tuned from one release to the next. The run keeps its own.
            values = saved | {key: values[key] for key in _IN_A_NAME if key in values}
            values.pop("settings")
        asked = with_overrides(with_overrides(values, record.overrides), self.overrides)
        wanted = resolve(asked, self.source, kind).plain()
        if key := first_difference(saved, wanted, *MAY_CHANGE):
            raise refusal(key, saved.get(key), wanted.get(key))
        changes = {k: v for k, v in with_overrides({}, self.overrides).items() if k in MAY_CHANGE}
        return resolve(with_overrides(saved, changes), folder.path, kind)


def _with_game_of_task(keys: dict[str, Any]) -> dict[str, Any]:
    """To name a benchmark task is to name its game, unless the keys say otherwise."""
    task = PROTOCOL["tasks"].get(plain_name(keys.get("task")))
    if task is None or "settings" in keys:  # A stored run spells out all of its settings.
        return keys
    return {key: task[key] for key in ("game", "num_players", "settings")} | keys


def first_difference(saved: Mapping[str, Any], other: Mapping[str, Any], *free: str) -> str | None:
    keys = (saved.keys() | other.keys()) - {*free, *(_SET_BY_INIT if "init" in saved else ())}
    return next((key for key in sorted(keys) if saved.get(key) != other.get(key)), None)
