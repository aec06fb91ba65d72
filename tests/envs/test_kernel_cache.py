"""Compiled code in fresh processes: the cache, a read-only install, and checked bounds."""

import os
import subprocess
import sys
from pathlib import Path

RULE = """
from ciaogiro.envs._kernel import kernel
from .numbers import STEP

@kernel
def advance(square):
    return square + STEP
"""
CALLER = """
from ciaogiro.envs._kernel import kernel
from .rule import advance

@kernel
def turn(square):
    return advance(square)

print(turn(0), len(turn.stats.cache_hits))
"""


def python(*arguments, folder, **variables):
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": "1"} | variables
    done = subprocess.run(
        [sys.executable, *arguments], cwd=folder, env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def write_package(folder):
    (folder / "game").mkdir()
    for name, source in {
        "__init__": "",
        "numbers": "STEP = 1",
        "rule": RULE,
        "turn": CALLER,
    }.items():
        (folder / "game" / f"{name}.py").write_text(source)


def test_a_change_two_imports_away_is_never_served_stale(tmp_path):
    write_package(tmp_path)
    assert python("-m", "game.turn", folder=tmp_path) == "1 0\n"
    assert python("-m", "game.turn", folder=tmp_path) == "1 1\n"
    (tmp_path / "game" / "numbers.py").write_text("STEP = 2")
    assert python("-m", "game.turn", folder=tmp_path) == "2 0\n"


def test_kernels_compile_with_nowhere_to_cache(tmp_path):
    write_package(tmp_path)
    # Files in the way stop root too, which permissions would not.
    (blocked := tmp_path / "game" / "__pycache__").touch()
    homes = {"HOME": str(blocked), "XDG_CACHE_HOME": str(blocked), "NUMBA_CACHE_DIR": ""}
    for _ in range(2):
        assert python("-m", "game.turn", folder=tmp_path, **homes) == "1 0\n"


def test_no_kernel_reads_out_of_bounds():
    here = Path(__file__).parent
    tests = [*here.glob("test_*_rules.py"), here / "test_properties.py"]
    root, quiet = here.parent.parent, ("-q", "-p", "no:cacheprovider")
    output = python("-m", "pytest", *quiet, *tests, folder=root, NUMBA_BOUNDSCHECK="1")
    assert " passed" in output
