"""A learner of your own: what the run gives it, counts and measures, and how it fails."""

import copy
import errno
import json
import pickle
import random
import shutil
import sys
from contextlib import nullcontext
from functools import partial
from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors.numpy import load_file
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from ciaogiro.bots import load_bot
from ciaogiro.envs import InputError, make_batch
from ciaogiro.evaluation import exploitability
from ciaogiro.training import train

from .learners import counting, uniform, worsening
from .runs import TORCH_RAISES, contents, log_of, small_run

pytestmark = pytest.mark.usefixtures("no_curves")
TINY = {"planks": 1, "pawns": 2, "pawns_to_win": 1}
SHORT = {"steps": 60, "measurements": 1, **TINY}


def measured(folder):
    return [row for row in log_of(folder) if "exploitability" in row]


def first_moves(batch):
    return batch.step(batch.reset().action_mask.argmax(axis=1))


def test_no_snapshot_has_seen_more_than_its_point_although_yields_are_rarer(tmp_path):
    bot = train(counting, tmp_path, steps=105, measurements=3, stride=4, **TINY)
    snapshots = sorted(tmp_path.glob("snapshots/*"))
    seen = [round(1000 * load_file(path)["layers.0.bias"][0]) for path in snapshots]
    assert [int(path.stem) for path in snapshots] == [0, 30, 70, 100] and seen == [0, 0, 40, 80]
    rows = measured(tmp_path)
    assert [(row["seen"], row["share"]) for row in rows] == [(n, n / 105) for n in seen]
    assert rows[-1]["exploitability"] == pytest.approx(exploitability(snapshots[-1]))
    assert exploitability(bot) == pytest.approx(min(row["exploitability"] for row in rows))
    board = EventAccumulator(str(tmp_path / "tensorboard")).Reload()
    assert board.Scalars("seen")[-1].value == 80


@pytest.mark.parametrize("algorithm", ["ppo", "lookahead"])
def test_a_trainer_stops_short_of_its_points_and_its_budget_too(tmp_path, algorithm):
    small_run(tmp_path, algorithm, steps=1200)
    expected = {"ppo": [0, 512, 1024], "lookahead": [0, 576, 1152]}[algorithm]
    assert [row["steps"] for row in measured(tmp_path)] == expected


def test_the_decisions_on_all_its_batches_count_and_it_is_ended_at_the_budget(tmp_path):
    happened = []

    def learner(task):
        first, second = task.make_batch(50), task.make_batch(50)
        same = make_batch("ciao_ciao", 50, seed=7, **TINY).reset().observation
        happened.extend((batch.reset().observation == same).all() for batch in (first, second))
        try:
            yield uniform
            while True:  # It never yields again, and would swallow any error.
                try:
                    actions = second.reset().action_mask.argmax(axis=1)
                    second.step(actions, where=np.arange(50) < 3)
                    first_moves(copy.deepcopy(first))
                except Exception:
                    happened.append("caught")
        finally:
            happened.append("closed")

    bot = train(learner, tmp_path, **SHORT | {"seed": 7, "steps": 150})
    assert happened == [True, False, "closed"]
    assert log_of(tmp_path)[-1]["steps"] == 3 + 50 + 3 + 50 + 3
    assert log_of(tmp_path)[-1]["exploitability"] == pytest.approx(0.78, abs=0.005)
    assert bot is None


def test_the_last_bot_of_a_learner_that_returns_is_measured(tmp_path):
    def learner(task):
        first_moves(task.make_batch(30))
        yield "random"
        yield "nash"

    train(learner, tmp_path, **SHORT)
    assert log_of(tmp_path)[-1]["exploitability"] == pytest.approx(0, abs=1e-6)


