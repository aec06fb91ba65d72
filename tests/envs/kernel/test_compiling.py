"""Compiled code in fresh processes: the cache, a read-only install, and checked bounds."""

import os
import pickle
import subprocess
import sys
from pathlib import Path

import pytest

from ciaogiro.envs import make_batch
from ciaogiro.envs._kernel._lanes import VECTOR_BITS, vector_bits

from ..games import GAMES

ROOT = Path(__file__).parents[3]
RULE = """
from ciaogiro.envs._kernel import kernel
{imports}

@kernel
def advance(square):
    return square + {step}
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


def write_package(folder, imports="from .numbers import STEP", step="STEP"):
    (folder / "game").mkdir()
    for name, source in {
        "__init__": "",
        "numbers": "STEP = 1",
        "rule": RULE.format(imports=imports, step=step),
        "turn": CALLER,
    }.items():
        (folder / "game" / f"{name}.py").write_text(source)


@pytest.mark.parametrize(
    ("imports", "step"),
    [
        ("from .numbers import STEP", "STEP"),
        ("import game.numbers as n", "n.STEP"),
        ("import game.numbers", "game.numbers.STEP"),
        ("STEPS = (__import__('importlib').import_module('game.numbers').STEP,)", "STEPS[0]"),
    ],
)
def test_a_change_two_imports_away_is_never_served_stale(tmp_path, imports, step):
    write_package(tmp_path, imports, step)
    assert python("-m", "game.turn", folder=tmp_path, NUMBA_CACHE_DIR="") == "1 0\n"
    assert python("-m", "game.turn", folder=tmp_path, NUMBA_CACHE_DIR="") == "1 1\n"
    (tmp_path / "game" / "numbers.py").write_text("STEP = 2")
    assert python("-m", "game.turn", folder=tmp_path, NUMBA_CACHE_DIR="") == "2 0\n"


def test_a_kernel_whose_callee_has_moved_is_compiled_again(tmp_path):
    write_package(tmp_path)
    assert python("-m", "game.turn", folder=tmp_path, NUMBA_CACHE_DIR="") == "1 0\n"
    (tmp_path / "game" / "rule.py").rename(tmp_path / "game" / "moved.py")
    (tmp_path / "game" / "turn.py").write_text(CALLER.replace(".rule", ".moved"))
    assert python("-m", "game.turn", folder=tmp_path, NUMBA_CACHE_DIR="") == "1 0\n"


COMMAND = """
from ciaogiro._progress import telling_of_compiling
import sys
sys.stderr = sys.stdout
with telling_of_compiling():
    import game.turn
    game.turn.turn(0.5)
"""


def test_a_command_says_once_that_it_compiles_and_only_when_it_does(tmp_path):
    write_package(tmp_path)
    cache = {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    notice = "Compiling, which takes some seconds. This happens once.\n"
    assert python("-c", COMMAND, folder=tmp_path, **cache) == notice + "1 0\n"
    assert python("-c", COMMAND, folder=tmp_path, **cache) == "1 1\n"


def test_a_first_step_from_the_cache_loads_none_of_numbas_library_of_functions():
    program = """import sys
from ciaogiro.envs import make
env = make("ciao_ciao"); env.reset(); env.last(); env.step(0)
print("numba.np.arraymath" in sys.modules)"""
    assert [python("-c", program, folder=ROOT) for _ in range(2)][-1] == "False\n"


@pytest.mark.skipif(sys.platform == "win32", reason="no variable moves Numba's last cache")
def test_kernels_compile_with_nowhere_to_cache(tmp_path):
    write_package(tmp_path)
    # Files in the way stop root too, which permissions would not.
    (blocked := tmp_path / "game" / "__pycache__").touch()
    homes = {"HOME": str(blocked), "XDG_CACHE_HOME": str(blocked), "NUMBA_CACHE_DIR": ""}
    for _ in range(2):
        assert python("-m", "game.turn", folder=tmp_path, **homes) == "1 0\n"
    assert "in every run until NUMBA_CACHE_DIR" in python("-c", COMMAND, folder=tmp_path, **homes)


@pytest.mark.skipif(sys.platform == "win32", reason="it has no limit on a file's size")
def test_a_full_disk_or_a_damaged_file_means_compiling_again(tmp_path):
    write_package(tmp_path)
    cache = {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    full = "import resource as r; r.setrlimit(r.RLIMIT_FSIZE, (99, 99)); import game.turn"
    assert python("-c", full, folder=tmp_path, **cache) == "1 0\n"
    assert not list((tmp_path / "cache").glob("*.*"))
    assert python("-m", "game.turn", folder=tmp_path, **cache) == "1 0\n"
    for file in (tmp_path / "cache").glob("*.nbc"):
        file.write_bytes(file.read_bytes()[:-1])
    assert python("-m", "game.turn", folder=tmp_path, **cache) == "1 0\n"


PLAY = """
import hashlib, json, pickle, numpy as np
from tests.envs.games import play_out, random_actions, start
seen, rng = hashlib.sha256(), np.random.default_rng(0)
for game in {games}:
    {play}
