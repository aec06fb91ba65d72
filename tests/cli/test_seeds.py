"""`train --seeds` and `plot`."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
import tomllib
from pathlib import Path

import numpy as np
import pytest

from ciaogiro.envs import InputError
from ciaogiro.training import _workers, train
from ciaogiro.training._curves import draw_curves
from ciaogiro.training._run_folder import RunFolder
from ciaogiro.training._run_groups import logs_by_config

from ..training.learners import counting
from ..training.runs import arrays, contents, flags, small_run

pytestmark = pytest.mark.usefixtures("no_curves")
TRAIN = ("train", "ciao_ciao_2p_ppo", "--out")


def test_seeds_go_on_where_they_stopped_and_end_as_single_runs_do(ciaogiro, tmp_path, monkeypatch):
    monkeypatch.setattr(_workers, "cores", lambda: 1)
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


def test_a_script_with_no_main_guard_trains_its_own_learner_in_other_processes(tmp_path):
    script = """
from ciaogiro.training import _workers, train
from tests.training.learners import counting

def mine(task):
    print("learning")
    if task.seed == 3:
        raise ValueError("no more")
    yield from counting(task)

_workers.cores = lambda: 2
print("began")
train(mine, "runs", steps=30, measurements=1, seed=1, seeds=3, planks=1)
"""
    (tmp_path / "script.py").write_text(script)
    environment = os.environ | {"PYTHONPATH": str(Path(__file__).parents[2])}
    done = subprocess.run(
        [sys.executable, "script.py"], cwd=tmp_path, env=environment, capture_output=True, text=True
    )
    assert done.stdout == "began\n"
    assert "seed 3: the learner __main__:mine raised ValueError" in done.stderr.splitlines()[-1]
    # Seed 3 began once another had finished, and then stopped the last.
    records = {seed: RunFolder(tmp_path / f"runs/seed_{seed}").load() for seed in (1, 2)}
    seed = next(seed for seed, saved in records.items() if saved and saved[0].is_finished)
    alone = train(counting, tmp_path / "alone", steps=30, measurements=1, seed=seed, planks=1)
    assert arrays(tmp_path / f"runs/seed_{seed}/bot.safetensors") == arrays(alone)


@pytest.mark.skipif(sys.platform == "win32", reason="needs a group of processes to signal")
def test_ctrl_c_saves_the_seeds_in_other_processes(tmp_path):
    script = """
import signal
from ciaogiro.training import _workers, train

signal.signal(signal.SIGINT, signal.default_int_handler)
_workers.cores = lambda: 2
small = {"hidden": [16], "num_envs": 64, "planks": 1, "measurements": 1, "save_seconds": 600}
train("ciao_ciao_2p_ppo", ".", seeds=3, steps=10**9, **small)
"""
    folders = [RunFolder(tmp_path / f"seed_{seed}") for seed in range(3)]
    options = {"cwd": tmp_path, "stderr": subprocess.PIPE, "text": True, "start_new_session": True}
    with subprocess.Popen([sys.executable, "-c", script], **options) as parent:
        try:
            while not all(f.state.exists() and f.record().log for f in folders[:2]):
                assert parent.poll() is None
                time.sleep(0.05)
            time.sleep(0.5)
            before = [folder.record().steps for folder in folders[:2]]
            os.killpg(parent.pid, signal.SIGINT)  # As a terminal does.
            errors = parent.communicate(timeout=120)[1]
        finally:
            parent.kill()
    assert errors.count("Traceback") == 1 and "Stopped and saved" in errors.splitlines()[-1]
    assert before == [0, 0] and all(folder.record().steps > 0 for folder in folders[:2])
    assert not folders[2].files()


def test_no_seed_of_an_overwritten_config_is_adopted(tmp_path, monkeypatch):
    def interrupt(row):
        signal.raise_signal(signal.SIGINT)

    def slopes():
        return [
            tomllib.loads(p.read_text())["slope"] for p in sorted(tmp_path.glob("*/config.toml"))
        ]

    monkeypatch.setattr(_workers, "cores", lambda: 1)
    short = {"steps": 30, "measurements": 1, "planks": 1}
    train(counting, tmp_path, seeds=3, slope=1, **short)
    with pytest.raises(KeyboardInterrupt):
        train(counting, tmp_path, seeds=2, slope=2, overwrite=True, callback=interrupt, **short)
    train(counting, tmp_path, seeds=2, resume=True)
    assert slopes() == [2, 2, 1]
    before = contents(tmp_path)
    with pytest.raises(InputError, match=r"seed_0 has slope = 2\.0, and .*seed_2 has 1\.0"):
        train(counting, tmp_path, seeds=3, resume=True)
    assert contents(tmp_path) == before


def test_a_seed_that_is_added_gets_the_budget_that_the_others_have_now(tmp_path, monkeypatch):
    monkeypatch.setattr(_workers, "cores", lambda: 1)
    small_run(tmp_path, steps=512, seeds=1, measurements=1)
    train("ciao_ciao_2p_ppo", tmp_path, seeds=1, resume=True, steps=1024)
    train("ciao_ciao_2p_ppo", tmp_path, seeds=2, resume=True)
    assert [RunFolder(tmp_path / f"seed_{seed}").record().steps for seed in (0, 1)] == [1024] * 2


def test_an_address_needs_seeds(ciaogiro, tmp_path):
    assert "give --seeds with its address" in ciaogiro(*TRAIN, tmp_path, "--address", "auto").err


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
    usual, slow = "learning_rate=0.008 (usual)", "learning_rate=0.0001 (_$slow$)"
    assert {name: len(logs) for name, logs in groups.items()} == {usual: 3, slow: 1}
    figure = draw_curves(groups | {"long " * 30: groups[slow]}, ["exploitability"])
    assert figure.legends[0].get_window_extent().width < figure.bbox.width
    [axes] = figure.axes
    values = [[row["exploitability"] for row in log] for log in groups[usual]]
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
