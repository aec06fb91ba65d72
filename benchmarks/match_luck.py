"""How many times fewer games a match needs for the same margin, once the luck is taken out.

python benchmarks/match_luck.py [--games N] [--seed S]
"""

import argparse
import time

from threadpoolctl import threadpool_limits

from ciaogiro.evaluation import match

PAIRS = [("best", "ppo"), ("best", "heuristic"), ("heuristic", "best"), ("best", "random")]
MATCHES = [
    ("ciao_ciao", 2, "best", "nash"),
    *(("ciao_ciao", players, *pair) for players in (2, 3, 4) for pair in PAIRS),
    ("giro_tactics", 2, "best", "ppo"),
    *(("giro_tactics", players, "best", "heuristic") for players in (2, 4, 6)),
    *(("giro", players, "random", "random") for players in (3, 6)),
]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--games", type=int, default=600)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", default="", help="the matches whose bots' names hold this")
    args = parser.parse_args()
    print("| Game | Players | Match | Raw | Adjusted | Times fewer games | Times the CPU time |")
    print("| --- " * 7 + "|")
    for game, players, bot, rival in MATCHES:
        if args.only not in f"{bot} {rival}" or (players, bot) == (2, "heuristic"):
            continue
        setup = {"game": game, "num_players": players, "seed": args.seed}
        assert match(bot, rival, games=players, **setup).adjusted  # Loads the kernels and values.
        began = time.process_time()
        raw = match(bot, rival, games=args.games, **setup)
        played = time.process_time()
        adjusted = raw.adjusted
        assert adjusted is not None
        cost = (time.process_time() - played) / (played - began)
        margins = [score.interval[1] - score.mean_reward for score in (raw, adjusted)]
        print(
            f"| `{game}` | {players} | `{bot}` against `{rival}` "
            f"| {raw.mean_reward:+.3f} ± {margins[0]:.3f} "
            f"| {adjusted.mean_reward:+.4f} ± {margins[1]:.4f} "
            f"| {(margins[0] / margins[1]) ** 2:.0f} | {cost:.0f} |",
            flush=True,
        )


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
