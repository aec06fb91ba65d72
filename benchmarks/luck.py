"""How many times fewer games the adjusted score needs, and how often the intervals hold the truth.

The players are scripted, so their exact strength is known. Nothing is timed. The exit status is 1
if one of the three steady players misses the target.

python benchmarks/luck.py [--bot BOT] [--games K] [--seed S] [--json]
"""

import argparse
import json
import sys
from pathlib import Path
from typing import Any

import numpy as np

from ciaogiro.bots import Bot, load_bot
from ciaogiro.cli._common import print_table
from ciaogiro.envs import InputError

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
from tests.evaluation import scripted

TARGET = 10
STUDY = 200  # Games: 20 people play 10 each.
STUDIES = 2000
DESIGNS = ((10, 2), (10, 10), (20, 10), (50, 10))  # People, and games each.


def measure(bot: Bot, games: int, seed: int) -> dict[str, Any]:
    players, records = [], []
    for number, kind in enumerate(scripted.PLAYERS):
        print(f"{kind.__name__} plays {games:,} games", file=sys.stderr)
        player = kind(bot._game)
        own = scripted.play(player, bot, games, [seed, number])
        results = scripted.results_of(own)
        adjusted = results.estimate("reward", adjusted=True)
        records += own
        players.append(
            {
                "player": player.name,
                "steady": kind in scripted.STEADY,
                "exact": scripted.exact_strength(player, bot),
                "adjusted": adjusted.mean,
                "margin": adjusted.margin,
                "gain": scripted.gain(results),
                "greatest_gain": scripted.greatest_gain(own, player),
            }
        )
    pool, truth = scripted.results_of(records), np.mean([row["exact"] for row in players])
    designs, rng = [], np.random.default_rng(seed)
    for people, each in DESIGNS:
        row: dict[str, Any] = {"people": people, "games_each": each}
        studies = [scripted.study(pool, len(players), [each] * people, rng) for _ in range(STUDIES)]
        for name in ("raw", "adjusted"):
            estimates = [study.estimate("reward", name == "adjusted") for study in studies]
            row[f"{name}_coverage"] = scripted.coverage(estimates, truth)
            row[f"{name}_margin"] = float(np.mean([estimate.margin for estimate in estimates]))
        designs.append(row)
    return {"bot": bot.name, "games": games, "players": players, "designs": designs}


def show(result: dict[str, Any]) -> None:
    print(f"Scripted players against {result['bot']}, {result['games']:,} games each\n")
    print_table(
        ["player", "exact reward", "adjusted", "times fewer games", "at most", f"{TARGET} times"],
        [
            [
                row["player"],
                f"{row['exact']:+.3f}",
                f"{row['adjusted']:+.3f} ± {row['margin']:.3f}",
                f"{row['gain']:.1f}",
                f"{row['greatest_gain']:.1f}",
                "reached" if row["gain"] >= TARGET else "missed",
            ]
            for row in result["players"]
        ],
    )
    print(f"\n{STUDIES:,} studies of each size, in which each person is one of those players\n")
    print_table(
        ["people", "games each", "raw margin", "covers", "adjusted margin", "covers"],
        [
            [
                row["people"],
                row["games_each"],
                *(f"{row['raw_margin']:.3f}", f"{row['raw_coverage']:.1%}"),
                *(f"{row['adjusted_margin']:.3f}", f"{row['adjusted_coverage']:.1%}"),
            ]
            for row in result["designs"]
        ],
    )


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--bot", default="best", help="of two-player Ciao Ciao (default: best)")
    parser.add_argument("--games", type=int, default=6000, help="for each player (default: 6000)")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--json", action="store_true")
    given = parser.parse_args()
    if given.games < STUDY or given.seed < 0:
        parser.error(f"--games must be {STUDY} or more, and --seed 0 or more")
    try:
        bot = load_bot(given.bot, "ciao_ciao", 2)
    except InputError as error:
        parser.error(str(error))
    result = measure(bot, given.games, given.seed)
    if given.json:
        print(json.dumps(result, indent=2))
    else:
        show(result)
    return int(any(row["steady"] and row["gain"] < TARGET for row in result["players"]))


if __name__ == "__main__":
    sys.exit(main())
