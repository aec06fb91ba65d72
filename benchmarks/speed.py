"""Our speed beside the peers', in one run. It needs Linux and a quiet machine.

python benchmarks/speed.py [PART]... [--plot FILE]
"""

# Only `make bench` installs the peers.
# pyright: reportMissingImports=false

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import tomllib
import tracemalloc
from collections.abc import Callable, Iterable
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import paths
import peers
from paths import NUM_ENVS, Work, rate

from ciaogiro.envs import make, make_batch

MOST_PLAYERS = {"ciao_ciao": 4, "giro": 6, "giro_tactics": 6}
GAMES = tuple(MOST_PLAYERS)
VARIANTS: list[dict[str, Any]] = [{}, {"copy": True}, {"dtype": "uint8"}, {"history": 4}]
OPPONENTS = [*product(("ciao_ciao", "giro_tactics"), ("random", "heuristic")), ("ciao_ciao", "ppo")]
TARGETS = {"haswell": "+avx2", "nehalem": "+ssse3,+sse4.1,+sse4.2", "generic": ""}
REPEATS, SECONDS = 5, 0.12
CORES = sorted(os.sched_getaffinity(0))

Rates = dict[str, np.ndarray]
Timer = Callable[[], float]  # Times a path once, and gives its decisions a second.
_K = TypeVar("_K")


class Worker:
    """Another process on the same core, which runs `paths` only while it is asked to."""

    def __init__(self, **variables: str) -> None:
        command, pipe = [sys.executable, paths.__file__], subprocess.PIPE
        environment = os.environ | {"OMP_NUM_THREADS": "1"} | variables
        self._process: Any = subprocess.Popen(
            command, env=environment, stdin=pipe, stdout=pipe, text=True
        )

    def timer(self, path: str, **options: Any) -> Timer:
        def ask() -> float:
            print(json.dumps([path, options, SECONDS]), file=self._process.stdin, flush=True)
            return float(self._process.stdout.readline())

        return ask


def timer(work: Work) -> Timer:
    return partial(rate, work, SECONDS)


def pin(cores: int) -> None:
    """Confine every thread of this process, the libraries' pools included."""
    for thread in os.listdir("/proc/self/task"):
        os.sched_setaffinity(int(thread), CORES[:cores])


def take_turns(timers: dict[_K, Timer], repeats: int = REPEATS) -> dict[_K, np.ndarray]:
    """Each repeat times everything once, so that a slow moment of the machine hits all alike."""
    rounds = [[each() for each in timers.values()] for _ in range(1 + repeats)]
    return dict(zip(timers, np.array(rounds[1:]).T, strict=True))


def spread(values: Iterable[float], form: str = ".1f") -> str:
    low, *_, high = ordered = sorted(values)
    return f"{statistics.median(ordered):{form}} ({low:{form}} to {high:{form}})"


def table(header: str, rows: Iterable[Iterable[object]]) -> None:
    lines = [header, " | ".join(["---"] * (header.count("|") + 1))]
    lines += [" | ".join(map(str, row)) for row in rows]
    print("".join(f"| {line} |\n" for line in lines), flush=True)


def pgx_entries() -> dict[str, peers.Peer]:
    import pgx

    games: Any = "tic_tac_toe", "kuhn_poker", "leduc_holdem"
    return {f"Pgx {game}": peers.pgx_batch(pgx.make(game), NUM_ENVS) for game in games}


def jax() -> None:
    """Ours in the very harness of Pgx's games."""
    pin(1)
    from ciaogiro.adapters import jax as ciaogiro_jax

    entries = pgx_entries()
    entries |= {game: peers.pgx_batch(ciaogiro_jax.make(game), NUM_ENVS) for game in GAMES}
    rates = take_turns({name: timer(work) for name, (work, _) in entries.items()})
    bases = rates["Pgx leduc_holdem"], rates["Pgx tic_tac_toe"]
    table(
        "Under JAX | Observation | Million a second | Times Leduc | Times tic-tac-toe",
        [
            (name, size, spread(rates[name] / 1e6), *(spread(rates[name] / b) for b in bases))
            for name, (_, size) in entries.items()
        ],
    )


