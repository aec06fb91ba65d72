"""Running algorithms by the protocol, and writing what they reach beside the published results."""

import hashlib
import inspect
import json
import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from ciaogiro._errors import InputError, unknown, whole_number
from ciaogiro._files import StrPath, expanded, write_whole
from ciaogiro._settings import plain_name

from ...envs._registry import game_type
from ...evaluation._figures import to_png
from .._config import ALGORITHMS, BUDGET, is_file, names_a_learner
from .._learner import LearnerFunction
from .._request import Request
from .._run_folder import RunFolder
from .._seeds import MAX_SEEDS, seed_folder
from .._workers import Job, Report, pickled, run_jobs
from ._output import TABLES, draw
from ._protocol import PROTOCOL, published, result_of

Algorithm = StrPath | LearnerFunction


def compare(
    algorithms: Algorithm | Sequence[Algorithm] | Mapping[str, Algorithm],
    out: StrPath,
    *,
    task: str | Sequence[str] = "small",
    seeds: int | None = None,
    steps: int | None = None,
    address: str | None = None,
    workers: int | None = None,
    progress: Report | None = None,
) -> dict[str, Any]:
    """Run the benchmark as `ciaogiro compare` does, and return what its `--json` prints.

    Args:
        algorithms: Names such as `mmd`, learners, their `module:function`, or config files. In a
            dict, the keys name the rows.
        out: The folder for the runs, the tables and the curves. Runs that it holds are kept, if
            their config and their learner's source are the same.
        task: `small`, `standard` or `three`, or several of them.
        seeds: By default the protocol's 5.
        steps: Another budget than the task's. The results are then marked as off the protocol.
        address: The `host:port` of a Ray cluster to run on, or `auto`.
        workers: How many runs this machine takes at once. By default, one on each core.
        progress: Is called with the share that is done, and a note.

    Example:
        compare([reinforce, "mmd"], "runs/compare", task="small")["results"][0]["mean"]
    """
    out, named = expanded(out), _by_name(algorithms)
    tasks = list(dict.fromkeys(map(plain_name, [task] if isinstance(task, str) else task)))
    for name in tasks:
        if name not in PROTOCOL["tasks"]:
            raise unknown("task", name, PROTOCOL["tasks"])
    count = PROTOCOL["seeds"] if seeds is None else whole_number("--seeds", seeds, 1, MAX_SEEDS)
    budget = {} if steps is None else {"steps": whole_number("--steps", steps, PROTOCOL["points"])}
    rows: dict[tuple[str, str], list[Job]] = {}
    for name in tasks:
        for label, algorithm in named.items():
            request = _request(algorithm, PROTOCOL["tasks"][name] | budget)
            folder = out / name / _folder_name(label, request)
            rows[label, name] = [
                Job(f"{label}, seed {s}", request.changed(seed=s), seed_folder(folder, s), _check)
                for s in range(count)
            ]
    with RunFolder(out).locked():
        # Seed by seed, so that an algorithm that fails does so early.
        jobs = [job for same_seed in zip(*rows.values(), strict=True) for job in same_seed]
        run_jobs([job for job in jobs if not _is_done(job)], out, address, workers, progress)
        results = [
            result_of(*row, [RunFolder(job.out).record() for job in its_jobs])
            for row, its_jobs in rows.items()
        ]
        comparison = {
            "protocol": PROTOCOL["version"],
            "on_protocol": all(result["on_protocol"] for result in results),
            "tasks": tasks,
            "results": results,
            "published": [result for result in published() if result["task"] in tasks],
        }
        write_whole(out / "results.json", json.dumps(comparison, indent=1))
        for suffix, table in TABLES.items():
            write_whole(out / f"table.{suffix}", table(comparison))
        write_whole(out / "curves.png", to_png(draw(comparison)))
    return comparison


def _by_name(algorithms: Any) -> dict[str, Algorithm]:
    if isinstance(algorithms, Mapping):
        return {str(label): algorithm for label, algorithm in algorithms.items()}
    named: dict[str, Algorithm] = {}
    for algorithm in algorithms if isinstance(algorithms, list | tuple) else [algorithms]:
        if not isinstance(algorithm, str | os.PathLike):
            label = getattr(getattr(algorithm, "func", algorithm), "__name__", "learner")
        else:
            label = Path(algorithm).stem if is_file(algorithm) else str(algorithm)
        if named.setdefault(label, algorithm) != algorithm:
            raise InputError(f"two algorithms are called {label}: rename one")
    return named


def _request(algorithm: Algorithm, task: Mapping[str, Any]) -> Request:
    """The algorithm's own settings, with the task's game and budget in place of any that it has."""
    if isinstance(algorithm, str) and not names_a_learner(algorithm):
        if plain_name(algorithm) in ALGORITHMS:
            algorithm = f"{game_type(task['game']).name}_{task['num_players']}p_{algorithm}"
        elif not is_file(algorithm):
            cause = unknown("algorithm", algorithm, ALGORITHMS)
            raise InputError(f"{cause} Or give module:function, or a .toml file.")
    request = Request.read(algorithm, {})
    values = {key: value for key, value in request.values.items() if key not in BUDGET}
    values |= {**task, "measurements": PROTOCOL["points"]}
    return replace(request, is_file=True, values=values).with_learner()


def _folder_name(label: str, request: Request) -> str:
    """Another config, or an edit to a user's learner, gives another folder: no run is adopted."""
    digest = hashlib.sha256(json.dumps(request.changed(seed=0).config().plain()).encode())
    if learner := request.learner:
        try:
            digest.update(Path(inspect.getfile(learner)).read_bytes())
            is_all_there = inspect.isfunction(learner) and not learner.__closure__
        except (OSError, TypeError):
            is_all_there = False
        if not is_all_there:
            digest.update(pickled(learner, label))
    return re.sub(r"\W+", "_", label)[:60] + "-" + digest.hexdigest()[:8]


def _is_done(job: Job) -> bool:
    saved = RunFolder(job.out).load()
    return saved is not None and saved[0].is_finished


def _check(row: Mapping[str, Any]) -> None:
    if "exploitability" not in row:
        raise InputError(
            "its bot has no exact exploitability. The benchmark needs one whose probabilities "
            "depend on the observation alone: no history, no memory and no random draws."
        )
