"""Install the package as a user would, outside the checkout, then train, evaluate and serve.

python .ci/check_install.py wheel|git|light
"""

import json
import re
import shutil
import subprocess
import sys
import tempfile
import urllib.request
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
LIGHT_COMMANDS = [
    "bots",
    "eval best --against heuristic --games 200",
    "eval ppo --players 3 --against heuristic --games 30",
    "league nash heuristic random --set planks=3 --games 100",
    "explain heuristic --set planks=3",
    "solve giro",
    "solve giro --players 3",
]
BEYOND_LIGHT = [
    "demo",
    "train ciao_ciao_2p_ppo --out run",
    "play --port 0",
    "solve ciao_ciao --set planks=3 --plot a.png",
]
LIGHT_PROGRAM = """
import gymnasium, importlib.util
from ciaogiro.envs import make, make_batch, make_parallel
assert not importlib.util.find_spec("torch") and not importlib.util.find_spec("fastapi")
for game in ("ciao_ciao", "giro", "giro_tactics"):
    make(game).reset(), make_parallel(game).reset()
make_batch("ciao_ciao", 4).reset()
gymnasium.make("ciaogiro.adapters:CiaoCiao-v0", opponent="best").reset()
try:
    import ciaogiro.adapters.sb3
except ImportError as error:
    assert "pip install ." in str(error)
"""


def run(*command: object, folder: Path) -> str:
    done = subprocess.run([*map(str, command)], cwd=folder, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{command} failed:\n{done.stdout}{done.stderr}")
    return done.stdout


def copied(folder: Path) -> Path:
    litter = shutil.ignore_patterns(".*", "__pycache__", "*.egg-info", "build", "runs")
    return shutil.copytree(ROOT, folder / "checkout", ignore=litter)


def install(source: str, folder: Path) -> Path:
    """The command of a new environment that has the package."""
    run(sys.executable, "-m", "venv", "venv", folder=folder)
    pip = folder / "venv/bin/pip", "install", "--no-compile", "-c", ROOT / "constraints.txt"
    if source == "wheel":  # `build` makes the source distribution, and the wheel from that.
        run(*pip, "build", folder=folder)
        run(folder / "venv/bin/pyproject-build", "--outdir", folder, copied(folder), folder=folder)
        [package] = map(str, folder.glob("*.whl"))
    else:
        package = f"git+{ROOT.as_uri()}"
    run(*pip, "torch", folder=folder)
    run(*pip, package, folder=folder)
    return folder / "venv/bin/ciaogiro"


def serve(ciaogiro: Path, folder: Path) -> None:
    command = [ciaogiro, "play", "--port", "0", "--bot", "best"]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout is not None
            link = server.stdout.readline().split()[-1]
            fetch = urllib.request.build_opener(urllib.request.ProxyHandler({})).open
            assert re.search(rb"<script", fetch(link, timeout=60).read())
            for file in (ROOT / "play/web/page").iterdir():
                assert fetch(f"{link}page/{file.name}", timeout=60).read() == file.read_bytes()
        finally:
            server.terminate()


def check_light(folder: Path) -> None:
    """The README's two commands, what they promise, and what they say of the rest."""
    run(sys.executable, "-m", "venv", "venv", folder=folder)
    python, ciaogiro = folder / "venv/bin/python", folder / "venv/bin/ciaogiro"
    pip, checkout = (python, "-m", "pip", "install"), copied(folder)
    run(*pip, "-c", "constraints.txt", "-r", "requirements-light.txt", folder=checkout)
    run(*pip, "--no-deps", ".", folder=checkout)
    run(python, "-c", LIGHT_PROGRAM, folder=folder)
    for command in LIGHT_COMMANDS:
        run(ciaogiro, *command.split(), folder=folder)
    for command in BEYOND_LIGHT:
        done = subprocess.run(
            [ciaogiro, *command.split()], cwd=folder, capture_output=True, text=True, timeout=600
        )
        assert done.returncode == 2 and "pip install ." in done.stderr, done
    assert not (folder / "run").exists() and not (folder / "runs").exists()
    files = [file for file in (folder / "venv").rglob("*") if not file.is_symlink()]
    megabytes = sum(file.stat().st_size for file in files) / 1e6
    assert megabytes < 400, megabytes
    print(f"The light install takes {megabytes:.0f} MB, and plays, solves and evaluates.")


def main() -> None:
    if sys.argv[1:] not in (["wheel"], ["git"], ["light"]):
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        if sys.argv[1] == "light":
            return check_light(folder)
        ciaogiro = install(sys.argv[1], folder)
        briefly = "--minutes", 0.02, "--set", "planks=3"
        run(ciaogiro, "train", "ciao_ciao_2p_ppo", *briefly, "--out", "run", folder=folder)
        assert (folder / "run/bot.safetensors").exists()
        result = json.loads(run(ciaogiro, "eval", "best", "--games", 1000, "--json", folder=folder))
        assert result["interval"][0] > 0 and result["exploitability"] < 0.05, result
        serve(ciaogiro, folder)
    print(f"Installed from {sys.argv[1]}, it trains, evaluates a shipped bot and serves the page.")


if __name__ == "__main__":
    main()
