"""From what a user enters to the config of each row: the task, tuned keys and ablations."""

import itertools
import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from ciaogiro._errors import InputError, unknown
from ciaogiro._files import StrPath
from ciaogiro._settings import merged, plain_name

from ...bots._loading import bot_name
from ...envs._game import AnyGame
from ...envs._registry import configure, game_type
from .._config import ALGORITHMS, BUDGET, is_file, names_a_learner, with_overrides
from .._learner import LearnerFunction
from .._request import Request
from .._user_parts import split_objects
from ._protocol import CROWD, PROTOCOL, measure_of, tuned_keys

Algorithm = StrPath | LearnerFunction
Keys = dict[str, Any]

_OF_THE_GAME = ("game", "num_players", "settings")
_OF_THE_PROTOCOL = (*BUDGET, "seed", "measurements", "task", "algorithm")


def by_name(algorithms: Any) -> dict[str, Algorithm]:
    if isinstance(algorithms, Mapping):
        return {str(label): algorithm for label, algorithm in algorithms.items()}
    named: dict[str, Algorithm] = {}
    for algorithm in algorithms if isinstance(algorithms, list | tuple) else [algorithms]:
        if not isinstance(algorithm, str | os.PathLike):
            label = getattr(getattr(algorithm, "func", algorithm), "__name__", "learner")
        elif (path := results_file(algorithm)) is not None:
            label = path.resolve().parent.name if path.stem == "results" else path.stem
        else:
            label = Path(algorithm).stem if is_file(algorithm) else str(algorithm)
        if named.setdefault(label, algorithm) != algorithm:
            raise InputError(f"two algorithms are called {label}: rename one")
    return named


def results_file(algorithm: Algorithm) -> Path | None:
    """The file of results that it names, if it does, itself or by its folder."""
    if not isinstance(algorithm, str | os.PathLike) or _is_built_in(algorithm):
        return None
    path = Path(os.path.expanduser(algorithm))
    if os.path.isfile(path / "results.json"):
        return path / "results.json"
    return path if path.suffix.lower() == ".json" else None


def reference_bot(algorithm: Algorithm) -> str | None:
    """The bot that it names, unless that is an algorithm's name too."""
    return None if _is_built_in(algorithm) else bot_name(algorithm)


def _is_built_in(algorithm: Algorithm) -> bool:
    return isinstance(algorithm, str) and plain_name(algorithm) in ALGORITHMS


def variants(overrides: Mapping[str, Any], vary: Mapping[str, Sequence[Any]]) -> list[Keys]:
    """The overrides with each combination of the varied values."""
    for key, values in vary.items():
        if isinstance(values, str) or not hasattr(values, "__len__") or not len(values):
            raise InputError(f"vary: {key} needs a list of values, not {values!r:.60}")
    for key in map(plain_name, (*overrides, *vary)):
        if key in _OF_THE_PROTOCOL:
            raise InputError(f"{key} is for the protocol to set: see --task, --steps and --seeds")
    if both := merged({}, overrides).keys() & merged({}, vary).keys():
        raise InputError(f"{min(both)} is both set and varied: give it once")
    combinations = itertools.product(*vary.values())
    return [merged(merged({}, overrides), dict(zip(vary, c, strict=True))) for c in combinations]


def game_in(config: Mapping[str, Any]) -> AnyGame:
    return configure(config["game"], config["num_players"], None, config["settings"])


def _changed(task: Keys, changes: Keys) -> Keys:
    """Another game does not take over the task's settings."""
    is_other_game = game_type(changes.get("game", task["game"])) is not game_type(task["game"])
    return merged(task | {"settings": {}} if is_other_game else task, changes)


def task_with(name: str, changes: Keys) -> tuple[str, Keys, Keys]:
    """The task with these changes: its name and its config, and the changes that are not its."""
    task = PROTOCOL["tasks"][name]
    keys = with_overrides({"game": task["game"]}, changes)
    asked = {key: keys.pop(key) for key in _OF_THE_GAME if key in keys}
    own = _changed(task, asked)
    game, usual = game_in(own), game_in(task)
    if game == usual:
        return name, task, keys
    differing = {key: own[key] for key in ("game", "num_players") if own[key] != task[key]}
    if type(game) is type(usual):
        before = usual.all_settings()
        differing |= {key: v for key, v in game.all_settings().items() if before.get(key, v) != v}
    else:
        differing |= asked.get("settings", {})
    return labelled(name, differing), own, keys


def labelled(name: str, keys: Keys) -> str:
    plain = split_objects(keys)[0].items()
    shown = {k: v if isinstance(v, str) else json.dumps(v, default=str) for k, v in plain}
    return f"{name} ({', '.join(f'{k}={v}' for k, v in shown.items())})" if keys else name


def request_for(algorithm: Algorithm, task: Keys, keys: Keys) -> Request:
    """The algorithm's own settings and then `keys`, with the task's game and budget."""
    tuned: Keys = {}
    if _is_built_in(algorithm):
        tuned = tuned_keys(task["task"], plain_name(algorithm))
        algorithm = f"{game_type(task['game']).name}_{task['num_players']}p_{algorithm}"
    elif isinstance(algorithm, str) and not (names_a_learner(algorithm) or is_file(algorithm)):
        cause = unknown("algorithm", algorithm, [*ALGORITHMS, "random", "heuristic"])
        raise InputError(f"{cause} Or give module:function, a .toml file or a results.json.")
    request = Request.read(algorithm, keys)
    if request.is_file:
        _refuse_another_game(request, task)
    values = {key: value for key, value in request.values.items() if key not in BUDGET}
    values |= {**tuned, **task, "measurements": PROTOCOL["points"]}
    if measure_of(task["task"]) == "reward" and plain_name(values.get("algorithm")) == "ppo":
        values.setdefault("series", CROWD["series"])
    return replace(request, is_file=True, values=values).with_learner()


def _refuse_another_game(request: Request, task: Keys) -> None:
    stated = {key: request.values[key] for key in _OF_THE_GAME if key in request.values}
    try:
        game = game_in(_changed(task, stated))
    except InputError as error:
        raise InputError(f"{request.source}: {error}") from None
    if difference := game.difference(game_in(task)):
        raise InputError(
            f"{request.source}: is for {difference}, which the task {task['task']} has. Take that "
            "out of the file, or make a task of your own with --set."
        )
