"""Running algorithms by the protocol, and writing what they reach beside the published results."""

import io
import json
import logging
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from ciaogiro._errors import InputError, unknown, whole_number
from ciaogiro._files import StrPath, expanded, write_whole
from ciaogiro._outputs import Output, check_outputs
from ciaogiro._settings import plain_name
from ciaogiro._text import printable

from ...bots._loading import bot_for, has_heuristic
from ...envs._game import AnyGame
from .._config import ALGORITHMS, MAX_STEPS
from .._machine import processor, versions
from .._run_folder import RunFolder
from .._seeds import MAX_SEEDS, seed_folder
from .._workers import Job, Report, run_jobs
from ._digests import entered_files, learner_digest, run_digest, runs_the_users_code
from ._entrants import (
    Algorithm,
    Keys,
    by_name,
    game_in,
    labelled,
    reference_bot,
    request_for,
    results_file,
    task_with,
    variants,
)
from ._inputs import WatchedJob, changes_since, watched
from ._output import TABLES, draw
from ._protocol import PROTOCOL, measure_of, score
from ._results import FORMAT, Result, completed, differences, published, read_results, result_of

_SCALE = ("random", "heuristic")
_PICTURES = {"png": ".PNG", "svg": r"<\?xml", "pdf": "%PDF"}  # And how each kind of file begins.
_BEGINS = {f"curves.{suffix}": begins for suffix, begins in _PICTURES.items()}
_BEGINS |= {"table.txt": "Task ", "table.md": r"\| Task ", "table.tex": "% Protocol "}
_BEGINS |= {"results.json": r'\{\s*"(format|protocol)"'}


def compare(
    algorithms: Algorithm | Sequence[Algorithm] | Mapping[str, Algorithm],
    out: StrPath,
    *,
    task: str | Sequence[str] | None = None,
    seeds: int | None = None,
    steps: int | None = None,
    overrides: Mapping[str, Any] | None = None,
    vary: Mapping[str, Sequence[Any]] | None = None,
    baselines: str | Sequence[str] | None = None,
    address: str | None = None,
    workers: int | None = None,
    progress: Report | None = None,
) -> dict[str, Any]:
    """Run the benchmark as `ciaogiro compare` does, and return what its `--json` prints.

    Args:
        algorithms: Names such as `mmd`, learners, their `module:function`, config files, the names
            of bots, or a colleague's `results.json`. In a dict, the keys name the rows.
        out: The folder for the runs, the tables and the curves. Runs that it holds are kept, if
            their config, their code, the files that they read and their libraries are the same.
        task: `small`, `standard`, `three` or `adapt`, or several of them. By default `small`, and
            those that a colleague's results are for.
        seeds: By default the protocol's 10.
        steps: Another budget than the task's. The results are then marked as off the protocol.
        overrides: As `--set`: keys of the algorithms, or settings for a task of one's own.
        vary: For each such key its values, each of which gets a row.
        baselines: The published rows to show. By default all.
        address: The `host:port` of a Ray cluster to run on, or `auto`.
        workers: How many runs this machine takes at once. By default, one on each core.
        progress: Is called with the share that is done, and a note.

    Example:
        compare([reinforce, "mmd"], "runs/compare", task="small")["results"][0]["mean"]
    """
    out, named = expanded(out), by_name(algorithms)
    count = PROTOCOL["seeds"] if seeds is None else whole_number("--seeds", seeds, 1, MAX_SEEDS)
    budget = {}
    if steps is not None:
        budget["steps"] = whole_number("--steps", steps, PROTOCOL["points"], MAX_STEPS)
    asked = _names(task or "", "task", PROTOCOL["tasks"])
    known = dict.fromkeys([*ALGORITHMS, *_SCALE, *(row["algorithm"] for row in published())])
    chosen = None if baselines is None else _names(baselines, "baseline", known)
    files = {label: path for label, a in named.items() if (path := results_file(a))}
    named = {label: algorithm for label, algorithm in named.items() if label not in files}
    theirs = [row for label, path in files.items() for row in _theirs(label, path, out, asked)]
    names = asked or (["small"] if named or not files else [])
    changes = variants(overrides or {}, vary or {})
    ways = [task_with(name, changed) for name in names for changed in changes]
    tasks: dict[str, Keys | None] = {name: config for name, config, _ in ways}
    for row in theirs:
        tasks.setdefault(row["task"], PROTOCOL["tasks"].get(row["task"]))
    rows: dict[tuple[str, str], tuple[list[WatchedJob], str]] = {}
    bots: dict[tuple[str, str], tuple[str, Keys]] = {}
    for name, config, keys in ways:
        for label, algorithm in named.items():
            if bot := reference_bot(algorithm):
                bots[label, name] = bot_for(bot, game_in(config)).name, config
            else:
                row = labelled(label, keys), name
                rows[row] = _jobs(*row, algorithm, config | budget, keys, count, out)
    if not rows and (unused := [key for *_, keys in ways for key in keys]):
        raise InputError(f"{unused[0]} is no setting of the game, and no algorithm was given")
    with RunFolder(out).locked():
        check_outputs(*(Output(f"--out's {name}", out / name, b) for name, b in _BEGINS.items()))
        # Seed by seed, so that an algorithm that fails does so early.
        by_seed = zip(*(its_jobs for its_jobs, _ in rows.values()), strict=True)
        jobs = [job for same_seed in by_seed for job in same_seed]
        to_run = _left_to_run(jobs)
        run_jobs(to_run, out, address, workers, progress)
        results = [
            result_of(*row, [RunFolder(job.out) for job in its_jobs], out, code)
            for row, (its_jobs, code) in rows.items()
        ]
        results += [_reference(*row, *bot, count) for row, bot in bots.items()] + theirs
        shown = [row for row in published() if row["task"] in tasks]
        if chosen is not None:
            shown = [row for row in shown if row["algorithm"] in (*chosen, *_SCALE)]
        comparison = {
            "format": FORMAT,
            "protocol": PROTOCOL["version"],
            "on_protocol": all(result["on_protocol"] for result in results),
            "processor": processor(),
            "versions": versions(),
            "runs": len(jobs),
            "kept": len(jobs) - len(to_run),
            "tasks": list(tasks),
            "baselines": chosen,
            "results": results,
            "published": shown,
            "scale": _scale(tasks, [*results, *shown]),
            "differences": differences(results, shown),
        }
        _write(comparison, out)
    return comparison


