"""The Optuna sweep that tuned the baselines."""

import runpy
import tomllib
from pathlib import Path

from ciaogiro.training._config import BASELINES, trainer_type
from tests.training.runs import contents, log_of

SWEEP = runpy.run_path(str(Path(__file__).parents[2] / "examples" / "optuna_sweep.py"))


def test_it_writes_the_best_trials_keys_and_keeps_finished_trials(tmp_path, no_curves):
    SWEEP["tune"]("mmd", tmp_path, 3, 20_000)
    best = min(tmp_path.glob("mmd/*"), key=lambda run: log_of(run)[-1]["exploitability"])
    tuned, tried = (
        tomllib.loads(p.read_text()) for p in (tmp_path / "mmd.toml", best / "config.toml")
    )
    assert all(tuned[key] == tried[key] for key in SWEEP["SPACES"]["mmd"])
    before = contents(tmp_path)
    SWEEP["tune"]("mmd", tmp_path, 3, 20_000)
    assert contents(tmp_path) == before


def test_every_baseline_has_four_keys_tuned_and_its_defaults_are_in_their_ranges():
    for name in BASELINES:
        fields, space = trainer_type(name).config_type.model_fields, SWEEP["SPACES"][name]
        assert [r.low <= fields[key].default <= r.high for key, r in space.items()] == [True] * 4
