"""Check the baselines, run the protocol, and write the results that the package ships.

python benchmarks/published_results.py [--out runs/published] [--workers N] [--task T]

It takes about an hour of one core. It keeps finished runs, so it can be stopped at any time.
After each row it writes configs/benchmark/results.json, and the table and picture of the manual.
"""

import argparse
import json
import re
import shutil
import tempfile
from pathlib import Path
from typing import Any

from ciaogiro.training import compare, train

ROOT = Path(__file__).parents[1]
RESULTS, PAGE = ROOT / "configs/benchmark/results.json", ROOT / "docs/benchmark.md"
BASELINES, TWO_PLAYERS_ONLY = ["plain_ppo", "mmd", "rnad", "nfsp", "psro"], ["rnad", "psro"]
TASKS = ["small", "three", "standard"]
TINY = {"planks": 1, "pawns": 2, "pawns_to_win": 1}
SMALL = {"planks": 4, "pawns": 3, "pawns_to_win": 2}
# The defaults of IIG-RL-Benchmark's MMD. 74 games are about its batch of 1,024 steps.
LIKE_IIG = {"hidden": [512] * 3, "num_envs": 74, "epochs": 4, "minibatches": 4, "clip": 0.1}
LIKE_IIG |= {
    "learning_rate": 2.5e-4,
    "gae_lambda": 0.95,
    "entropy": 0.05,
    "annealing": 1,
    "kl": 0.05,
}


def check(algorithm: str, folder: Path, **keys: Any) -> None:
    resume = (folder / "config.toml").exists()
    train(algorithm, folder, resume=resume, steps=300_000, measurements=3, **keys)
    rows = map(json.loads, (folder / "log.jsonl").read_text().splitlines())
    thirds = [f"{row['exploitability']:.3f}" for row in rows if "exploitability" in row]
    print(f"{folder.name}, at the thirds of 300,000 steps: {', '.join(thirds[1:])}", flush=True)


def publish(new: list[dict[str, Any]], protocol: int) -> None:
    shipped = json.loads(RESULTS.read_text())
    kept = shipped["results"] if shipped["protocol"] == protocol else []
    rows = {(row["task"], row["algorithm"]): row for row in (*kept, *new)}
    short = json.loads(json.dumps(list(rows.values())), parse_float=lambda x: round(float(x), 6))
    lines = ",\n".join(map(json.dumps, short))
    RESULTS.write_text(f'{{"protocol": {protocol}, "results": [\n{lines}\n]}}\n')
    tasks = [task for task in ("small", "standard", "three") if any(task == t for t, _ in rows)]
    with tempfile.TemporaryDirectory() as folder:
        compare([], folder, task=tasks)
        shutil.copy(Path(folder, "curves.png"), ROOT / "docs/images/benchmark.png")
        table = Path(folder, "table.md").read_text().partition("\n\n")[0] + "\n"
    PAGE.write_text(
        re.sub(r"(?m)^\| Task \| Algorithm.*\n(\|.*\n)*", lambda _: table, PAGE.read_text())
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=Path("runs/published"), metavar="DIR")
    parser.add_argument("--workers", type=int, metavar="N", help="by default one on each core")
    parser.add_argument("--task", action="append", choices=TASKS, help="by default all")
    args = parser.parse_args()
    for name in BASELINES:
        check(name, args.out / "checks" / f"{name}_tiny", **TINY)
    check("mmd", args.out / "checks" / "mmd_like_iig", **SMALL, **LIKE_IIG)
    for task in args.task or TASKS:
        for name in (*BASELINES, "ppo"):
            if task != "three" or name not in TWO_PLAYERS_ONLY:
                found = compare(name, args.out / "runs", task=task, workers=args.workers)
                print(f"{name} on {task}: {found['results'][0]['mean']:.4f}", flush=True)
                publish(found["results"], found["protocol"])


if __name__ == "__main__":
    main()