def test_the_seed_decides_the_global_generators_which_are_put_back(tmp_path):
    draws, before = [], (random.getstate(), np.random.get_state()[1].tolist())

    def learner(task):
        draws.append((random.random(), np.random.random(), torch.rand(1).item()))
        yield from worsening(task)

    for number, seed in enumerate([1, 1, 2**40]):
        train(learner, tmp_path / str(number), seed=seed, **SHORT)
    assert draws[0] == draws[1] and not set(draws[0]) & set(draws[2])
    assert (random.getstate(), np.random.get_state()[1].tolist()) == before


def test_a_config_names_it_and_its_keywords_are_the_keys(tmp_path, ciaogiro):
    config = tmp_path / "mine.toml"
    config.write_text(
        'algorithm = "tests.training.learners:counting"\ngame = "ciao_ciao"\nsteps = 60\n'
        'measurements = 1\nNum-Envs = "20"\n[settings]\nplanks = 1\n'
    )
    assert "Did you mean 'stride'?" in ciaogiro("train", config, "--set", "strid=1").err
    assert "slope: should be a valid number" in ciaogiro("train", config, "--set", "slope=a").err
    assert ciaogiro("train", config, "--out", tmp_path / "run", "--set", "stride=1").status == 0
    assert [row["seen"] for row in log_of(tmp_path / "run")] == [0, 20, 40, 60]


def test_its_module_may_have_a_name_of_one_letter(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "q", sys.modules[counting.__module__])
    train("q:counting", tmp_path, num_envs=20, stride=1, **SHORT)
    assert log_of(tmp_path)[-1]["seen"] == 60


def test_the_command_says_when_there_is_no_module_to_save(tmp_path, ciaogiro):
    flags = "--set", "steps=20", "--set", "planks=1", "--out", tmp_path
    outcome = ciaogiro("train", "tests.training.learners:worsening", *flags, "--json")
    result = json.loads(outcome.out)
    assert result["bot"] is None
    assert result["exploitability"] == pytest.approx(exploitability("random", planks=1))


def test_a_module_gets_the_history_of_its_batch(tmp_path):
    def learner(task):
        batch = task.make_batch(60, history=2)
        first_moves(batch)
        yield torch.nn.Linear(batch.observation_size, 6)

    assert load_bot(train(learner, tmp_path, **SHORT)).history == 2


def test_one_that_raises_is_named_with_its_line_and_its_snapshots_stay(tmp_path):
    @torch.no_grad()
    def learner(task):
        for policy in counting(task):
            yield policy
            if task.progress >= 0.5:
                torch.zeros(2) @ torch.zeros(3)

    line = learner.__wrapped__.__code__.co_firstlineno + 5
    with pytest.raises(InputError, match=f"RuntimeError at step 30, in line {line} of .*test_lea"):
        train(learner, tmp_path, **SHORT | {"measurements": 2})
    assert [int(path.stem) for path in sorted(tmp_path.glob("snapshots/*"))] == [0, 30]
    load_bot(tmp_path)


def idle(task):
    while True:
        yield uniform


def silent(task):
    batch = task.make_batch(10)
    while first_moves(batch):
        yield from ()


def yielding(thing, task):
    first_moves(task.make_batch(10))
    yield thing


def logging(numbers, task):
    task.log(**numbers)
    yield from counting(task)


def with_seed(task, seed=0):
    yield


@pytest.mark.parametrize(
    ("learner", "cause"),
    [
        (idle, "1,000 times without a step"),
        (partial(counting, num_envs=61), "took no step"),
        (silent, "yielded no bot in its 60 steps"),
        (partial(yielding, None), "None is not a bot"),
        pytest.param(
            partial(yielding, torch.nn.Linear(3, 6)), "fails on observations", marks=TORCH_RAISES
        ),
        (partial(logging, {"loss": float("nan")}), "loss turned NaN"),
        pytest.param(
            partial(logging, {"loss": torch.zeros(2)}),
            "loss must be one number",
            marks=TORCH_RAISES,
        ),
        (partial(logging, {"exploitability": 0}), "the run logs exploitability itself"),
        (lambda task: uniform, "must be a generator function"),
        (partial(counting, num_envs=0), "raised InputError at step 0, in line"),
        (lambda: None, "must be a function that takes a task"),
        (lambda task: pickle.dumps(task.make_batch(1)), "could not count its steps"),
        (with_seed, "keyword seed, which is a key of every run"),
        ("nowhere:mine", "cannot be imported"),
        ("mine.py:mine", "must be module:function"),
    ],
)
def test_a_faulty_learner_gets_a_clear_error(tmp_path, learner, cause):
    with pytest.raises(InputError, match=cause):
        train(learner, tmp_path, **SHORT)


