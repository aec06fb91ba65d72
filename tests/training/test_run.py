"""A run is safe and legible: its folder, stopping, resuming, and faults."""

import errno
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import time
import tomllib
from pathlib import Path

import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from ciaogiro.bots import load_bot
from ciaogiro.envs import InputError
from ciaogiro.evaluation import exploitability
from ciaogiro.training import _run, train
from ciaogiro.training._run_folder import RunFolder

from .runs import arrays, contents, flags, log_of, small_run

FORMATS = Path(__file__).parent.parent / "formats"
pytestmark = pytest.mark.usefixtures("no_curves")
ALGORITHMS = ["ppo", "lookahead"]


def after_steps(monkeypatch, steps, happening):
    """Let something happen to the trainer once, when it has come so far."""
    usual, due = _run.iterate, [happening]

    def iterate(trainer, progress):
        if trainer.steps >= steps and due:
            due.pop()(trainer)
        return usual(trainer, progress)

    monkeypatch.setattr(_run, "iterate", iterate)


def test_the_folder_holds_the_config_the_log_the_curve_and_the_best_snapshot(tmp_path, monkeypatch):
    monkeypatch.undo()
    bot = small_run(tmp_path, seed=3)
    config = tomllib.loads((tmp_path / "config.toml").read_text())
    assert (config["seed"], config["settings"]["planks"], config["clip"]) == (3, 3, 0.2)
    assert (tmp_path / "curve.png").read_bytes().startswith(b"\x89PNG")
    logged = [row["exploitability"] for row in log_of(tmp_path) if "exploitability" in row]
    snapshots = sorted((tmp_path / "snapshots").iterdir())
    assert [exploitability(snapshot) for snapshot in snapshots] == pytest.approx(logged)
    assert exploitability(bot) == pytest.approx(min(logged))
    board = EventAccumulator(str(tmp_path / "tensorboard")).Reload()
    assert [event.value for event in board.Scalars("exploitability")] == pytest.approx(logged)


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_the_seed_decides_the_weights_and_the_saved_config_makes_them_again(tmp_path, algorithm):
    small_run(tmp_path / "first", algorithm)
    small_run(tmp_path / "other", algorithm, seed=1)
    train(tmp_path / "first" / "config.toml", tmp_path / "again")
    first, other, again = (
        arrays(tmp_path / n / "state.safetensors") for n in ("first", "other", "again")
    )
    assert first == again != other


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_a_signal_saves_and_the_run_resumes_to_the_same_weights(
    tmp_path, monkeypatch, algorithm, number
):
    small_run(tmp_path / "whole", algorithm)
    after_steps(monkeypatch, 1000, lambda trainer: signal.raise_signal(number))
    with pytest.raises(KeyboardInterrupt, match="--resume"):
        small_run(tmp_path / "halves", algorithm)
    assert 1000 < log_of(tmp_path / "halves")[-1]["steps"] < 2048
    train(f"ciao_ciao_2p_{algorithm}", tmp_path / "halves", resume=True)
    whole, halves = (arrays(tmp_path / name / "state.safetensors") for name in ("whole", "halves"))
    assert whole == halves


def test_after_a_kill_the_run_resumes_to_the_same_weights(tmp_path, ciaogiro):
    arguments = [
        "train",
        "ciao_ciao_2p_ppo",
        *flags(steps=30_000, rollout=8, save_seconds=0.001),
        "--out",
    ]
    killed = tmp_path / "killed"
    process = subprocess.Popen([sys.executable, "-m", "ciaogiro", *arguments, killed])
    try:
        while process.poll() is None and not (
            (killed / "log.jsonl").exists() and log_of(killed)[3:]
        ):
            time.sleep(0.01)
    finally:
        process.kill()
    assert process.wait() == (1 if sys.platform == "win32" else -signal.SIGKILL)
    assert log_of(killed)[-1]["steps"] < 30_000
    assert ciaogiro(*arguments, killed, "--resume").status == 0
    assert ciaogiro(*arguments, tmp_path / "whole").status == 0
    assert arrays(killed / "state.safetensors") == arrays(tmp_path / "whole" / "state.safetensors")


