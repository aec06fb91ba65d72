"""Results: one from its runs, those in a file, what is off the protocol, and their differences."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field, NonNegativeInt

from ciaogiro._errors import InputError
from ciaogiro._settings import Settings

from ...evaluation.statistics._quantiles import t_quantile
from .._run_folder import Record, RunFolder
from ._protocol import FOLDER, PROTOCOL, log_key, measure_of

FORMAT = 2  # Of results.json. Format 1 does not state its number.
MAX_BYTES = 2**26
Result = dict[str, Any]  # One entrant on one task, as `compare --json` prints it.

_Score = Annotated[float, Field(ge=-1e6, le=1e6)]
_Count = Annotated[NonNegativeInt, Field(lt=2**63)]
_ENDED_EARLY = "ended before its budget was spent"
_HELPED_BY = ("init", "opponents", "dataset")  # A bot then holds more than its steps taught it.


class _Row(Settings):
    """The keys of a result. The defaults are for the rows of format 1."""

    algorithm: str
    task: str
    measure: Literal["exploitability", "reward"] = "exploitability"
    track: Literal["observations", "secrets", "rules", "reference", "unknown"] = "unknown"
    steps: _Count = 0
    steps_by_seed: list[_Count] = Field([])
    on_protocol: bool = False
    off_protocol: list[str] = Field([])
    seeds: list[_Count] = Field(min_length=1)
    exploitability: list[_Score] | None = None
    reward: list[_Score] | None = None
    mean: float = 0
    interval: list[float] | None = None
    cpu_seconds: list[_Score] = Field(min_length=1)
    note: str = ""
    config: dict[str, Any]
    points: list[_Count] = Field([])
    curves: list[dict[str, list[_Score | None]]] = Field([])
    processor: str | None = None
    versions: dict[str, str] = Field({})
    learner_sha256: str | None = None
    policies: list[str | None] = Field([])
    policy_sha256: list[str | None] = Field([])
    source: str | None = None


def completed(row: Mapping[str, Any]) -> Result:
    """The row with all its keys, and with what follows from its figures worked out from them."""
    result = _Row.checked(row).model_dump()
    scores, measure = result[result["measure"]] or [], result["measure"]
    lengths = {len(c.get(key, ())) for c in result["curves"] for key in (measure, "cpu_seconds")}
    if len(scores) != len(result["seeds"]) or lengths - {len(result["points"])}:
        raise InputError(f"{result['algorithm']!r:.60} lacks a figure for some seed or point")
    if result["task"] in PROTOCOL["tasks"] and measure != measure_of(result["task"]):
        raise InputError(f"the task {result['task']} is not scored by {measure}")
    reasons = list(dict.fromkeys([*result["off_protocol"], *_departures(result)]))
    is_exact = result["track"] == "reference" and measure == "exploitability"
    ends = None if len(scores) < 2 or is_exact else list(map(float, interval(scores, measure)))
    found = {"mean": float(np.mean(scores)), "interval": ends}
    return result | found | {"on_protocol": not reasons, "off_protocol": reasons}


def _departures(result: Result) -> list[str]:
    """Those that a row's own figures show."""
    config, seeds, task = result["config"], result["seeds"], PROTOCOL["tasks"].get(result["task"])
    reasons = [] if task else ["a task of one's own"]
    if seeds != list(range(max(len(seeds), PROTOCOL["seeds"]))):
        reasons.append(f"not the seeds 0 to {PROTOCOL['seeds'] - 1}")
    if result["track"] == "reference":
        return reasons
    budget = config.get("steps")
    if not isinstance(budget, int):
        raise InputError(f"{result['algorithm']!r:.60} has no budget of steps in its config")
    if task and budget != task["steps"]:
        reasons.append(f"a budget of {budget:,} steps")
    if min(result["steps_by_seed"], default=budget) <= budget / 2:  # A last batch may not fit.
        reasons.append(_ENDED_EARLY)
    return reasons + [f"helped by {key}" for key in _HELPED_BY if config.get(key)]


