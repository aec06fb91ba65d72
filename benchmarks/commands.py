"""How long each command and public function takes in a new process, in CPU seconds on one core.

python benchmarks/commands.py [PART ...] [--beside CHECKOUT] [--only TEXT] [--write PAGE]

Each job runs with empty caches (cold), then again (warm), and then on a larger input. With
--beside, another checkout of ciaogiro does the same in turn, in this Python.
"""

import argparse
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).parents[1]
PRELUDE = {
    "make": "envs",
    "make_batch": "envs",
    "make_parallel": "envs",
    "make_text": "envs",
    "load_bot": "bots",
    "match": "evaluation",
    "exploitability": "evaluation",
    "best_response": "evaluation",
    "scripted_study": "evaluation",
    "decisions": "solvers",
    "LearnerVectorEnv": "adapters",
}


class Job(NamedTuple):
    """A command's arguments or a Python statement. `larger` is added, or replaces the `{}`."""

    text: str
    larger: str = ""
    usual: str = ""  # What stands in the `{}` otherwise.
    needs: str = ""  # A command that writes its input. It is not timed, and has its own caches.


GAMES = "study rehearse study.toml --people 8 --db games.db"
PARTS = {
    "first": [
        Job("e = make('ciao_ciao'); e.reset(); e.last(); e.step(0)"),
        Job("eval best --against nash"),
        Job("eval best --players 4 --games {}", "10000", "100"),
        Job("eval best --game giro_tactics --players 4 --games {}", "10000", "100"),
        Job("league random heuristic ppo best nash --games {}", "4000", "100"),
    ],
    "commands": [
        Job("--help"),
        Job("bots"),
        Job("eval ppo --players 3 --games {}", "10000", "100"),
        Job("eval heuristic --game giro_tactics", "--games 30000"),
        Job("eval random --game giro --against random", "--players 6"),
        Job("eval adaptive --against crowd --series 10 --games {}", "5000", "200"),
        Job("eval heuristic --games 500 --attack-steps {}", "200000", "20000"),
        Job("explain heuristic", "--set planks=20"),
        Job("solve ciao_ciao", "--set planks=24"),
        Job("solve ciao_ciao --plot perfect.png"),
        Job("solve ciao_ciao --players 3 --set pawns=3 --set planks={}", "8", "4"),
        Job("solve giro", "--players 6"),
        Job("solve giro_tactics"),
        Job("watch best heuristic", "--players 4"),
        Job("watch random --game giro --gif game.gif", "--rules endless.toml"),
        Job("dataset heuristic --out data.npz --games {}", "20000", "100"),
        Job("train ciao_ciao_2p_ppo --set steps={}", "1000000", "20000"),
        Job("study plan study.toml --difference 0.1"),
        Job("study rehearse study.toml --db new.db --people {}", "16", "4"),
        Job("report --db games.db", "--html report.html --moves-csv moves.csv", needs=GAMES),
        Job("bench --seconds 0.01"),
    ],
    "functions": [
        Job("make_batch('ciao_ciao', {}).reset()", "1000000", "64"),
        Job("make_parallel('giro_tactics').reset()"),
        Job("make_text('ciao_ciao').reset()"),
        Job("LearnerVectorEnv('ciao_ciao', num_envs={}).reset()", "100000", "64"),
        Job("load_bot('nash', planks={})", "24", "9"),
        Job("match('ppo', games={})", "100000", "100"),
        Job("exploitability('heuristic', planks={})", "24", "9"),
        Job("best_response('heuristic', planks={})", "24", "9"),
        Job("scripted_study(['crowd'] * {}, ['heuristic'])", "400", "10"),
        Job("decisions('ciao_ciao', planks={})", "16", "9"),
    ],
}
# Nobody gets past these twelve squares, so a race lasts its 1,000 throws.
WALL = ", ".join(f"{{square = {square}, go_to = 1}}" for square in range(3, 15))
ENDLESS = f"aces = []\nopenings = []\nblack_squares = [{WALL}]\n"


def filled(job: Job, is_larger: bool) -> str:
    if "{}" in job.text:
        return job.text.format(job.larger if is_larger else job.usual)
    return f"{job.text} {job.larger}" if is_larger else job.text


def link_package(checkout: Path, folder: Path) -> None:
    """Lay a checkout out in `folder` as it would be installed."""
    (package := folder / "ciaogiro").mkdir()
    folders = [path.parent for path in checkout.resolve().glob("*/__init__.py")]
    for source in *folders, *checkout.resolve().glob("core/*.*"):
        if source.name not in ("core", "tests"):
            (package / source.name).symlink_to(source)


