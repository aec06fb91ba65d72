"""Which folder may import which, and what an import loads."""

import ast
import subprocess
import sys
from importlib.util import resolve_name
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
BASE = {"envs", "solvers", "bots"}
MAY_IMPORT = {
    "envs": set(),
    "solvers": {"envs"},
    "bots": {"envs", "solvers"},
    "adapters": BASE,
    "evaluation": BASE,
    "training": BASE | {"adapters", "evaluation"},
    "play": BASE | {"evaluation"},
    "cli": BASE | {"adapters", "evaluation", "training", "play"},
}


def imported_by(path):
    package = ".".join(["ciaogiro", *path.relative_to(ROOT).parts[:-1]])
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            origin = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{origin}.{alias.name}" for alias in node.names)


@pytest.mark.parametrize("folder", MAY_IMPORT)
def test_a_folder_imports_only_those_below_it(folder):
    names = {name for path in (ROOT / folder).rglob("*.py") for name in imported_by(path)}
    ours = {name.split(".")[1] for name in names if name.startswith("ciaogiro.")}
    assert ours and ours <= MAY_IMPORT[folder] | {folder}


def test_playing_a_shipped_bot_loads_no_heavy_library(tmp_path):
    program = """
import sys
from ciaogiro.bots import load_bot
from ciaogiro.envs import make
env = make("ciao_ciao", render_mode="ansi")
env.reset()
env.step(load_bot("best").act(env.last()[0]))
env.render()
print(*sys.modules)
"""
    loaded = set(
        subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path, text=True).split()
    )
    assert "ciaogiro.bots" in loaded
    assert not loaded & {"torch", "fastapi", "uvicorn", "matplotlib", "PIL", "pygame", "envs"}
