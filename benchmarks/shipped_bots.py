"""Train and measure every shipped bot, and print the tables of docs/results/shipped-bots.md.

python benchmarks/shipped_bots.py [CONFIG]... [--runs DIR] [--ship]

It takes some hours of one core. What DIR holds already is not done again, so it can be
stopped, and shared between cores by naming different configs.
"""

import argparse
import json
import shutil
import statistics
import sys
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_limits

from ciaogiro.bots import load_bot
from ciaogiro.evaluation import MatchResult, exploitability, match
from ciaogiro.solvers import OutOfReach
from ciaogiro.training import attack, train

# For each config: the seeds to train, and the steps of the attack. Seed 0 is the one shipped.
PLAN = {
    "ciao_ciao_2p_lookahead": (3, 200_000),
    "ciao_ciao_2p_ppo": (3, 200_000),
    "ciao_ciao_3p_lookahead": (1, 200_000),
    "ciao_ciao_3p_ppo": (1, 200_000),
    "ciao_ciao_4p_lookahead": (1, 200_000),
    "ciao_ciao_4p_ppo": (1, 0),
    "giro_tactics_2p_lookahead": (1, 0),
    "giro_tactics_2p_ppo": (1, 0),
    **{f"giro_tactics_{players}p_lookahead": (1, 0) for players in range(3, 7)},
}
GAMES = 12_000
ATTACK_GAMES = {"best": 2000, "ppo": 5200}  # The attacker of `best` searches, which is slow.
CHECKPOINTS = Path(__file__).parent.parent / "checkpoints"


def trained(config: str, seed: int, runs: Path) -> list[dict[str, Any]]:
    """The log of the finished run."""
    folder = runs / f"{config}_seed_{seed}"
    print(f"Training {folder}, unless it is finished", file=sys.stderr)
    train(config, folder, resume=(folder / "state.safetensors").exists(), seed=seed)
    return [json.loads(row) for row in (folder / "log.jsonl").read_text().splitlines()]


def measured(folder: Path, attack_steps: int, attack_games: int) -> dict[str, str]:
    """The last four cells of the bot's row."""
    if not (kept := folder / "cells.json").exists():
        print(f"Measuring {folder}", file=sys.stderr)
        bot = load_bot(folder)
        cells = {r: with_margin(match(bot, r, games=GAMES), 3) for r in ("random", "heuristic")}
        try:
            bound = "at most " if bot.game.name == "giro_tactics" else ""
            cells["exploitability"] = f"{bound}{exploitability(bot):.4f}"
        except OutOfReach:
            cells["exploitability"] = ""
        won = attack(bot, steps=attack_steps, games=attack_games).match if attack_steps else None
        cells["attack"] = with_margin(won.adjusted, 4) if won else ""
        kept.write_text(json.dumps(cells))
    return json.loads(kept.read_text())


def with_margin(result: MatchResult | Any, digits: int) -> str:
    margin = result.interval[1] - result.mean_reward
    return f"{result.mean_reward:+.{digits}f} ± {margin:.{digits}f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("configs", nargs="*", metavar="CONFIG", help="default: all of them")
    parser.add_argument("--runs", type=Path, default=Path("runs/shipped"), metavar="DIR")
    parser.add_argument("--ship", action="store_true", help="copy the bots into checkpoints/")
    args = parser.parse_args()
    if set(args.configs) - set(PLAN):
        parser.error(f"the configs are {', '.join(PLAN)}")
    bots = [
        "| Config | Bot | Steps | CPU minutes | Against `random` | Against `heuristic` "
        "| Exploitability | An attacker won |",
        "| --- " * 8 + "|",
    ]
    seeds = [
        "| Config | Exploitability by seed | Median | CPU minutes by seed |",
        "| --- " * 4 + "|",
    ]
    for config in args.configs or PLAN:
        count, attack_steps = PLAN[config]
        table, _, algorithm = config.rpartition("_")
        name, folder = "best" if algorithm == "lookahead" else "ppo", args.runs / f"{config}_seed_0"
        logs = [trained(config, seed, args.runs) for seed in range(count)]
        minutes = [f"{log[-1]['cpu_seconds'] / 60:.1f}" for log in logs]
        cells = [f"`{config}`", f"`{name}`", f"{logs[0][-1]['steps'] / 1e6:.1f} M", minutes[0]]
        cells += measured(folder, attack_steps, ATTACK_GAMES[name]).values()
        bots.append(f"| {' | '.join(cells)} |")
        if args.ship:
            shutil.copyfile(folder / "bot.safetensors", CHECKPOINTS / f"{table}_{name}.safetensors")
        if count > 1:
            values = [exploitability(args.runs / f"{config}_seed_{seed}") for seed in range(count)]
            each, median = ", ".join(f"{value:.4f}" for value in values), statistics.median(values)
            seeds.append(f"| `{config}` | {each} | {median:.4f} | {', '.join(minutes)} |")
    print(*bots, "", *seeds, sep="\n")


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