def run(text: str, package: Path, caches: Path, inputs: Path) -> tuple[float, float] | None:
    """CPU seconds and peak megabytes, or None if it fails. It runs in a copy of `inputs`."""
    names = [name for name in PRELUDE if f"{name}(" in re.findall(r"\w+\(", text)]
    imports = "".join(f"from ciaogiro.{PRELUDE[name]} import {name}\n" for name in names)
    arguments = ["-c", imports + text] if names else ["-m", "ciaogiro", *shlex.split(text)]
    variables = {"PYTHONPATH": package, "NUMBA_CACHE_DIR": caches, "XDG_CACHE_HOME": caches}
    environment = os.environ | {"OMP_NUM_THREADS": "1"} | {k: str(v) for k, v in variables.items()}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)
    with tempfile.TemporaryFile() as output:
        process = subprocess.Popen(
            [sys.executable, *arguments], cwd=inputs, env=environment, stdout=output, stderr=output
        )
        _, process.returncode, usage = os.wait4(process.pid, 0)
        if process.returncode:
            output.seek(0)
            print(f"{text} failed: {output.read().decode()[-300:]}", file=sys.stderr)
            return None
    megabytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return usage.ru_utime + usage.ru_stime, megabytes


def measure(job: Job, checkout: Path) -> list[tuple[float, float] | None]:
    """Cold, warm, and warm on the larger input if there is one."""
    with tempfile.TemporaryDirectory() as name:
        folder, inputs = Path(name), Path(name, "inputs")
        link_package(checkout, folder)
        inputs.mkdir()
        shutil.copy(checkout / "configs/studies/ciao_ciao.toml", inputs / "study.toml")
        (inputs / "endless.toml").write_text(ENDLESS)
        # Python's own bytecode is written on installing, so that is not part of a cold start.
        subprocess.run([sys.executable, "-m", "compileall", "-q", *folder.glob("ciaogiro/*")])
        if job.needs:
            run(job.needs, folder, folder / "other caches", inputs)
        found = []
        for number, is_larger in enumerate([False, False, True] if job.larger else [False, False]):
            copy = shutil.copytree(inputs, folder / f"run {number}")
            found.append(run(filled(job, is_larger), folder, folder / "caches", copy))
            for solution in folder.glob("caches/ciaogiro/*.npz"):  # Warm means compiled, no more.
                solution.unlink()
    return found


def cell(results: list[tuple[float, float] | None], column: int, form: str) -> str:
    ours, *theirs = (format(each[column], form) if each else "fails" for each in results)
    return f"{ours} ({theirs[0]})" if theirs else ours


def row(job: Job, checkouts: list[Path]) -> str:
    runs = [list(each) for each in zip(*(measure(job, c) for c in checkouts), strict=True)]
    cold, warm, *larger = (cell(results, 0, ".2f") for results in runs)
    changed = f"`{job.larger}`" if job.larger else ""
    cells = [f"`{filled(job, False)}`", cold, warm, changed, "".join(larger)]
    return f"| {' | '.join([*cells, cell(runs[-1], 1, '.0f')])} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of {', '.join(PARTS)}")
    parser.add_argument("--beside", type=Path, help="a checkout, whose figures go in brackets")
    parser.add_argument("--only", default="", help="the jobs that hold this text")
    parser.add_argument("--write", type=Path, help="a page, whose table this one replaces")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"there is no part {unknown.pop()}")
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, [max(os.sched_getaffinity(0))])
    checkouts = [ROOT, options.beside] if options.beside else [ROOT]
    lines = [
        "| Job | Cold | Warm | With | Warm | Peak MB |",
        "| --- | --- | --- | --- | --- | --- |",
    ]
    print(*lines, sep="\n")
    for job in (job for part in options.parts or PARTS for job in PARTS[part]):
        if options.only in job.text:
            lines.append(row(job, checkouts))
            print(lines[-1], flush=True)
    if options.write:
        page, table = options.write.read_text("utf-8"), "\n".join(lines) + "\n"
        old = re.search(rf"^{re.escape(lines[0])}\n(\|.*\n)*", page, re.MULTILINE)
        if not old:
            parser.error(f"{options.write} has no table that begins with {lines[0]}")
        options.write.write_text(page.replace(old[0], table), "utf-8")


if __name__ == "__main__":
    main()