def _names(given: str | Sequence[str], what: str, known: Any) -> list[str]:
    """In a list, or with commas between them."""
    parts = (given if isinstance(given, str) else ",".join(given)).split(",")
    usual = {plain_name(name): name for name in known}
    for part in filter(str.strip, parts):
        if plain_name(part) not in usual:
            raise unknown(what, part.strip(), known)
    return list(dict.fromkeys(usual[plain_name(part)] for part in parts if part.strip()))


def _theirs(label: str, path: Path, out: Path, tasks: list[str]) -> list[Result]:
    """A colleague's rows: all of them, unless some tasks were asked for."""
    if path.resolve() == (out / "results.json").resolve():
        raise InputError(f"{path} is an entrant, and would be written over: give another --out")
    rows = [row for _, row in read_results(path) if not tasks or row["task"].split(" ")[0] in tasks]
    if not rows:
        raise InputError(f"{path} has no results" + (f" for {' or '.join(tasks)}" if tasks else ""))
    source = {"source": str(path)}
    return [row | source | {"algorithm": f"{row['algorithm']} ({label})"} for row in rows]


def _jobs(
    label: str, name: str, algorithm: Algorithm, task: Keys, keys: Keys, count: int, out: Path
) -> tuple[list[WatchedJob], str]:
    """A row's runs, and its learner's digest. Other inputs give another folder."""
    with watched(out) as read:
        request = request_for(algorithm, task, keys)
    for file in entered_files(request):  # An edit to one entrant leaves the others' runs.
        read.pop(file, None)
    shared = {"comparison": out, "files": dict(read) if runs_the_users_code(request) else None}
    code = learner_digest(request)
    outer, inner = (re.sub(r"\W+", "_", text).strip("_")[:60] for text in (name, label))
    folder = out / outer / f"{inner}-{run_digest(request, code)[:8]}"
    return [
        WatchedJob(f"{label}, seed {n}", request.changed(seed=n), seed_folder(folder, n), **shared)
        for n in range(count)
    ], code


def _left_to_run(jobs: Sequence[WatchedJob]) -> list[WatchedJob]:
    changes = changes_since(job.out for job in jobs)
    for name in dict.fromkeys(filter(None, changes)):
        message = "%s has changed, so the runs that used it start again."
        logging.getLogger("ciaogiro").warning(message, printable(name))
    jobs = [replace(job, is_stale=bool(name)) for job, name in zip(jobs, changes, strict=True)]
    return [job for job in jobs if job.is_stale or not _is_done(job)]


def _is_done(job: Job) -> bool:
    saved = RunFolder(job.out).load()
    return saved is not None and saved[0].is_finished


def _reference(label: str, name: str, bot: str, task: Keys, count: int) -> Result:
    """The row of a bot that learns nothing. An exact figure is the same for every seed."""
    measure = measure_of(task["task"])
    count = count if measure == "reward" else PROTOCOL["seeds"]
    seeds = range(count) if measure == "reward" else [0] * count
    config = {key: value for key, value in task.items() if key != "steps"} | {"bot": bot}
    row = {"algorithm": label, "task": name, "measure": measure, "track": "reference"}
    row |= {measure: [_score_of(bot, game_in(task), task["task"], seed) for seed in seeds]}
    row |= {"seeds": list(range(count)), "cpu_seconds": [0] * count, "config": config}
    return completed(row | {"processor": processor(), "versions": versions()})


@cache
def _score_of(bot: str, game: AnyGame, task: str, seed: int) -> float:
    try:
        return score(bot_for(bot, game), task, seed)
    except InputError as error:
        raise InputError(f"{bot}: {error}") from None


def _scale(tasks: Mapping[str, Keys | None], rows: Sequence[Result]) -> list[Result]:
    """The rows of `random` and `heuristic`, where the table would lack them."""
    present = {(row["task"], row["algorithm"]) for row in rows}
    return [
        _reference(bot, name, bot, task, 1)
        for name, task in tasks.items()
        for bot in _SCALE
        if task and (name, bot) not in present and has_heuristic(game_in(task))
    ]


def _write(comparison: dict[str, Any], out: Path) -> None:
    path = out / "results.json"
    with suppress(FileNotFoundError, ValueError, KeyError):
        earlier = int(json.loads(path.read_bytes())["protocol"])
        if earlier != PROTOCOL["version"]:  # This release could not make those results again.
            write_whole(out / f"results.protocol-{earlier}.json", path.read_bytes())
    write_whole(path, json.dumps(comparison, indent=1))
    for suffix, table in TABLES.items():
        write_whole(out / f"table.{suffix}", table(comparison))
    figure = draw(comparison)
    for suffix in _PICTURES:
        figure.savefig(picture := io.BytesIO(), format=suffix, dpi=100)
        figure.set_layout_engine("none")  # Laying it out is most of the work, and once is enough.
        write_whole(out / f"curves.{suffix}", picture.getvalue())
