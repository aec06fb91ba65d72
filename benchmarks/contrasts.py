"""How often the comparisons of bots hold the truth, and how often they raise a false alarm.

Members of the crowd play two bots of Ciao Ciao, and play the first bot twice more as if it were
two others. Studies are drawn from those games. The true scores come from long matches with other
members and other dice. Nothing is timed.

python benchmarks/contrasts.py [--bots A B] [--players N] [--people-at-table K] [--seed S]
"""

import argparse
import sys
from itertools import combinations

import numpy as np

from ciaogiro.envs import InputError
from ciaogiro.evaluation import Results, contrast, match, scripted_study

GAMES = 4  # Of each participant against each bot.
ROOM = 12  # At shared tables, so many participants mix with each other.
CROWD = 80 * ROOM
STUDIES = 500
TRUE_GAMES = 40_000
DESIGNS = (("within", 12), ("within", 36), ("between", 24), ("between", 48))  # People for a bot.


def true_score(bot: str, seats: int, together: int, seed: int) -> float:
    """The crowd's mean reward against the bot."""
    setup = {"games": TRUE_GAMES, "game": "ciao_ciao", "num_players": seats, "seed": seed + 1}
    if together == 1:
        return match("crowd", bot, series=GAMES, **setup).mean_reward
    others = ["crowd"] * (together - 1) + [bot] * (seats - together)
    return match("crowd", others, **setup).mean_reward


def draw(
    pools: list[Results], people: int, between: bool, room: int, rng: np.random.Generator
) -> list[Results]:
    """One study: the same participants against every bot, or other ones against each."""
    rooms = rng.permutation(CROWD // room)[: len(pools) * people // room].reshape(len(pools), -1)
    return [p[np.isin(p.people // room, rooms[n * between])] for n, p in enumerate(pools)]


def measure(bots: list[str], seats: int, together: int, seed: int) -> None:
    room, rng = ROOM if together > 1 else 1, np.random.default_rng(seed)
    print(f"{CROWD} scripted players play {4 * GAMES} games each", file=sys.stderr)
    other, *equals = scripted_study(
        ["crowd"] * CROWD,
        [bots[1], *[bots[0]] * 3],
        games=GAMES,
        people_at_table=together,
        room=room,
        seed=seed,
        game="ciao_ciao",
        num_players=seats,
    )
    first, second = (true_score(bot, seats, together, seed) for bot in bots)
    print(f"True mean reward: {first:+.3f} against {bots[0]}, {second:+.3f} against {bots[1]}\n")
    print("design    people   score covers   margin   covers   raw margin   false alarms")
    for design, people in DESIGNS:
        rows = []
        for _ in range(STUDIES):
            one, two = draw([equals[0], other], people, design == "between", room, rng)
            trio = draw(equals, people, design == "between", room, rng)
            found = [contrast(one, two, adjusted) for adjusted in (True, False)]
            found += [contrast(a, b, True, comparisons=3) for a, b in combinations(trio, 2)]
            adjusted, raw, *alike = (each.difference for each in found if each)
            score = one.estimate("reward", adjusted=True)
            covers = abs(adjusted.mean - (first - second)) <= adjusted.margin
            alarm = any(each.p_value < 0.05 for each in alike)
            rows.append(
                [
                    abs(score.mean - first) <= score.margin,
                    adjusted.margin,
                    covers,
                    raw.margin,
                    alarm,
                ]
            )
        line = "{:9} {:<8} {:<14.1%} {:<8.3f} {:<8.1%} {:<12.3f} {:.1%}"
        print(line.format(design, people, *np.mean(rows, axis=0)), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--bots", nargs=2, default=["best", "heuristic"], metavar="BOT")
    parser.add_argument("--players", type=int, default=2, help="seats at the table (default: 2)")
    parser.add_argument("--people-at-table", type=int, default=1, help="(default: 1)")
    parser.add_argument("--seed", type=int, default=0)
    given = parser.parse_args()
    try:
        measure(given.bots, given.players, given.people_at_table, given.seed)
    except InputError as error:
        parser.error(str(error))


if __name__ == "__main__":
    main()
