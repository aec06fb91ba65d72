"""Tracks, what is off the protocol, ablations, and the task adapt."""

import subprocess
import sys
import traceback
from functools import partial
from pathlib import Path

import numpy as np
import pytest
import torch
from scipy import stats

from ciaogiro import envs
from ciaogiro.adapters import LearnerVectorEnv
from ciaogiro.bots import load_bot, save_bot
from ciaogiro.envs import InputError
from ciaogiro.evaluation import exploitability, match
from ciaogiro.training import train
from ciaogiro.training.benchmark import _entrants, _output, _protocol
from ciaogiro.training.benchmark._results import completed

from ..runs import untrained

SMALL = {"planks": 4, "pawns": 3, "pawns_to_win": 2}


def layers(task, bias=0.0, secrets=False):
    batch = task.make_batch(10, secrets=secrets)
    now, biases = batch.reset(), np.arange(6) * (bias + task.seed / 10)
    while True:
        yield [(np.zeros((6, batch.observation_size)), biases * task.progress)]
        now = batch.step(now.action_mask.argmax(axis=1))


def giving(make, task):
    for policy in layers(task):
        yield make(policy)


def one_step(task):
    bots = layers(task)
    yield from (next(bots), next(bots))


def with_extra(extra, task):
    extra()
    yield from layers(task)


def own_batch():
    batch = envs.make_batch("ciao_ciao", 7, **SMALL)
    actions = batch.reset().action_mask.argmax(axis=1)
    batch.step(actions, where=np.arange(7) < 5)


def own_vector_env():
    vector = LearnerVectorEnv("ciao_ciao", 5, opponent="crowd")
    vector.step(vector.reset()[1]["action_mask"].argmax(axis=1))


def own_aec_env():
    env = envs.make("ciao_ciao")
    env.reset()
    for _ in range(5):
        env.step(env.last()[0]["action_mask"].argmax())


def saved_with_tanh(policy):
    size = policy[0][0].shape[1]
    module = torch.nn.Sequential(torch.nn.Linear(size, 4), torch.nn.Tanh(), torch.nn.Linear(4, 6))
    save_bot(module, "own.safetensors", **SMALL)
    return "own.safetensors"


def against_crowd(task, mode="SameStep"):
    vector = task.make_env(10, history=1, autoreset_mode=mode)
    seen, info = vector.reset()
    while True:
        yield [(np.zeros((6, seen.shape[1])), np.zeros(6))]
        seen, *_, info = vector.step(info["action_mask"].argmax(axis=1))


def self_counting(task):
    while True:
        yield [(np.zeros((6, task.make_batch(1).observation_size)), np.zeros(6))]
        task.count(70)


@pytest.mark.parametrize(
    ("learner", "steps", "reason"),
    [
        (layers, 200, None),
        (self_counting, 140, None),
        (partial(giving, saved_with_tanh), 200, None),
        (one_step, 10, "ended before its budget was spent"),
        (partial(giving, lambda _: "nash"), 200, "yielded the ready-made bot nash"),
        (partial(giving, lambda _: load_bot("nash", **SMALL).probabilities), 200, "bot nash"),
        (partial(with_extra, own_batch), 205, "an environment that the task did not make"),
        (partial(with_extra, own_vector_env), 205, "an environment that the task did not make"),
        (partial(with_extra, own_aec_env), 205, "an environment that the task did not make"),
    ],
)
def test_a_row_has_the_steps_really_taken_and_why_it_is_off_the_protocol(
    compare, learner, steps, reason
):
    found = compare(learner)
    [row] = found["results"]
    assert row["steps"] == steps and row["on_protocol"] == found["on_protocol"] == (not reason)
    assert [reason in why for why in row["off_protocol"]] == ([True] if reason else [])
    assert ("counted its own steps" in _output.as_text(found)) == (learner is self_counting)


@pytest.mark.parametrize("in_a_file", [False, True])
def test_a_run_that_names_a_task_plays_its_game_and_resumes(tmp_path, in_a_file):
    config, keys = "tests.training.learners:counting", {"task": "small"}
    if in_a_file:
        (tmp_path / "mine.toml").write_text(f'algorithm = "{config}"\ntask = "small"')
        config, keys = tmp_path / "mine.toml", {}
    for resume in (False, True):
        bot = train(config, tmp_path / "run", steps=60, measurements=1, resume=resume, **keys)
        settings = load_bot(bot).game.settings
        assert (settings.planks, settings.pawns, settings.pawns_to_win) == (4, 3, 2)


def test_the_games_of_a_match_that_a_learner_plays_are_steps_too(compare):
    [row] = compare(partial(with_extra, partial(match, "random", "heuristic", games=50)))["results"]
    assert row["steps"] > 200 + 50 * 10 and not row["on_protocol"]