print(seen.hexdigest())
"""


def test_one_game_steps_without_the_compiler():
    play = "seen.update(json.dumps(play_out(start(game, 3, history=2), 0)).encode())"
    program = PLAY.format(games=GAMES, play=play)
    compiled = python("-c", program, folder=ROOT)
    assert (
        python("-W", "error::RuntimeWarning", "-c", program, folder=ROOT, NUMBA_DISABLE_JIT="1")
        == compiled
    )


@pytest.mark.parametrize(
    ("name", "features"), [("generic", ""), ("nehalem", "+sse4.1,+sse4.2"), ("haswell", "+avx2")]
)
def test_another_processor_goes_on_with_a_pickled_batch_alike(name, features, tmp_path):
    if features and VECTOR_BITS < 256:
        pytest.skip("this processor could not run that code")
    batch = make_batch("giro_tactics", 45, 3, seed=0, history=2, dtype="uint8")
    (tmp_path / "batch").write_bytes(pickle.dumps((batch, batch.reset())))
    play = f"""batch, step = pickle.load(open({str(tmp_path / "batch")!r}, 'rb'))
    for _ in range(99):
        step = batch.step(random_actions(step, rng))
        seen.update(step.observation)"""
    program = PLAY.format(games=["giro_tactics"], play=play)
    target = {"NUMBA_CPU_NAME": name, "NUMBA_CPU_FEATURES": features}
    assert python("-c", program, folder=ROOT, **target) == python("-c", program, folder=ROOT)


@pytest.mark.parametrize(
    ("triple", "features", "bits"),
    [
        ("x86_64-unknown-linux-gnu", "+sse2,-sse4.1,-avx2", 0),
        ("x86_64-unknown-linux-gnu", "+sse4.1,-avx2", 128),
        ("x86_64-pc-windows-msvc", "+avx2,-avx512f,+sse4.1", 256),
        ("x86_64-unknown-linux-gnu", "+avx2,+avx512f", 512),
        ("aarch64-unknown-linux-gnu", "+crc,+neon,+sve", 128),
        ("arm64-apple-darwin24.1.0", "", 128),
        ("riscv64-unknown-linux-gnu", "", 0),
    ],
)
def test_lanes_are_chosen_by_the_targets_vectors(triple, features, bits):
    assert vector_bits(triple, features) == bits


FOR_ARM = """
import inspect, re
from llvmlite import binding
from ciaogiro.envs import make_batch
batch = make_batch("giro_tactics", 1, history=2, dtype="uint8")
loop = inspect.getclosurevars(batch._loops.advance_blocks).nonlocals["dispatcher"]
batch.reset()
[compiled] = loop.overloads.values()
code = compiled.library._get_module_for_linking().clone()
binding.initialize_all_targets()
binding.initialize_all_asmprinters()
code.triple = "aarch64-unknown-linux-gnu"
machine = binding.Target.from_triple(code.triple).create_target_machine(opt=1)
code.data_layout = str(machine.target_data)
print(len(re.findall(r"v\\d+\\.4s", machine.emit_assembly(code))))
"""


@pytest.mark.skipif(VECTOR_BITS < 256, reason="it needs an x86 that can run code for SSE4.2")
def test_the_lanes_of_128_bits_compile_to_neon():
    target = {"NUMBA_CPU_NAME": "nehalem", "NUMBA_CPU_FEATURES": "+sse4.1,+sse4.2"}
    assert int(python("-c", FOR_ARM, folder=ROOT, **target)) > 200


def test_no_kernel_reads_out_of_bounds():
    tests = [f"tests/envs/{game}/test_rules.py" for game in GAMES]
    tests += ["tests/envs/test_properties.py", "tests/strategy/test_small_strategies.py"]
    quiet = "-q", "-p", "no:cacheprovider"
    checked = {
        "NUMBA_BOUNDSCHECK": "1",
        "NUMBA_OPT": "0",
    }  # Optimising takes longer than the tests.
    assert " passed" in python("-m", "pytest", *quiet, *tests, folder=ROOT, **checked)
