"""How long the exact answers take, with the kernels compiled, and how much memory they need.

python benchmarks/solvers.py [--players 2|3] [--repeats N] [--policy BOT] [--lookahead BOT] [--json]

Every repeat starts from nothing, in a process of its own with an empty cache folder: it lists the
states again, and loads its bot again. With three players one repeat takes about 20 minutes of
CPU time, spread over the cores.
"""

import argparse
import json
import multiprocessing
import os
import resource
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from typing import Any

from threadpoolctl import threadpool_limits

from ciaogiro.envs import InputError
from ciaogiro.evaluation import exploitability
from ciaogiro.solvers import solve

Job = tuple[str, Callable[..., Any], str]  # Its name, its work, and the game.

# Small settings, on which each job first loads its kernels.
SMALL = {
    "ciao_ciao": {"planks": 2, "pawns": 2},
    "giro": {"max_turns": 5},
    "giro_tactics": {"finish": 13, "aces": [], "openings": [], "black_squares": []},
}


def jobs(players: int, policy: str, lookahead: str) -> list[Job]:
    bots = [policy, lookahead] if players == 2 else ["heuristic", policy, lookahead]
    found: list[Job] = [("solve ciao_ciao", solve, "ciao_ciao")]
    found += [(f"exploitability of {b}", partial(exploitability, b), "ciao_ciao") for b in bots]
    if players == 2:
        bound = partial(exploitability, "heuristic")
        found += [(f"solve {game}", solve, game) for game in ("giro", "giro_tactics")]
        found += [("upper bound of heuristic in giro_tactics", bound, "giro_tactics")]
    return found


def once(job: Job, players: int) -> dict[str, float]:
    _, work, game = job
    with tempfile.TemporaryDirectory() as cache, threadpool_limits(1):
        os.environ["XDG_CACHE_HOME"] = cache
        warm_up = work if work is solve else partial(exploitability, "heuristic")
        warm_up(game=game, num_players=players, **SMALL[game])
        began, cpu_began = time.perf_counter(), time.process_time()
        answer = work(game=game, num_players=players)
        seconds, cpu_seconds = time.perf_counter() - began, time.process_time() - cpu_began
    if isinstance(answer, dict):
        answer = answer["value"] if "value" in answer else answer["win"][0]
    unit = 1 if sys.platform == "darwin" else 1024
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e6
    return {"answer": answer, "seconds": seconds, "cpu_seconds": cpu_seconds, "megabytes": peak}


def measure(job: Job, players: int, repeats: int) -> dict[str, Any]:
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        runs = [pool.apply(once, (job, players)) for _ in range(repeats)]
    medians = {key: statistics.median(run[key] for run in runs) for key in runs[0]}
    seconds = [run["seconds"] for run in runs]
    return {"name": job[0], **medians, "range": [min(seconds), max(seconds)]}


def main() -> None:
    parser = argparse.ArgumentParser(description="Time the solvers on the default games.")
    parser.add_argument("--players", type=int, choices=(2, 3), default=2)
    parser.add_argument("--repeats", type=int, help="default: 5 for two players, and 1 for three")
    parser.add_argument("--policy", default="ppo", help="a policy network: a name or a path")
    parser.add_argument("--lookahead", default="best", help="a value network: a name or a path")
    parser.add_argument("--only", default="", help="the jobs whose names hold this")
    parser.add_argument("--json", action="store_true")
    args = parser.parse_args()
    repeats = (5 if args.players == 2 else 1) if args.repeats is None else args.repeats
    if repeats < 1:
        parser.error("--repeats must be 1 or more")
    chosen = [job for job in jobs(args.players, args.policy, args.lookahead) if args.only in job[0]]
    try:
        rows = [measure(job, args.players, repeats) for job in chosen]
    except InputError as error:
        parser.error(str(error))
    if args.json:
        print(json.dumps({"repeats": repeats, "jobs": rows}))
        return
    print(f"The answer, the median of {repeats} times with their range, CPU time and peak memory")
    for row in rows:
        line = "{name:42} {answer:+.6f}  {seconds:.2f} s ({range[0]:.2f} to {range[1]:.2f})"
        print((line + "  {cpu_seconds:.2f} CPU s  {megabytes:.0f} MB").format(**row))


if __name__ == "__main__":
    main()
