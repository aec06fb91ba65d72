"""CPU time for `ciao_ciao_2p_ppo` to reach an exploitability of 0.15. It takes about 5 minutes.

python benchmarks/learning.py [--seeds 0 1 2]
"""

import argparse
import tempfile
from typing import Any

import numpy as np

from ciaogiro.training import train

CONFIG, GOAL = "ciao_ciao_2p_ppo", 0.15


def cpu_seconds_to_goal(seed: int) -> float:
    """Measuring included, and interpolated between the measurements on either side."""
    rows = []

    def until_there(row: dict[str, Any]) -> bool:
        rows.append((row["exploitability"], row["cpu_seconds"]))
        return row["exploitability"] > GOAL

    with tempfile.TemporaryDirectory() as folder:
        train(CONFIG, folder, seed=seed, callback=until_there)
    if rows[-1][0] > GOAL:
        return float("inf")
    exploitabilities, seconds = zip(rows[-1], rows[-2], strict=True)
    return float(np.interp(GOAL, exploitabilities, seconds))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2], metavar="S")
    for seed in parser.parse_args().seeds:
        print(f"Seed {seed}: {cpu_seconds_to_goal(seed):.0f} CPU seconds to {GOAL}", flush=True)


if __name__ == "__main__":
    main()
