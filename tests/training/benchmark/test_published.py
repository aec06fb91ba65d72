"""The results that ship with the package, and the search that chose their settings."""

import importlib
import json
import tomllib
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from ciaogiro.training import compare
from ciaogiro.training.benchmark._entrants import request_for
from ciaogiro.training.benchmark._protocol import PROTOCOL
from ciaogiro.training.benchmark._results import published

ROOT = Path(__file__).parents[3]
with pytest.MonkeyPatch.context() as patch:
    patch.syspath_prepend(ROOT / "benchmarks")
    tuning, script = map(importlib.import_module, ("tuning", "published_results"))
SEARCH, SHIPPED = tuning.SEARCH, script.Progress()
PAIRS = [(task, name) for task, names in SEARCH["tasks"].items() for name in names]


def test_a_published_row_is_of_the_protocol_and_of_the_setting_that_the_search_chose():
    tuned = tomllib.loads((tuning.FOLDER / "tuned.toml").read_text("utf-8"))
    for task, name in PAIRS:
        assert tuned.get(task, {}).get(name) == tuning.Search(task, name, SHIPPED.runs).choice()
    for row in published():
        assert row["on_protocol"] and not SHIPPED.missing_rows(row["task"])
        if row["track"] != "reference":
            task, scores = PROTOCOL["tasks"][row["task"]], row[row["measure"]]
            config = request_for(row["algorithm"], task, {}).config().plain()
            assert config == row["config"] | {"seed": 0}
            assert scores == [curve[row["measure"]][-1] for curve in row["curves"]]
            expected = stats.t.interval(0.95, 9, np.mean(scores), stats.sem(scores))
            assert row["interval"] == pytest.approx(expected, abs=1e-5)


def test_the_manuals_tables_are_the_published_ones(tmp_path):
    compare([], tmp_path, task=list(SEARCH["tasks"]))
    page = (ROOT / "docs" / "results" / "benchmark.md").read_text("utf-8")
    assert (tmp_path / "table.md").read_text("utf-8").strip() in page
    assert SHIPPED.checks() in page


@pytest.mark.parametrize(("task", "name"), PAIRS)
def test_each_trial_follows_from_those_before_it_and_every_setting_is_valid(task, name):
    plan, others = SEARCH[name], [run for run in SHIPPED.runs if run["task"] != task]
    trials = tuning.Search(task, name, SHIPPED.runs).trials
    for number, trial in enumerate(trials):
        [asked] = tuning.Search(task, name, others + trials[:number]).next_runs()
        assert asked.items() <= trial.items() and trial["seed"] not in range(PROTOCOL["seeds"])
    assert {"hidden", "epochs", "num_envs"} <= plan["starts"][0].keys()
    assert (len(plan["starts"]), len(plan["checks"])) == (4, 5)
    for changes in plan["starts"] + plan["checks"]:
        request_for(name, PROTOCOL["tasks"][task], plan["starts"][0] | changes).config()


def made_up(job):
    """Later trials do better, but 19 was lucky, 18 is capped, and the first check is far ahead."""
    if job["stage"] == "protocol":
        return {"task": job["task"], "algorithm": job["algorithm"], "mean": 0.5}
    special = {("again", 19): 0.9, ("trial", 18): None, ("check", 0): 0.4}
    score = special.get((job["stage"], job["number"]), 0.7 - job["number"] / 100)
    return job | {"score": score, "capped": score is None, "cpu_seconds": 24}


def test_a_search_goes_on_from_its_files_and_publishes_only_a_whole_task(tmp_path, monkeypatch):
    monkeypatch.setitem(SEARCH, "tasks", {"small": ["mmd"]})
    (tmp_path / "trials.jsonl").touch()
    (tmp_path / "results.json").write_text('{"results": []}')
    sizes = set()
    while job := next((progress := script.Progress(tmp_path)).jobs("small"), None):
        progress.add(job, made_up(job))
        sizes.add(len(json.loads((tmp_path / "results.json").read_text())["results"]))
    [search] = progress.searches("small")
    assert sizes == {0, 3} and len({json.dumps(run["keys"]) for run in search.trials}) == 20
    assert [run["number"] for run in search.finished("again")] == [19, 19, 17, 17, 16, 16]
    tuned = tomllib.loads((tmp_path / "tuned.toml").read_text())
    assert tuned == {"small": {"mmd": search.trials[17]["keys"]}}
    assert progress.checks().endswith("| small | `mmd` | 1 | 0.500 | 0.400 | 3 | +20% |")


def test_no_trial_is_spent_on_a_setting_that_must_cost_more_than_the_cap():
    start = SEARCH["mmd"]["starts"][0]
    search = tuning.Search("small", "mmd", [])
    search.trials = [
        {"keys": start | {"epochs": epochs}, "score": 1 / epochs, "cpu_seconds": 29}
        for epochs in (1, 2, 4)
    ]
    for _ in range(10):
        keys = search.best_neighbour()
        search.trials.append({"keys": keys, "score": 2, "cpu_seconds": 29})
        is_cheaper = keys["num_envs"] > 512 or keys["minibatches"] < 4 or keys["hidden"] < [64]
        assert is_cheaper or keys["epochs"] < 4


def test_on_adapt_more_is_better():
    search = tuning.Search("adapt", "series_ppo", [])
    search.trials = [{"score": score} for score in (0.2, None, 0.4)]
    assert search.finalists() == [{"score": 0.4}, {"score": 0.2}]
    assert search.gain(search.trials[2:], published=0.32) == pytest.approx(0.25)
    assert search.gain(search.trials[2:], published=-0.4) == pytest.approx(2)


@pytest.mark.parametrize(("cap", "is_capped"), [(10**6, False), (0, True)])
def test_a_trial_over_the_cap_has_no_score(monkeypatch, cap, is_capped):
    monkeypatch.setitem(tuning.PROTOCOL["tasks"]["small"], "steps", 40_000)
    monkeypatch.setitem(SEARCH["cap"], "small", cap)
    run = tuning.carry_out(*tuning.Search("small", "mmd", []).next_runs())
    assert (run["capped"], run["score"] is None) == (is_capped, is_capped)