def test_a_resumed_run_may_change_its_budget_but_not_what_it_learns(tmp_path):
    small_run(tmp_path)
    before = contents(tmp_path)
    with pytest.raises(InputError, match=r"has clip = 0.2, not 0.1"):
        train("ciao_ciao_2p_ppo", tmp_path, resume=True, clip=0.1)
    assert contents(tmp_path) == before
    train("ciao_ciao_2p_ppo", tmp_path, resume=True, steps=8192, threads=2)
    assert log_of(tmp_path)[-1]["steps"] == 8192
    assert tomllib.loads((tmp_path / "config.toml").read_text())["threads"] == 2


def test_a_run_is_replaced_only_when_asked_and_other_files_never(tmp_path):
    small_run(tmp_path)
    (tmp_path / "notes.txt").write_text("mine")
    before = contents(tmp_path)
    with pytest.raises(InputError, match="holds a run already"):
        small_run(tmp_path)
    with pytest.raises(InputError, match="device"):
        small_run(tmp_path, overwrite=True, device="abacus")
    assert contents(tmp_path) == before
    small_run(tmp_path, steps=512, overwrite=True)
    assert [int(path.stem) for path in sorted(tmp_path.glob("snapshots/*"))] == [0, 512]
    assert (tmp_path / "notes.txt").read_text() == "mine"


def test_two_runs_cannot_share_a_folder(tmp_path):
    small_run(tmp_path)
    with RunFolder(tmp_path).locked():
        before = contents(tmp_path)
        with pytest.raises(InputError, match="another run is writing"):
            small_run(tmp_path, overwrite=True)
        assert contents(tmp_path) == before


@pytest.mark.parametrize("number", [errno.ENOSPC, errno.EACCES])
def test_a_failing_disk_leaves_the_last_save_whole(tmp_path, monkeypatch, ciaogiro, number):
    saved = {}

    def refuse(descriptor):
        raise OSError(number, os.strerror(number))

    def fail(trainer):
        saved.update({path: path.read_bytes() for path in tmp_path.glob("*.safetensors")})
        monkeypatch.setattr(os, "fsync", refuse)

    after_steps(monkeypatch, 3000, fail)
    outcome = ciaogiro("train", "ciao_ciao_2p_ppo", *flags(steps=4096), "--out", tmp_path)
    assert outcome.status == 2
    assert os.strerror(number) in outcome.err and str(tmp_path) in outcome.err
    assert len(saved) == 2 and all(path.read_bytes() == data for path, data in saved.items())
    assert not list(tmp_path.rglob("*.partial"))
    monkeypatch.undo()
    train("ciao_ciao_2p_ppo", tmp_path, resume=True)
    assert log_of(tmp_path)[-1]["steps"] == 4096


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_a_loss_that_turns_nan_stops_the_run_and_keeps_the_last_bot(
    tmp_path, monkeypatch, algorithm
):
    kept = []

    def spoil(trainer):
        kept.append((tmp_path / "bot.safetensors").read_bytes())
        trainer.optimiser.param_groups[0]["params"][0].data.fill_(float("nan"))

    after_steps(monkeypatch, 3000, spoil)
    with pytest.raises(InputError, match="NaN"):
        small_run(tmp_path, algorithm)
    assert [(tmp_path / "bot.safetensors").read_bytes()] == kept
    assert RunFolder(tmp_path).load()[0].steps == 2048


def test_a_damaged_state_is_refused_and_left_alone(tmp_path):
    small_run(tmp_path)
    state = tmp_path / "state.safetensors"
    state.write_bytes(state.read_bytes()[:-10])
    before = contents(tmp_path)
    with pytest.raises(InputError, match="cut short"):
        train("ciao_ciao_2p_ppo", tmp_path, resume=True)
    assert contents(tmp_path) == before


def flip(path, name, byte, bit):
    """Flip one bit of an array in a safetensors file."""
    data = bytearray(path.read_bytes())
    header = int.from_bytes(data[:8], "little")
    data[8 + header + json.loads(data[8 : 8 + header])[name]["data_offsets"][0] + byte] ^= 1 << bit
    path.write_bytes(data)