def result_of(label: str, task: str, folders: Sequence[RunFolder], out: Path, code: str) -> Result:
    """From the finished runs of its seeds. `code` is the digest of the learner."""
    records = [folder.record() for folder in folders]
    config = {key: value for key, value in records[0].config.items() if key != "seed"}
    key, count = log_key(config["task"]), PROTOCOL["points"]
    measure = measure_of(config["task"])
    # A first update is taken even if it passes the budget, and the score must be of its policy.
    end = max(config["steps"], *(record.steps for record in records))
    points = [end * point // count for point in range(1, count + 1)]
    curves = [_curve(record, key, points) for record in records]
    taken = [record.steps + record.conduct.other_steps for record in records]
    bots = [folder.saved_bot() for folder in folders]
    conducts = [record.conduct for record in records]
    notes = []
    if any(conduct.counts_itself for conduct in conducts):
        notes.append("counted its own steps")
    if config["algorithm"] == "lookahead":
        notes.append("its step is a state")
    if not all(bots):
        notes.append("no policy was saved")
    return completed(
        {
            "algorithm": label,
            "task": task,
            "measure": measure,
            "track": max(conduct.track for conduct in conducts),
            "steps": round(np.mean(taken)),
            "steps_by_seed": taken,
            "off_protocol": [why for record in records for why in _misconduct(record, measure)],
            "seeds": [record.config["seed"] for record in records],
            measure: [scores[-1] for scores, _ in curves],
            "cpu_seconds": [seconds[-1] for _, seconds in curves],
            "note": "; ".join(notes),
            "config": config,
            "points": points,
            "curves": [{measure: scores, "cpu_seconds": seconds} for scores, seconds in curves],
            "processor": " and ".join(sorted({record.machine["processor"] for record in records})),
            "versions": records[0].machine["versions"],
            "learner_sha256": code,
            "policies": [bot and bot.relative_to(out).as_posix() for bot in bots],
            "policy_sha256": [bot and hashlib.sha256(bot.read_bytes()).hexdigest() for bot in bots],
        }
    )


def _misconduct(record: Record, measure: str) -> list[str]:
    conduct, reasons = record.conduct, []
    if conduct.has_returned and record.steps <= 0.95 * record.config["steps"]:
        reasons.append(_ENDED_EARLY)
    if record.steps > record.config["steps"]:
        reasons.append("one update took more steps than its budget")
    if conduct.ready_made:
        reasons.append(f"yielded the ready-made bot {conduct.ready_made}")
    if conduct.other_steps:
        reasons.append("stepped an environment that the task did not make")
    if record.config["algorithm"] == "sb3":
        reasons.append("its steps leave out its opponents' decisions")
    if conduct.had_opponents and measure != "reward" and not record.config.get("opponents"):
        reasons.append("played against the crowd")
    return reasons


def _curve(record: Record, key: str, points: Sequence[int]) -> tuple[list[Any], list[Any]]:
    """At each point, the last measurement not past it, and the CPU time without the measuring."""
    rows = [row for row in record.log if key in row]
    learning = [row["cpu_seconds"] for row in rows] - np.cumsum(record.measuring_seconds)
    latest = np.searchsorted([row["steps"] for row in rows], points, side="right") - 1
    return (
        [rows[n][key] if n >= 0 else None for n in latest],
        [round(max(float(learning[n]), 0), 2) if n >= 0 else None for n in latest],
    )


def published() -> list[Result]:
    shipped = json.loads((FOLDER / "results.json").read_text("utf-8"))
    return shipped["results"] if shipped["protocol"] == PROTOCOL["version"] else []


def read_results(path: Path) -> list[tuple[Result, Result]]:
    """Each row of a results.json as it is written, and as `completed` has it."""
    try:
        if not path.is_file() or path.stat().st_size > MAX_BYTES:
            raise InputError(f"is no file, or is over the limit of {MAX_BYTES >> 20} MiB")
        stored = json.loads(path.read_bytes())
        protocol, version, rows = stored["protocol"], stored.get("format", 1), stored["results"]
        if version > FORMAT:
            raise InputError(f"has format {version}, and needs a newer release of ciaogiro")
        more = {}
        if protocol != PROTOCOL["version"]:
            more["off_protocol"] = [f"run by protocol {protocol:d}"]
        if protocol == 1:
            more["note"] = "its steps are its budget"
        return [(row, completed(row | more)) for row in rows]
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except (KeyError, TypeError, ValueError, RecursionError):
        raise InputError(f"{path}: is damaged, or is not what `ciaogiro compare` wrote") from None


def interval(scores: Any, measure: str) -> tuple[Any, Any]:
    """Student's 95% interval for the mean over the first axis, which holds two seeds or more."""
    mean, seeds = np.mean(scores, axis=0), len(scores)
    margin = t_quantile(seeds - 1) * np.std(scores, axis=0, ddof=1) / seeds**0.5
    return np.maximum(mean - margin, -np.inf if measure == "reward" else 0), mean + margin


def differences(results: Sequence[Result], baselines: Sequence[Result]) -> list[dict[str, Any]]:
    """Each entrant less each baseline of its task, and less the task's first entrant.

    The intervals are Welch's, with Bonferroni's correction: all hold together 95% of the time.
    """
    entrants = [result for result in results if result["track"] != "reference"]
    pairs = []
    for entrant in entrants:
        first = next(other for other in entrants if other["task"] == entrant["task"])
        if first is not entrant:
            pairs.append((entrant, first, False))
        pairs += [
            (entrant, baseline, True)
            for baseline in baselines
            if baseline["task"] == entrant["task"] and baseline["track"] != "reference"
        ]
    return [
        {
            "task": entrant["task"],
            "algorithm": entrant["algorithm"],
            "baseline": baseline["algorithm"],
            "published": is_published,
            "on_protocol": entrant["on_protocol"] and baseline["on_protocol"],
            "difference": entrant["mean"] - baseline["mean"],
            "interval": _welch(entrant, baseline, 1 - 0.025 / len(pairs)),
        }
        for entrant, baseline, is_published in pairs
    ]


def _welch(entrant: Result, baseline: Result, share: float) -> list[float] | None:
    samples = [result[result["measure"]] for result in (entrant, baseline)]
    counts = np.array([len(sample) for sample in samples])
    if counts.min() < 2:
        return None
    variances = np.array([np.var(sample, ddof=1) for sample in samples]) / counts
    difference, margin = entrant["mean"] - baseline["mean"], 0.0
    if variances.any():
        freedom = 1 / ((variances / variances.sum()) ** 2 / (counts - 1)).sum()
        margin = t_quantile(float(freedom), share) * float(variances.sum()) ** 0.5
    return [difference - margin, difference + margin]