def batch() -> Rates:
    pin(1)
    entries = pgx_entries()
    entries["EnvPool TicTacToe"] = peers.envpool_batch("TicTacToe-v1", NUM_ENVS)
    for game, options in product(GAMES, VARIANTS):
        name = ", ".join([game, *(f"{key}={value}" for key, value in options.items())])
        entries[name] = (
            paths.batch(game, **options),
            make_batch(game, 1, **options).observation_size,
        )
    rates = take_turns({name: timer(work) for name, (work, _) in entries.items()})
    base = rates["Pgx tic_tac_toe"]
    table(
        "Batch | Observation | Million a second | Times Pgx's tic-tac-toe",
        [
            (n, size, spread(rates[n] / 1e6), spread(rates[n] / base))
            for n, (_, size) in entries.items()
        ],
    )
    return {name: rates[name] for name in entries if "copy" not in name and "history" not in name}


def seats() -> None:
    pin(1)
    rows = []
    for game, most in MOST_PLAYERS.items():
        for players in range(2, most + 1):
            works = (path(game, num_players=players) for path in (paths.batch, paths.writing))
            ours, limit = take_turns(dict(enumerate(map(timer, works)))).values()
            rows.append((game, players, spread(ours / 1e6), spread(ours / limit, ".0%")))
    table("Game | Players | Million a second | Share of the speed of only writing the arrays", rows)


def adapters() -> None:
    pin(1)
    rows = []
    for game, opponent in OPPONENTS:
        works = (path(game, opponent) for path in (paths.gymnasium_vector, paths.sb3_vector))
        rates = take_turns(dict(enumerate(map(timer, works)))).values()
        rows.append((game, opponent, *(spread(each / 1e6, ".2f") for each in rates)))
    table("Game | Against | Gymnasium, million steps a second | SB3", rows)


def processors() -> None:
    """Vectors of 256 and 128 bits, and last one environment at a time."""
    pin(1)
    workers = [Worker(NUMBA_CPU_NAME=name, NUMBA_CPU_FEATURES=has) for name, has in TARGETS.items()]
    rows = []
    for game in GAMES:
        rates = take_turns({worker: worker.timer("batch", game=game) for worker in workers})
        for name, each in zip(TARGETS, rates.values(), strict=True):
            rows.append((game, name, spread(each / 1e6), spread(each / rates[workers[-1]], ".2f")))
    table("Game | Compiled for | Million a second | Times one at a time", rows)


def aec() -> Rates:
    pin(1)
    entries = {
        "PettingZoo tictactoe": peers.pettingzoo_loop("classic/tictactoe-v3"),
        "PettingZoo leduc_holdem": peers.pettingzoo_loop("classic/leduc_holdem-v4"),
        "OpenSpiel liars_dice": peers.openspiel_loop("liars_dice"),
    }
    for game in GAMES:
        entries[game] = paths.aec(make(game)), make_batch(game, 1).observation_size
    rates = take_turns({name: timer(work) for name, (work, _) in entries.items()})
    bases = rates["PettingZoo tictactoe"], rates["OpenSpiel liars_dice"]
    table(
        "One game | Observation | Thousand a second | Times tictactoe | Times liars_dice",
        [
            (
                name,
                size,
                spread(rates[name] / 1e3),
                *(spread(rates[name] / b, ".2f") for b in bases),
            )
            for name, (_, size) in entries.items()
        ],
    )
    return rates


def threads() -> None:
    pin(2)
    rows = []
    for game in GAMES:
        for num_envs in (NUM_ENVS, 32_768, 131_072):
            one, two = take_turns(
                {n: timer(paths.batch(game, num_envs, threads=n)) for n in (1, 2)}
            ).values()
            rows.append((game, f"{num_envs:,}", spread(two / 1e6), spread(two / one, ".2f")))
    table("Game | Environments | Million a second on 2 threads | Times 1 thread", rows)


