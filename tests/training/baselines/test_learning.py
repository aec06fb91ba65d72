"""The baselines learn, on any game with choices, and are examples that a user can copy."""

import ast
from pathlib import Path

import pytest

from ciaogiro.envs import InputError
from ciaogiro.training import baselines, train
from ciaogiro.training._config import BASELINES

from ..runs import log_of

pytestmark = pytest.mark.usefixtures("no_curves")


@pytest.mark.parametrize("name", BASELINES)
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


@pytest.mark.parametrize("name", BASELINES)
def test_it_plays_a_race_for_three_or_says_that_it_needs_two(tmp_path, name):
    short = {"steps": 600, "measurements": 1, "num_envs": 2, "hidden": [8], "reward": "money"}
    if name in ("rnad", "psro"):
        with pytest.raises(InputError, match=f"^{name} needs two players$"):
            train(f"giro_tactics_3p_{name}", tmp_path, **short)
    else:
        train(f"giro_tactics_3p_{name}", tmp_path, **short)
        assert len({path.read_bytes()[-64:] for path in tmp_path.glob("snapshots/*")}) == 2


@pytest.mark.parametrize("name", [*BASELINES, "common"])
def test_it_imports_only_public_names_so_that_a_copy_runs_anywhere(name):
    source = Path(baselines.__path__[0], f"{name}.py").read_text("utf-8")
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.ImportFrom) and (node.level or "ciaogiro" in node.module):
            module = __import__(node.module, fromlist=["*"])
            assert "._" not in node.module
            assert {alias.name for alias in node.names} <= set(module.__all__)
