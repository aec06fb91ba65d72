"""The RLlib example runs in adapters/test_rllib.py, with the other tests that start Ray."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.adapters.helpers import EXAMPLES, assert_learns, numbers


def test_openspiel_cfr_nears_the_exact_value(output):
    found, exact = numbers(output("openspiel_cfr"))
    assert found == pytest.approx(exact, abs=0.01)


@pytest.mark.filterwarnings("ignore:an action that the mask forbids")
@pytest.mark.parametrize(
    "name", ["openspiel_nfsp", "openspiel_deep_cfr", "torchrl_ppo", "supersuit_sb3"]
)
def test_its_bot_becomes_harder_to_exploit(output, name):
    assert_learns(output(name))


def test_tianshou_dqn_collects_random_play_and_learns(output):
    assert_learns(printed := output("tianshou_dqn"))
    assert numbers(printed)[-1] > 0.3


def test_benchmarl_ippo_learns_with_its_own_torchrl(tmp_path):
    """`make test-libraries` installs those two in a folder of their own."""
    done = subprocess.run(
        [sys.executable, EXAMPLES / "benchmarl_ippo.py"],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(Path(sys.prefix, "benchmarl"))},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    assert_learns(done.stdout)