def ppo() -> None:
    pin(1)
    import torch

    from ciaogiro.adapters.sb3 import make_vec_env
    from ciaogiro.training import train

    def ours() -> tuple[int, float]:
        """From the log, less the measuring at the run's start and end."""
        train("ciao_ciao_2p_ppo", folder, overwrite=True, steps=500_000, measurements=1)
        _, first, *_, last, _ = map(json.loads, (folder / "log.jsonl").read_text().splitlines())
        return last["steps"] - first["steps"], last["seconds"] - first["seconds"]

    torch.set_num_threads(1)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        ours()
        config = tomllib.loads((folder / "config.toml").read_text())
        theirs = peers.maskable_ppo(make_vec_env("ciao_ciao", config["num_envs"]), config)
        rates = take_turns(
            {"Our PPO": timer(ours), "MaskablePPO on our VecEnv": partial(rate, theirs, 1)}, 3
        )
    table(
        "Learner | Thousand samples a second | Ours is so many times faster",
        [(name, spread(r / 1e3), spread(rates["Our PPO"] / r)) for name, r in rates.items()],
    )


def resident_bytes() -> int:
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE")


def growth() -> None:
    pin(1)
    rows = []
    for num_envs in (10**power for power in range(6)):
        make_batch("ciao_ciao", num_envs).reset()  # Loading the code takes memory too.
        tracemalloc.start()
        ours = make_batch("ciao_ciao", num_envs, copy=False)
        ours.reset()
        size = tracemalloc.get_traced_memory()[0]
        tracemalloc.stop()
        [rates] = take_turns({"": timer(paths.batch("ciao_ciao", num_envs))}, 3).values()
        rows.append((f"{num_envs:,}", spread(1e9 / rates), f"{size / num_envs:,.0f}"))
    table("Environments of ciao_ciao | ns each | Bytes each", rows)
    rows = []
    for name, work in (
        ("Batch of 16, fresh arrays", paths.batch("ciao_ciao", 16, copy=True)),
        ("AEC loop", paths.aec(make("ciao_ciao"))),
    ):
        rate(work, SECONDS)
        before, steps = resident_bytes(), 0
        while steps < 10_000_000:
            steps += work()[0]
        rows.append((name, f"{steps:,}", f"{resident_bytes() - before:,}"))
    table("Path | Steps | Growth of the process, bytes", rows)


def plot(panels: dict[str, Rates], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(11, 3.6), layout="constrained")
    for axes, (title, rates) in zip(figure.subplots(1, 2), panels.items(), strict=True):
        low, median, high = np.percentile(np.array([*rates.values()]) / 1e6, [0, 50, 100], axis=1)
        colours = ["#c8372d" if name.startswith(GAMES) else "#8d877a" for name in rates]
        bars = axes.barh(list(rates), median, xerr=[median - low, high - median], color=colours)
        axes.bar_label(bars, fmt="%.3g", padding=3)
        axes.set(title=title, xlabel="million decisions a second, one core")
        axes.margins(x=0.15)
        axes.invert_yaxis()
    figure.savefig(path, dpi=100)


def main() -> None:
    measures = batch, jax, seats, adapters, processors, threads, aec, ppo, growth
    parts = {part.__name__: part for part in measures}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of {', '.join(parts)}")
    parser.add_argument("--plot", type=Path, help="draw batch and aec, as PNG")
    args = parser.parse_args()
    chosen = args.parts or list(parts)
    if set(chosen) - set(parts) or (args.plot and not {"batch", "aec"} <= set(chosen)):
        parser.error(f"the parts are {', '.join(parts)}, and --plot needs batch and aec")
    print("Decisions under random legal play: the median of the repeats, and their range.")
    print("The peers play other games, so each observation's size stands beside its speed.\n")
    results: dict[str, Any] = {name: parts[name]() for name in chosen}
    if args.plot:
        panels = {
            f"{NUM_ENVS:,} environments": results["batch"],
            "One game from Python": results["aec"],
        }
        plot(panels, args.plot)


if __name__ == "__main__":
    main()