@pytest.mark.parametrize(
    ("run", "array", "byte", "bit"),
    [
        ("run_2_ppo", "weights.0.0.weight", 0, 0),
        ("run_1_ppo", "tables", 3, 6),
        ("run_1_ppo", "tables", 4 * 8 + 2, 0),
        ("run_1_ppo", "allowed", 0, 7),
        ("run_1_lookahead", "tables", 4 * 8 + 3, 6),
        ("run_1_lookahead", "seen", 4 * 8 + 3, 6),
    ],
)
def test_a_flipped_bit_is_refused_before_it_reaches_a_kernel(
    tmp_path, ciaogiro, run, array, byte, bit
):
    folder = shutil.copytree(FORMATS / run, tmp_path / "run")
    flip(folder / "state.safetensors", array, byte, bit)
    before = contents(folder)
    outcome = ciaogiro("train", folder / "config.toml", "--out", folder, "--resume")
    assert outcome.status == 2 and "state.safetensors: is damaged" in outcome.err
    assert before.items() <= contents(folder).items()


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (b"optimiser.0.mean", b"optimiser.0.meao"),
        (b"last_round", b"last_rounf"),
        (b"cpu_s", b"cpu_r"),
    ],
)
def test_a_flipped_bit_in_a_name_is_refused_without_a_checksum_too(tmp_path, old, new):
    folder = shutil.copytree(FORMATS / "run_1_ppo", tmp_path / "run")
    state = folder / "state.safetensors"
    state.write_bytes(state.read_bytes().replace(old, new))
    with pytest.raises(InputError, match="is damaged"):
        train(folder / "config.toml", folder, resume=True)


@pytest.mark.parametrize("by_name", [False, True])
@pytest.mark.parametrize(
    "run", ["run_1_ppo", "run_1_lookahead", "run_2_ppo", "run_3_ppo", "run_4_ppo"]
)
def test_a_stored_run_resumes_with_its_own_config(tmp_path, run, by_name):
    folder = shutil.copytree(FORMATS / run, tmp_path / "run")
    earlier, config = log_of(folder), tomllib.loads((folder / "config.toml").read_text())
    load_bot(folder)
    source = f"ciao_ciao_2p_{config['algorithm']}" if by_name else folder / "config.toml"
    train(source, folder, resume=True, steps=(steps := 2 * earlier[-1]["steps"]))
    assert log_of(folder)[: len(earlier)] == earlier
    assert log_of(folder)[-1]["steps"] == steps
    after = tomllib.loads((folder / "config.toml").read_text())
    assert (config | {"steps": steps}).items() <= after.items()


def test_a_users_config_in_the_runs_folder_is_left_alone(tmp_path, monkeypatch, ciaogiro):
    monkeypatch.chdir(tmp_path)
    mine = '# Mine\nalgorithm = "ppo"\ngame = "ciao_ciao"\nsteps = 512\n'
    Path("config.toml").write_text(mine)
    for more in ([], ["--resume", "--set", "steps=1024"], ["--overwrite"]):
        assert ciaogiro("train", "config.toml", "--out", ".", *flags(), *more).status == 0
        assert Path("config.toml").read_text() == mine
        written = tomllib.loads(Path("config.resolved.toml").read_text())
        assert written["steps"] == log_of(tmp_path)[-1]["steps"]


@pytest.mark.skipif(sys.platform != "linux", reason="needs a device that is always full")
def test_a_disk_that_fills_under_tensorboard_is_one_line_with_the_file(
    tmp_path, monkeypatch, ciaogiro
):
    def fill(trainer):
        [events] = tmp_path.glob("tensorboard/*")
        events.unlink()
        events.symlink_to("/dev/full")

    after_steps(monkeypatch, 1000, fill)
    outcome = ciaogiro("train", "ciao_ciao_2p_ppo", *flags(steps=4096), "--out", tmp_path)
    assert outcome.status == 2
    assert re.fullmatch(
        r"Error: .*tfevents\S+: No space left on device", outcome.err.splitlines()[-1]
    )


def test_a_config_of_format_1_trains(tmp_path):
    bot = load_bot(train(FORMATS / "config_1.toml", tmp_path))
    assert (bot._game.num_players, bot._game.settings.planks) == (3, 4)
