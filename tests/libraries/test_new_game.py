"""The game in tests/new_game needs no line in any library's adapter."""

import subprocess
import sys
from pathlib import Path

from ciaogiro import envs
from ciaogiro.adapters.rllib import make_config

FOLDER = str(Path(__file__).parents[1] / "new_game" / "envs")


def test_openspiel_registers_it():
    """OpenSpiel registers games for good, so this takes a process of its own."""
    program = """
import sys, ciaogiro.envs
ciaogiro.envs.__path__.append(sys.argv[1])
import pyspiel, ciaogiro.adapters.openspiel
pyspiel.random_sim_test(pyspiel.load_game("coin"), 20, False, False)
print(pyspiel.load_game("coin").max_game_length())
"""
    assert subprocess.check_output([sys.executable, "-c", program, FOLDER]).split() == [b"2"]


def test_rllib_has_an_environment_and_a_module_for_it(monkeypatch):
    monkeypatch.setattr(envs, "__path__", [*envs.__path__, FOLDER])
    config = make_config("coin")
    env = config.env(config.env_config)
    assert list(env.reset(seed=0)[0]) == ["player_0"]
    module = config.get_multi_rl_module_spec(env=env).build()["shared"]
    assert module.network().sizes == [4, 128, 128, 2]
