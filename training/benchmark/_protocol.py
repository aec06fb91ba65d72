"""The protocol and the published results, both shipped in configs/benchmark, and a run's score."""

import json
import tomllib
from collections.abc import Sequence
from importlib.resources import files
from typing import Any

import numpy as np
from scipy.special import stdtrit

from .._run_folder import Record

Result = dict[str, Any]  # One algorithm on one task, as `compare --json` prints it.

_FOLDER = files("ciaogiro.configs") / "benchmark"
PROTOCOL = tomllib.loads((_FOLDER / "protocol.toml").read_text("utf-8"))
_HELPED_BY = ("init", "opponents")  # With these, a bot holds more than its own steps taught it.


def published() -> list[Result]:
    shipped = json.loads((_FOLDER / "results.json").read_text("utf-8"))
    return shipped["results"] if shipped["protocol"] == PROTOCOL["version"] else []


def result_of(algorithm: str, task: str, records: Sequence[Record]) -> Result:
    """From the finished runs of its seeds."""
    config = {key: value for key, value in records[0].config.items() if key != "seed"}
    steps, count = config["steps"], PROTOCOL["points"]
    points = [steps * point // count for point in range(1, count + 1)]
    curves = [_curve(record, points) for record in records]
    scores = [curve["exploitability"][-1] for curve in curves]
    is_helped = any(config.get(key) for key in _HELPED_BY)
    return {
        "algorithm": algorithm,
        "task": task,
        "steps": steps,
        "on_protocol": steps == PROTOCOL["tasks"][task]["steps"] and not is_helped,
        "seeds": [record.config["seed"] for record in records],
        "exploitability": scores,
        "mean": float(np.mean(scores)),
        "interval": None if len(scores) < 2 else [float(end) for end in interval(scores)],
        "cpu_seconds": [curve["cpu_seconds"][-1] for curve in curves],
        "note": PROTOCOL["notes"].get(config["algorithm"], ""),
        "config": config,
        "points": points,
        "curves": curves,
    }


def _curve(record: Record, points: Sequence[int]) -> dict[str, list[Any]]:
    """At each point, the last measurement not past it. CPU time is without the measuring."""
    rows = [row for row in record.log if "exploitability" in row]
    learning = [row["cpu_seconds"] for row in rows] - np.cumsum(record.measuring_seconds)
    latest = np.searchsorted([row["steps"] for row in rows], points, side="right") - 1
    return {
        "exploitability": [rows[n]["exploitability"] if n >= 0 else None for n in latest],
        "cpu_seconds": [round(max(float(learning[n]), 0), 2) if n >= 0 else None for n in latest],
    }


def interval(scores: Any) -> tuple[Any, Any]:
    """Student's 95% interval for the mean over the first axis, which holds two seeds or more."""
    mean, seeds = np.mean(scores, axis=0), len(scores)
    margin = stdtrit(seeds - 1, 0.975) * np.std(scores, axis=0, ddof=1) / seeds**0.5
    return np.maximum(mean - margin, 0), mean + margin