@pytest.mark.parametrize("no", [False, np.False_, np.array([False]), torch.tensor(False)])
def test_any_librarys_false_from_a_callback_stops_the_run(tmp_path, no):
    answers = iter([None, no])
    train(worsening, tmp_path, callback=lambda row: next(answers), **SHORT | {"measurements": 3})
    assert log_of(tmp_path)[-1]["steps"] == 20


def test_resuming_keeps_finished_seeds_and_starts_the_others_again(tmp_path):
    def stop_the_second(row):
        return row["snapshot"].parts[-3] == "seed_0"

    paths = train(counting, tmp_path, seeds=2, callback=stop_the_second, **SHORT)
    assert paths == [tmp_path / f"seed_{seed}" / "bot.safetensors" for seed in (0, 1)]
    finished = contents(tmp_path / "seed_0")
    train(counting, tmp_path, seeds=2, resume=True)
    assert contents(tmp_path / "seed_0") == finished
    assert [row["steps"] for row in measured(tmp_path / "seed_1")] == [0, 60]
    with pytest.raises(InputError, match="cannot go on to another budget"):
        train(counting, tmp_path, seeds=2, resume=True, steps=120)
    assert contents(tmp_path / "seed_0") == finished


def test_a_stored_run_of_a_learner_is_kept_as_finished(tmp_path):
    stored = Path(__file__).parents[1] / "formats" / "run_3_learner"
    folder = shutil.copytree(stored, tmp_path / "run")
    before = contents(folder)
    load_bot(train(folder / "config.toml", folder, resume=True))
    assert before.items() <= contents(folder).items()


def test_progress_shows_a_figure_only_beside_the_steps_of_its_measuring(
    tmp_path, ciaogiro, monkeypatch
):
    notes = []
    watcher = nullcontext(lambda share, note: notes.append(note))
    monkeypatch.setattr("ciaogiro.cli._train.progress", lambda label: watcher)
    flags = "--set", "steps=100", "--set", "measurements=2", "--set", "planks=1", "--out", tmp_path
    outcome = ciaogiro("train", "tests.training.learners:counting", *flags)
    rows = measured(tmp_path)
    true = {f"at {row['steps']} steps, exploitability {row['exploitability']:.4f}" for row in rows}
    assert len(notes) > len(rows) and {note.rpartition(",")[0] for note in notes} == true
    best = min(reversed(rows), key=lambda row: row["exploitability"])
    assert f"from step {best['steps']} (exploitability {best['exploitability']:.4f})" in outcome.out


@pytest.mark.parametrize(
    "budget", [{"steps": 10**30}, {"minutes": 1e30}, {"steps": 10**30, "seeds": 2}]
)
def test_a_budget_that_could_never_be_spent_is_refused(tmp_path, budget):
    with pytest.raises(InputError, match="the limit is"):
        train(counting, tmp_path / "run", **budget)
    assert not (tmp_path / "run").exists()


@pytest.mark.skipif(sys.platform == "win32", reason="it has no flock to refuse")
@pytest.mark.parametrize("number", [errno.ENOLCK, errno.EOPNOTSUPP])
def test_a_disk_with_no_locks_is_named_with_what_to_do(tmp_path, monkeypatch, number):
    def refuse(*_):
        raise OSError(number, "No locks available")

    monkeypatch.setattr("fcntl.flock", refuse)
    with pytest.raises(InputError, match=r"nfs is on a disk that has no file locks.*local disk"):
        train(counting, tmp_path / "nfs", **SHORT)
