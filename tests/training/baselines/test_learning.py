"""The baselines learn, on any game with choices, and are examples that a user can copy."""

import ast
from pathlib import Path

import pytest

from ciaogiro.envs import InputError
from ciaogiro.training import baselines, train
from ciaogiro.training._config import BASELINES

pytestmark = pytest.mark.usefixtures("no_curves")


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
