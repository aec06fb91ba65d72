"""The search for the baselines' settings, which published_results.py runs.

What is to be run next follows from configs/benchmark/search.toml and the finished runs alone.
"""

import random
import tempfile
import tomllib
from bisect import bisect_left
from pathlib import Path
from statistics import mean
from typing import Any

import numpy as np
from scipy.spatial.distance import cdist

from ciaogiro.envs import InputError
from ciaogiro.training import processor, train

FOLDER = Path(__file__).parents[1] / "configs/benchmark"
PROTOCOL = tomllib.loads((FOLDER / "protocol.toml").read_text("utf-8"))
SEARCH = tomllib.loads((FOLDER / "search.toml").read_text("utf-8"))
Keys = dict[str, Any]
Run = dict[str, Any]  # A line of trials.jsonl, or what is known of one before it has run.


def loss(task: str, score: float | None) -> float:
    """Less is better. A run with no score is the worst."""
    if score is None:
        return np.inf
    return -score if task in PROTOCOL["crowd"]["tasks"] else score


class Search:
    """One algorithm on one task."""

    def __init__(self, task: str, algorithm: str, runs: list[Run]) -> None:
        self.task, self.algorithm, self.all_runs = task, algorithm, runs
        self.plan, self.trials = SEARCH[algorithm], self.finished("trial")

    def finished(self, stage: str, number: int | None = None) -> list[Run]:
        wanted = self.task, self.algorithm, stage
        runs = [r for r in self.all_runs if (r["task"], r["algorithm"], r["stage"]) == wanted]
        return [run for run in runs if number in (None, run["number"])]

    def missing(self, stage: str, number: int, keys: Keys, seeds: list[int]) -> list[Run]:
        done = [run["seed"] for run in self.finished(stage, number)]
        run = {"task": self.task, "algorithm": self.algorithm, "stage": stage, "number": number}
        return [run | {"seed": seed, "keys": keys} for seed in seeds if seed not in done]

    def ranked(self) -> list[Run]:
        return sorted(self.trials, key=lambda run: loss(self.task, run["score"]))

    def finalists(self) -> list[Run]:
        return [run for run in self.ranked()[: SEARCH["finalists"]] if run["score"] is not None]

    def next_runs(self) -> list[Run]:
        """The next trial, or after the last the finalists' other seeds."""
        if (number := len(self.trials)) < SEARCH["trials"]:
            seed, keys = SEARCH["seeds"]["first_trial"] + number, self.proposal()
            return self.missing("trial", number, keys, [seed]) if keys else []
        seeds, best = SEARCH["seeds"]["again"], self.finalists()
        return [run for t in best for run in self.missing("again", t["number"], t["keys"], seeds)]

    def choice(self) -> Keys | None:
        """The finalist with the best mean over its seeds, once they have all run."""
        if len(self.trials) < SEARCH["trials"] or self.next_runs():
            return None

        def mean_loss(trial: Run) -> float:
            runs = [trial, *self.finished("again", trial["number"])]
            return mean(loss(self.task, run["score"]) for run in runs)

        return min(self.finalists(), key=mean_loss)["keys"]

    def proposal(self) -> Keys | None:
        """The keys of the next trial. There are none while it waits for the choice on `small`."""
        starts, number = self.plan["starts"], len(self.trials)
        if number >= len(starts):
            return self.best_neighbour()
        is_carried_over = self.task != "small" and self.algorithm in SEARCH["tasks"]["small"]
        if is_carried_over and number == len(starts) - 1:
            return Search("small", self.algorithm, self.all_runs).choice()
        return starts[0] | starts[number]

    def best_neighbour(self) -> Keys:
        """Of some settings near the best trials, the most promising by a Gaussian process."""
        shared = {k: v for k, v in SEARCH["shared"].items() if k in self.plan["starts"][0]}
        space, tried = shared | self.plan.get("space", {}), [run["keys"] for run in self.ranked()]
        rng = random.Random(f"{self.task} {self.algorithm} {len(tried)}")

        def place(keys: Keys) -> list[int]:
            return [bisect_left(values, keys[key]) for key, values in space.items()]

        def moved(trial: Run) -> tuple[Keys, float]:
            """Some keys one value up or down, and the CPU seconds to expect."""
            keys, seconds = dict(trial["keys"]), trial["cpu_seconds"]
            for (key, values), at in zip(space.items(), place(keys), strict=True):
                step = rng.choices((-1, 0, 1), (1, 3, 1))[0]
                if step and 0 <= at + step < len(values):
                    keys[key] = values[at + step]
                    seconds *= SEARCH["cost"].get(key, 1) ** step
            return keys, seconds

        known = [place(keys) for keys in tried]
        drawn, cap = map(moved, rng.choices(self.finalists(), k=100)), SEARCH["cap"][self.task]
        near = [
            keys for keys, seconds in drawn if seconds < 0.85 * cap and place(keys) not in known
        ]
        # It is fitted to ranks, so that one very bad trial does not drown the others.
        merit = np.linspace(1, -1, len(known))
        among, between = (
            np.exp(-cdist(places, known, "sqeuclidean") / 18)
            for places in (known, [place(keys) for keys in near])
        )
        weights = between @ np.linalg.inv(among + 0.1 * np.eye(len(known)))
        spread = np.sqrt(1 - (weights * between).sum(1))
        return near[np.round(weights @ merit + 0.5 * spread, 6).argmax()]

    def next_checks(self, published: float) -> list[Run]:
        """Each ordinary setting on one seed, and on all of them if it passes the bound there."""
        runs, seeds = [], SEARCH["seeds"]["check"]
        for number, changes in enumerate(self.plan["checks"]):
            first = self.finished("check", number)[:1]
            is_ahead = first and self.gain(first, published) > SEARCH["bound"]
            keys = self.plan["starts"][0] | changes
            runs += self.missing("check", number, keys, seeds if is_ahead else seeds[:1])
        return runs

    def gain(self, runs: list[Run], published: float) -> float:
        """By what share of the published figure these runs are better."""
        found = mean(loss(self.task, run["score"]) for run in runs)
        return (loss(self.task, published) - found) / abs(published)


def carry_out(run: Run) -> Run:
    """Train, and add the last policy's score. A trial over the cap, or that diverged, has none."""
    task, rows = PROTOCOL["tasks"][run["task"]], []
    cap = SEARCH["cap"][run["task"]] if run["stage"] == "trial" else np.inf

    def may_go_on(row: dict[str, Any]) -> bool:
        rows.append(row)
        share = max(row["steps"] / task["steps"], 0.25)
        return row["cpu_seconds"] <= cap * min(1.25 * share, 1)

    name = f"ciao_ciao_{task['num_players']}p_{run['algorithm']}"
    keys = {**task, **run["keys"], "seed": run["seed"], "measurements": 4}
    score, is_capped = None, False
    with tempfile.TemporaryDirectory() as folder:
        try:
            train(name, folder, callback=may_go_on, **keys)
        except InputError as error:
            if "NaN" not in str(error):
                raise
        else:
            is_capped = not may_go_on(rows[-1])
            measure = "exploitability" if "exploitability" in rows[-1] else "held_out_reward"
            score = None if is_capped else round(rows[-1][measure], 5)
    cost = {"cpu_seconds": rows[-1]["cpu_seconds"], "processor": processor()}
    return run | {"score": score, "capped": is_capped, **cost}