def test_one_seed_is_off_the_protocol(compare):
    assert compare(layers, seeds=1)["results"][0]["off_protocol"] == ["not the seeds 0 to 1"]


def test_a_runs_bot_is_the_policy_that_was_scored_although_an_earlier_one_was_better(compare):
    [row] = compare(layers, overrides={"bias": -9.0})["results"]
    folders = sorted(Path("out/small").glob("*/seed_*"))
    assert exploitability(untrained(folders[0])) < row["exploitability"][0] - 0.01
    assert [exploitability(folder) for folder in folders] == pytest.approx(row["exploitability"])


def test_an_update_that_passes_the_budget_is_scored_and_is_off_the_protocol(compare):
    Path("big.toml").write_text('algorithm = "ppo"\nhidden = [8]\nnum_envs = 150\nrollout = 2')
    [row] = compare("big.toml")["results"]
    folders = sorted(Path("out/small").glob("*/seed_*"))
    assert [exploitability(folder) for folder in folders] == pytest.approx(row["exploitability"])
    assert (row["steps"], row["points"]) == (300, [150, 300])
    assert row["off_protocol"] == ["one update took more steps than its budget"]


def test_an_empty_list_of_tasks_means_the_usual_one(compare):
    assert compare([], task=[""])["tasks"] == ["small"]


def test_a_track_follows_from_what_was_asked_for_and_no_note_is_untrue(compare):
    Path("mine.toml").write_text('algorithm = "ppo"\nhidden = [8]\nnum_envs = 10\nrollout = 2')
    Path("plan.toml").write_text('algorithm = "lookahead"\nhidden = [8]\nnum_envs = 50')
    entrants = {"a": layers, "b": partial(layers, secrets=True), "c": "mine.toml", "d": "plan.toml"}
    found = compare(entrants | {"e": "nash"}, seeds=1)
    assert [(row["track"], row["note"]) for row in found["results"]] == [
        ("observations", ""),
        ("secrets", ""),
        ("secrets", ""),
        ("rules", "its step is a state"),
        ("reference", ""),
    ]
    assert {row["algorithm"]: row["mean"] for row in found["scale"]} == pytest.approx(
        {bot: exploitability(bot, **SMALL) for bot in ("random", "heuristic")}
    )


def test_the_state_is_the_observation_and_then_the_die_that_the_answerer_cannot_see(tmp_path):
    steps = []

    def learner(task):
        batch = task.make_batch(100, secrets=True)
        steps.append(batch.reset())
        steps.append(batch.step(steps[0].action_mask.argmax(axis=1)))
        yield "random"

    train(learner, tmp_path, steps=100, measurements=1, task="small", **SMALL)
    rolled, asked = steps
    size = asked.observation.shape[1]
    assert asked.state.dtype == np.float32 and (asked.state[:, :size] == asked.observation).all()
    dice = [np.unique(a, axis=0, return_inverse=True)[1] for a in (rolled.observation, asked.state)]
    assert len(set(dice[1])) == len(set(zip(*dice, strict=True))) == 5
    assert len(np.unique(asked.observation, axis=0)) < 5


@pytest.mark.parametrize("line", ["[settings]\nplanks = 6", "num_players = 3", 'game = "giro"'])
def test_a_config_for_another_game_is_refused(compare, line):
    Path("mine.toml").write_text(f'algorithm = "mmd"\n{line}')
    with pytest.raises(InputError, match=r"mine\.toml: is for .* --set"):
        compare("mine.toml")


def test_a_name_gets_its_tuned_keys_and_a_config_does_not(compare, monkeypatch, tmp_path):
    Path("tuned.toml").write_text("[small.mmd]\nentropy = 0.77\nclip = 0.7")
    Path("mine.toml").write_text('algorithm = "mmd"')
    monkeypatch.setattr(_protocol, "FOLDER", tmp_path)
    small, three = (_protocol.PROTOCOL["tasks"][name] for name in ("small", "three"))
    tuned = _entrants.request_for("MMD", small, {"clip": 0.1}).config()
    assert (tuned.entropy, tuned.clip) == (0.77, 0.1)
    for algorithm, task in ("mine.toml", small), ("mmd", three):
        assert _entrants.request_for(algorithm, task, {}).config().entropy != 0.77


def published_row(name, scores):
    row = {"algorithm": name, "task": "small", "track": "observations", "config": {"steps": 200}}
    return completed(row | {"seeds": [0, 1, 2], "exploitability": scores, "cpu_seconds": [1] * 3})


