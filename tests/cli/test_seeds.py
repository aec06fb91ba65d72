"""`train --seeds` and `plot`."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from ciaogiro.training._curves import draw_curves
from ciaogiro.training._run_groups import logs_by_config

from ..training.runs import arrays, flags, small_run

pytestmark = pytest.mark.usefixtures("no_curves")
TRAIN = ("train", "ciao_ciao_2p_ppo", "--out")


def test_seeds_go_on_where_they_stopped_and_end_as_single_runs_do(ciaogiro, tmp_path):
    out = tmp_path / "seeds"
    assert "no run of seeds" in ciaogiro(*TRAIN, out, "--seeds", 2, "--resume").err
    small_run(out / "seed_3", seed=3, callback=lambda row: not row["steps"])
    assert "holds runs already" in ciaogiro(*TRAIN, out, "--seed", 3, "--seeds", 2).err
    outcome = ciaogiro(*TRAIN, out, "--seed", 3, "--seeds", 2, "--resume", "--json")
    runs = json.loads(outcome.out)["runs"]
    assert [(run["seed"], run["steps"]) for run in runs] == [(3, 4096), (4, 4096)]
    for run in runs:
        alone = small_run(tmp_path / str(run["seed"]), seed=run["seed"])
        assert arrays(run["bot"]) == arrays(alone)


def test_an_error_in_a_seed_is_one_line(ciaogiro, tmp_path):
    outcome = ciaogiro(*TRAIN, tmp_path, "--seeds", 1, *flags(opponents="nobody"))
    assert outcome.status == 2
    assert outcome.err.startswith("Error: seed 0: opponents: unknown bot 'nobody'")


def test_plot_draws_a_band_over_the_seeds_of_each_config(ciaogiro, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for seed in range(3):
        small_run(f"usual/seed_{seed}", steps=1024, seed=seed)
    small_run("_$slow$", steps=1024, learning_rate=1e-4)
    groups = logs_by_config([Path("usual"), Path("_$slow$"), Path("usual/seed_1")])
    assert {name: len(logs) for name, logs in groups.items()} == {"usual": 3, "_$slow$": 1}
    [axes] = draw_curves(groups, ["exploitability"]).axes
    values = [[row["exploitability"] for row in log] for log in groups["usual"]]
    np.testing.assert_allclose(axes.lines[0].get_ydata(), np.median(values, axis=0))
    [band] = axes.collections
    assert set(band.get_paths()[0].vertices[:, 1]) == {*np.min(values, 0), *np.max(values, 0)}
    assert ciaogiro("plot", "usual", "_$slow$", "--out", "curves.svg").status == 0
    assert "_$slow$" in Path("curves.svg").read_text().replace("\\", "")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["run", "--out", "run/config.toml"], "must end in"),
        (["nowhere", "--out", "a.png"], "is not a folder"),
        (["run/snapshots", "--out", "a.png"], "holds no run"),
        (["run", "--out", "a.png", "--metric", "entropi"], "Did you mean 'entropy'?"),
        (["run", "--out", "a.png", "--x", "cpu_seconds"], "has logged no cpu_seconds"),
    ],
)
def test_plot_names_a_mistake(ciaogiro, tmp_path, monkeypatch, arguments, cause):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(Path(__file__).parents[1] / "formats" / "run_1_ppo", "run")
    outcome = ciaogiro("plot", *arguments)
    assert outcome.status == 2 and cause in outcome.err
