"""The baselines learn, on any game with choices, and are examples that a user can copy."""

import ast
from itertools import islice
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import torch

from ciaogiro.envs import InputError
from ciaogiro.training import baselines, train
from ciaogiro.training._config import BASELINES
from ciaogiro.training.baselines import psro, series_ppo
from ciaogiro.training.benchmark._protocol import PROTOCOL

from ..runs import log_of

pytestmark = pytest.mark.usefixtures("no_curves")
IN_SELF_PLAY = [name for name in BASELINES if not name.startswith("series_ppo")]


@pytest.mark.parametrize("name", IN_SELF_PLAY)
def test_its_last_policy_is_under_0_15_on_a_tiny_game(tmp_path, name):
    steps = {"plain_ppo": 80_000, "mmd": 120_000, "nfsp": 280_000}.get(name, 200_000)
    train(name, tmp_path, steps=steps, measurements=1, planks=1, pawns=2, pawns_to_win=1)
    first, *_, last = log_of(tmp_path)
    assert first["exploitability"] > 0.7 and last["exploitability"] < 0.15


def test_psro_distils_a_policy_that_still_reads_the_observation_at_a_high_rate(tmp_path):
    # A network whose ReLUs have all died ends near 0.875, as random play does.
    small = {"planks": 4, "pawns": 3, "pawns_to_win": 2, "measurements": 1}
    train("psro", tmp_path, steps=300_000, iterations=6, learning_rate=0.03, **small)
    assert log_of(tmp_path)[-1]["exploitability"] < 0.7


def test_psro_plays_the_games_that_each_payoff_is_given(tmp_path, monkeypatch):
    met, counts, meet, solve = [], [], psro.meet, psro.equilibrium

    def noting_meet(batch, policy, population, drawn):
        outcome = meet(batch, policy, population, drawn)
        if len(drawn) == len(population):  # A response trains against four.
            met.extend(outcome[2].tolist())
        return outcome

    def noting_solve(payoffs):
        counts.append(np.bincount(met).tolist())
        met.clear()
        return solve(payoffs)

    monkeypatch.setattr(psro, "meet", noting_meet)
    monkeypatch.setattr(psro, "equilibrium", noting_solve)
    keys = {"num_envs": 100, "iterations": 3, "evaluation": 0, "payoff_games": 250}
    train("psro", tmp_path, steps=15_000, measurements=1, planks=1, pawns=2, pawns_to_win=1, **keys)
    assert counts == [[300], [250, 250]]


@pytest.mark.parametrize("name", ["series_ppo", "series_ppo_gru"])
def test_it_learns_to_beat_members_of_the_crowd_that_it_never_met(tmp_path, monkeypatch, name):
    monkeypatch.setitem(PROTOCOL["crowd"], "scored_series", 250)
    task = PROTOCOL["tasks"]["adapt"] | {"steps": 100_000, "measurements": 1}
    train(name, tmp_path, rollout=4, minibatches=4, learning_rate=0.008, **task)
    first, *_, last = log_of(tmp_path)
    assert first["held_out_reward"] < -0.4 and last["held_out_reward"] > 0


class Cues:
    """Series of three games of one move. The move that wins them all is shown before the first."""

    def __init__(self, count, **_):
        self.count, self.rewards = count, []

    def reset(self):
        self.cue, self.games = np.random.randint(2, size=self.count), 0
        self.info = {
            "action_mask": np.ones((self.count, 2)),
            "game_over": np.ones(self.count, bool),
        }
        return np.eye(2, dtype=np.float32)[self.cue], self.info

    def step(self, actions):
        self.rewards.append(np.where(actions == self.cue, 1.0, -1.0))
        self.games += 1
        ended = np.full(self.count, self.games == 3)
        seen = self.reset()[0] if ended.all() else np.zeros((self.count, 2), np.float32)
        return seen, self.rewards[-1], ended, np.zeros_like(ended), self.info


@pytest.mark.parametrize(("memory", "reward"), [(0, 1 / 3), (8, 1)])
def test_only_the_gru_can_use_what_an_earlier_game_showed(memory, reward):
    torch.manual_seed(0)
    np.random.seed(0)
    envs = Cues(128)
    task = SimpleNamespace(make_env=lambda *_, **__: envs, progress=0, log=lambda **_: None)
    list(islice(series_ppo.series_ppo(task, memory=memory, num_envs=128, rollout=5), 30))
    assert np.mean(envs.rewards[-15:]) == pytest.approx(reward, abs=0.1)


@pytest.mark.parametrize("name", IN_SELF_PLAY)
def test_it_plays_a_race_for_three_or_says_that_it_needs_two(tmp_path, name):
    short = {"steps": 600, "measurements": 1, "num_envs": 2, "hidden": [8], "reward": "money"}
    if name in ("rnad", "psro"):
        with pytest.raises(InputError, match=f"^{name} needs two players$"):
            train(f"giro_tactics_3p_{name}", tmp_path, **short)
    else:
        train(f"giro_tactics_3p_{name}", tmp_path, **short)
        assert len({path.read_bytes()[-64:] for path in tmp_path.glob("snapshots/*")}) == 2


@pytest.mark.parametrize("name", [*IN_SELF_PLAY, "series_ppo", "common"])
def test_it_imports_only_public_names_so_that_a_copy_runs_anywhere(name):
    source = Path(baselines.__path__[0], f"{name}.py").read_text("utf-8")
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.ImportFrom) and (node.level or "ciaogiro" in node.module):
            module = __import__(node.module, fromlist=["*"])
            assert "._" not in node.module
            assert {alias.name for alias in node.names} <= set(module.__all__)


@pytest.mark.parametrize("key", ["memory", "num_envs"])
def test_the_learner_with_a_gru_refuses_a_fraction_for_a_count(tmp_path, key):
    with pytest.raises(InputError, match=f"{key}.*(whole|integer)"):
        train("series_ppo_gru", tmp_path, **PROTOCOL["tasks"]["adapt"], **{key: 2.5})