def test_ablations_get_rows_and_differences_with_corrected_intervals(compare, shipped):
    shipped += [published_row("mmd", [0.1, 0.2, 0.4]), published_row("rnad", [0.3, 0.4, 0.6])]
    found = compare(layers, vary={"bias": [0.5, 1.0]}, baselines="MMD, nfsp")
    rows = {row["algorithm"]: row for row in found["results"] + found["published"]}
    assert list(rows) == ["layers (bias=0.5)", "layers (bias=1.0)", "mmd"]
    assert "No result of nfsp is published" in _output.as_text(found)
    assert len(found["differences"]) == 3
    for each in found["differences"]:
        samples = (rows[each[key]]["exploitability"] for key in ("algorithm", "baseline"))
        expected = stats.ttest_ind(*samples, equal_var=False).confidence_interval(1 - 0.05 / 3)
        assert each["interval"] == pytest.approx(list(expected), rel=1e-5)


def test_a_setting_of_the_game_makes_a_task_of_ones_own(compare, shipped):
    shipped.append(published_row("mmd", [0.1, 0.2, 0.4]))
    assert compare(layers, overrides={"planks": 4})["on_protocol"]
    found = compare(layers, overrides={"planks": 2})
    [row] = found["results"]
    assert (row["task"], row["off_protocol"]) == ("small (planks=2)", ["a task of one's own"])
    assert row["config"]["settings"]["planks"] == 2 and found["published"] == []
    assert found["scale"][0]["mean"] == exploitability("random", **SMALL | {"planks": 2})


@pytest.mark.parametrize("bot", ["heuristic", "crowd-3"])
def test_the_score_on_adapt_is_that_of_a_match_in_series_against_the_crowd(bot):
    expected = match(bot, "crowd", games=20_000, series=10, seed=1, **SMALL)
    margin = expected.interval[1] - expected.mean_reward
    found = _protocol.score(load_bot(bot, **SMALL), "adapt", 0)
    assert found == pytest.approx(expected.mean_reward, abs=2 * margin)


def test_no_member_is_both_trained_against_and_scored_on(compare, monkeypatch):
    drawn, draw = {True: set(), False: set()}, _protocol.Members.draw_state

    def noted(members, count, rng):
        numbers = draw(members, count, rng)
        frames = (frame.f_code.co_name for frame, _ in traceback.walk_stack(None))
        drawn["score" in frames].update(numbers.tolist())
        return numbers

    monkeypatch.setattr(_protocol.Members, "draw_state", noted)
    Path("ppo.toml").write_text('algorithm = "ppo"\nhidden = [8]\nnum_envs = 10\nrollout = 2')
    for entrant in against_crowd, "ppo.toml":
        drawn[False].clear()
        [row] = compare(entrant, task="adapt")["results"]
        assert row["on_protocol"] and row["mean"] == np.mean(row["reward"])
        assert len(drawn[False]) > 10 and max(drawn[False]) < 1000 <= min(drawn[True])


@pytest.mark.parametrize("mode", ["SameStep", "NextStep"])
def test_an_episode_is_ten_games_and_each_decision_is_a_step(tmp_path, compare, mode):
    games, counts = np.zeros(4, int), []

    def learner(task):
        vector = task.make_env(4, autoreset_mode=mode)
        info, resting, decisions = vector.reset()[1], np.zeros(4, bool), 0
        yield "random"
        while True:
            _, rewards, terminated, truncated, info = vector.step(info["action_mask"].argmax(1))
            decisions += 4 - resting.sum()
            assert task.progress == decisions / 1000 and not rewards[~info["game_over"]].any()
            games[:] += info["game_over"]
            counts.extend(games[ended := terminated | truncated])
            games[ended], resting = 0, ended & (mode == "NextStep")

    train(learner, tmp_path / "run", steps=1000, measurements=1, task="adapt", **SMALL)
    assert len(counts) > 4 and set(counts) == {10}


def test_an_agents_memory_lasts_a_series_and_more_reward_ranks_first(compare):
    longest = []

    class Counter:
        def initial_state(self, count):
            return np.zeros(count)

        def step(self, observations, masks, state):
            longest.append(state.max())
            return masks / masks.sum(axis=1, keepdims=True), state + 1

    found = compare({"agent": partial(giving, lambda _: Counter())}, task="adapt", seeds=1)
    assert 40 < max(longest) < 400 and found["results"][0]["note"] == "no policy was saved"
    table = _output.as_text(found)
    assert table.index("heuristic") < table.index("random")


def test_torch_is_loaded_only_by_a_learner_that_imports_it_and_is_then_seeded(tmp_path):
    program = """
import sys
from ciaogiro.training import train

def learner(task, lazy=False):
    batch = task.make_batch(10)
    if lazy:
        import torch
        print(torch.initial_seed())
    batch.step(batch.reset().action_mask.argmax(axis=1))
    yield [([[0] * batch.observation_size] * 6, [0] * 6)]

for lazy in False, True:
    train(learner, "run", steps=10, seed=7, planks=1, task="small", lazy=lazy, overwrite=True)
    print("torch" in sys.modules)
"""
    printed = subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path, text=True)
    assert printed.split() == ["False", "7", "True"]
