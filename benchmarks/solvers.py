"""How long the exact answers take on one thread, with the kernels compiled.

python benchmarks/solvers.py [--repeats N] [--policy BOT] [--lookahead BOT] [--json]

Every repeat starts from nothing: it lists the tables again, and loads its bot again.
"""

import argparse
import json
import resource
import statistics
import sys
import time
from collections.abc import Callable
from functools import partial
from typing import Any

from threadpoolctl import threadpool_limits

from ciaogiro.envs import InputError
from ciaogiro.evaluation import exploitability
from ciaogiro.solvers import solve
from ciaogiro.solvers._solve import solver_for

TARGET_MEGABYTES = 1000

Job = tuple[
    str, Callable[[], float], float | None
]  # Its name, its work, and its target in seconds.


def jobs(policy: str, lookahead: str) -> list[Job]:
    return [
        ("solve ciao_ciao", lambda: solve("ciao_ciao")["value"], 3),
        (f"exploitability of {policy}", partial(exploitability, policy), 2),
        (f"exploitability of {lookahead}", partial(exploitability, lookahead), 2),
        ("solve giro", lambda: solve("giro")["win"][0], None),
        ("solve giro_tactics", lambda: solve("giro_tactics")["value"], None),
        (
            "upper bound of heuristic in giro_tactics",
            partial(exploitability, "heuristic", game="giro_tactics"),
            None,
        ),
    ]


def measure(job: Job, repeats: int) -> dict[str, Any]:
    name, work, target = job
    answer, seconds, cpu_seconds = work(), [], []  # The first call compiles.
    for _ in range(repeats):
        solver_for.cache_clear()
        began, cpu_began = time.perf_counter(), time.process_time()
        work()
        seconds.append(time.perf_counter() - began)
        cpu_seconds.append(time.process_time() - cpu_began)
    return {
        "name": name,
        "answer": answer,
        "seconds": statistics.median(seconds),
        "range": [min(seconds), max(seconds)],
        "cpu_seconds": statistics.median(cpu_seconds),
        "target_seconds": target,
    }


def peak_megabytes() -> float:
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e6


def verdict(measured: float, target: float | None, unit: str) -> str:
    if target is None:
        return ""
    return f"  target {target} {unit}: {'reached' if measured <= target else 'MISSED'}"


def main() -> None:
    parser = argparse.ArgumentParser(description="Time the solvers on the default games.")
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--policy", default="ppo", help="a policy network: a name or a path")
    parser.add_argument("--lookahead", default="best", help="a value network: a name or a path")
    parser.add_argument("--json", action="store_true")
    args = parser.parse_args()
    if args.repeats < 1:
        parser.error("--repeats must be 1 or more")
    try:
        with threadpool_limits(1):
            rows = [measure(job, args.repeats) for job in jobs(args.policy, args.lookahead)]
    except InputError as error:
        parser.error(str(error))
    peak = peak_megabytes()
    if args.json:
        print(json.dumps({"repeats": args.repeats, "jobs": rows, "peak_megabytes": peak}))
        return
    print(f"The answer, the median of {args.repeats} times with their range, and the CPU time")
    for row in rows:
        line = "{name:42} {answer:+.6f}  {seconds:.2f} s ({range[0]:.2f} to {range[1]:.2f})"
        line = (line + "  {cpu_seconds:.2f} CPU s").format(**row)
        print(line + verdict(row["seconds"], row["target_seconds"], "s"))
    print(f"Peak memory of the process: {peak:.0f} MB" + verdict(peak, TARGET_MEGABYTES, "MB"))


if __name__ == "__main__":
    main()
