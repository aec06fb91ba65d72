"""A game needs only its folder in `envs/`, and what it lacks is refused by name.

The folder is in tests/new_game, and is found by adding that to the package's path.
"""

import io
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from pettingzoo.test import api_test
from sb3_contrib import MaskablePPO

from ciaogiro import envs, strategy
from ciaogiro.adapters.sb3 import export, make_vec_env
from ciaogiro.envs import InputError, make, make_batch
from ciaogiro.evaluation import best_response, exploitability, league, match
from ciaogiro.training import attack, train

FOLDERS = Path(__file__).parent / "new_game"


@pytest.fixture(autouse=True)
def installed(monkeypatch, tmp_path):
    monkeypatch.setattr(envs, "__path__", [*envs.__path__, str(FOLDERS / "envs")])
    monkeypatch.chdir(tmp_path)


@pytest.mark.filterwarnings("ignore::UserWarning:pettingzoo")
def test_it_has_an_aec_environment():
    api_test(env := make("coin"))
    env.reset(options={"dice": [1]})
    env.step(1)
    env.step(0)
    assert env.rewards == {"player_0": 1, "player_1": -1}


def test_it_has_a_batch_environment():
    batch = make_batch("coin", 100, seed=0)
    coins = batch.reset().observation[:, batch.observation_slices["coin"]].argmax(axis=1)
    batch.step(np.ones(100, int))
    step = batch.step(np.zeros(100, int))
    assert step.terminated.all() and 0 < coins.sum() < 100
    assert step.rewards[:, 0].tolist() == (2 * coins - 1).tolist()


def test_ppo_learns_it(tmp_path, no_curves):
    bot = train("coin_2p_ppo", tmp_path, steps=40_000, num_envs=128, minibatch=256, measurements=1)
    assert match(bot, "random", games=2000).by_seat[1] > 0.9  # Random play gets 0.5.


def test_it_can_be_attacked_without_a_planner():
    assert attack("random", game="coin", steps=80_000, games=1000).match.by_seat[1] > 0.8


def test_gymnasium_registers_it():
    """Games are registered on import, so this takes a process of its own."""
    program = """
import sys, ciaogiro.envs
ciaogiro.envs.__path__.append(sys.argv[1])
import gymnasium, ciaogiro.adapters
from gymnasium.utils.env_checker import check_env
check_env(gymnasium.make("Coin-v0").unwrapped, skip_render_check=True)
vector = gymnasium.make_vec("Coin-v0", 8)
vector.reset(seed=0)
assert vector.step([0] * 8)[2].all()
"""
    subprocess.run([sys.executable, "-c", program, FOLDERS / "envs"], check=True)


def test_sb3_trains_on_it_and_exports():
    model = MaskablePPO("MlpPolicy", make_vec_env("coin", 16), n_steps=8, seed=0).learn(1)
    export(model, "coin.safetensors")
    assert match("coin.safetensors", "random", games=10).games == 10


def echo(observations, masks):
    return observations[:, :2] + observations[:, 2:]


def test_it_has_matches_and_leagues():
    assert match(echo, echo, game="coin", games=20, series=2).by_seat == (-1, 1)
    ratings = league({"echo": echo, "random": "random"}, game="coin", games=400).ratings
    assert ratings[0] > ratings[1] + 100


def test_the_commands_need_no_bot_but_random(ciaogiro, monkeypatch):
    assert ciaogiro("eval", "random", "--game", "coin", "--against", "random").status == 0
    monkeypatch.setattr(sys, "stdin", io.StringIO("heads\n" * 4))
    played = ciaogiro("play", "--terminal", "--game", "coin", "--games", 4)
    assert played.status == 0 and played.out.count("Your reward") == 4
    report = ciaogiro("report", "--html", "report.html", "--json")
    assert report.status == 0 and "coin" in json.dumps(json.loads(report.out))


@pytest.mark.parametrize(
    ("arguments", "lack"),
    [
        (["solve", "coin"], "solution"),
        (["solve", "coin", "--plot", "coin.png"], "perfect play figure"),
        (["eval", "nash", "--game", "coin"], "nash bot"),
        (["eval", "random", "--game", "coin"], "heuristic bot"),
        (["train", "coin_2p_lookahead", "--out", "run"], "planner"),
    ],
)
def test_a_command_names_the_part_that_it_lacks(ciaogiro, arguments, lack):
    status, _, err = ciaogiro(*arguments)
    assert status == 2 and f"coin has no {lack}" in err


@pytest.mark.parametrize(
    ("function", "lack"), [(exploitability, "solver"), (best_response, "best response")]
)
def test_a_function_names_the_part_that_it_lacks(function, lack):
    with pytest.raises(InputError, match=f"coin has no {lack}"):
        function("random", game="coin")


def test_a_folder_in_strategy_gives_it_a_part(monkeypatch):
    monkeypatch.setattr(strategy, "__path__", [*strategy.__path__, str(FOLDERS / "strategy")])
    assert match("heuristic", game="coin", games=20).by_seat == (-1, 1)


@pytest.mark.parametrize("actions", [31, 32])
def test_a_game_may_have_31_actions(monkeypatch, actions):
    monkeypatch.setattr(envs._registry.GAMES["coin_v0"], "action_names", ("call",) * actions)
    if actions > 31:
        with pytest.raises(InputError, match="coin has 32 actions, and a game may have 31"):
            make("coin")
    else:
        (env := make("coin")).reset()
        assert env.last()[0]["action_mask"].tolist() == [1, 1] + [0] * 29
