"""Whether the intervals of a habit cover, and whether the size from `study plan` has its power.

Members of the crowd play `heuristic` as they are, and `nash` more boldly. They are the population,
so the true rates are known, and studies are drawn from them with replacement. The plan is made by
the command, from other members and other dice. Steady players, whose own rates depend on nothing,
show how often a difference is found where there is none. Nothing is timed.

python benchmarks/habits.py [--studies N] [--seed S]
"""

import argparse
import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import tomli_w

from ciaogiro.bots import load_bot
from ciaogiro.envs import make
from ciaogiro.evaluation import Results, contrast, scripted_study

SETTINGS: dict[str, Any] = {"planks": 5, "pawns": 4, "pawns_to_win": 2}
BOTS = ("heuristic", "nash")
HABITS = ("bluffs", "bluffs_by_choice", "challenges", "right_challenges")
GAMES = 4  # Of each participant against a bot.
POPULATION = 4000
SMALL = 12  # People for each bot, in a study that is too small.
CHALLENGE = 5


class Bolder:
    """The crowd's first members, who on a share of their moves claim at random, or challenge."""

    def __init__(self, share: float) -> None:
        self.crowd, self.share = load_bot("crowd", "ciao_ciao", **SETTINGS), share
        self.history = self.crowd.history

    def initial_state(self, count: int) -> Any:
        return self.crowd.initial_state(count)

    def step(self, observations: Any, masks: Any, state: Any) -> tuple[Any, Any]:
        usual, state = self.crowd.step(observations, masks, state)
        bold = np.where(masks[:, [CHALLENGE]], np.eye(6)[CHALLENGE], masks / 4)
        return usual + self.share * (bold - usual), state


class Steady:
    """Each has one rate of lying by choice and one of challenging, anywhere and against any bot."""

    def __init__(self, seed: int) -> None:
        self.seed, self.die = seed, make("ciao_ciao", **SETTINGS).observation_slices["die"]

    def initial_state(self, count: int) -> Any:
        return np.random.default_rng(self.seed).beta(2, 5, (count, 2))

    def step(self, observations: Any, masks: Any, state: Any) -> tuple[Any, Any]:
        held, (lying, doubt) = observations[:, self.die][:, 1:], state.T[..., None]
        claims = np.where(held.any(axis=1)[:, None], np.where(held, 1 - lying, lying / 3), 1 / 4)
        return np.hstack([claims, 1 - doubt, doubt]) * masks, state


def population(players: list[Any], seed: int) -> list[Results]:
    """The games of the first player's members against the first bot, and so on."""
    setup = {"games": GAMES, "game": "ciao_ciao", **SETTINGS}
    return [
        scripted_study([player] * POPULATION, [bot], seed=seed + number, **setup)[0]
        for number, (player, bot) in enumerate(zip(players, BOTS, strict=True))
    ]


def studies(
    pools: list[Results], design: str, people: int, count: int, seed: int
) -> Iterator[list[Results]]:
    """`people` are those of the whole study."""
    rng, each = np.random.default_rng(seed), people if design == "within" else people // 2
    by_person = [np.argsort(pool.people, kind="stable").reshape(-1, GAMES) for pool in pools]
    for _ in range(count):
        drawn = rng.integers(POPULATION, size=people)
        numbers = np.arange(each), np.arange(people - each, people)
        yield [
            replace(pool[rows[drawn[own]].ravel()], people=np.repeat(own, GAMES))
            for pool, rows, own in zip(pools, by_person, numbers, strict=True)
        ]


def own_rates(pool: Results, habit: str) -> Any:
    """Each member's, or NaN for one who had no chance."""
    assert pool.habits is not None
    times, chances = (np.bincount(pool.people, x) for x in pool.habits[:, HABITS.index(habit)].T)
    return times / np.where(chances, chances, np.nan)


def planned(habit: str, design: str, difference: float, seed: int) -> int:
    games = GAMES * len(BOTS) if design == "within" else GAMES
    study = {"name": "Habits", "game": "ciao_ciao", "consent": "Only scripts take part."}
    study |= {"bots": BOTS, "games": games, "assignment": design, "outcome": habit}
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "study.toml")).write_text(
            tomli_w.dumps(study | {"settings": SETTINGS})
        )
        command = f"-m ciaogiro study plan --json --seed {seed} --difference {difference}"
        return json.loads(subprocess.check_output([sys.executable, *command.split(), path]))[
            "people"
        ]


def shares(drawn: Iterator[list[Results]], habit: str, difference: float, rate: float) -> Any:
    """How often a study covers the difference, finds one, and covers the first bot's rate."""
    rows = []
    for first, second in drawn:
        found, own = contrast(first, second, outcome=habit), first.rate(habit)
        assert found and own
        gap, (low, high) = found.difference, own.interval(0, 1) or (0, 1)
        rows.append(
            [abs(gap.mean - difference) <= gap.margin, gap.p_value < 0.05, low < rate < high]
        )
    return np.mean(rows, axis=0)


def measure(count: int, seed: int) -> None:
    pools = population([Bolder(0), Bolder(0.1)], seed + 1)
    print("habit             design    truth    planned  power  covers  rate covers  with 12 a bot")
    for habit in HABITS:
        first, second = (own_rates(pool, habit) for pool in pools)
        gaps = np.nanmean(first - second), np.nanmean(first) - np.nanmean(second)
        for design, gap, few in zip(("within", "between"), gaps, (SMALL, 2 * SMALL), strict=True):
            people = planned(habit, design, abs(gap), seed)
            (covers, power, rate_covers), (few_cover, _, few_rates_cover) = (
                shares(studies(pools, design, size, count, seed), habit, gap, np.nanmean(first))
                for size in (people, few)
            )
            print(
                f"{habit:17} {design:9} {gap:<+8.3f} {people:<8} {power:<6.1%} {covers:<7.1%} "
                f"{rate_covers:<12.1%} {few_cover:.1%}, {few_rates_cover:.1%}",
                flush=True,
            )
    pools = population([Steady(seed)] * 2, seed + 3)
    print("\nFalse alarms among steady players, with 12, 48 and 192 people for each bot")
    for habit in ("bluffs_by_choice", "challenges"):
        for design, groups in (("within", 1), ("between", 2)):
            drawn = (studies(pools, design, groups * n, count, seed) for n in (12, 48, 192))
            alarms = [f"{shares(each, habit, 0, 0)[1]:.1%}" for each in drawn]
            print(f"{habit:17} {design:9} {'  '.join(alarms)}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--studies", type=int, default=1000, help="for a figure (default: 1000)")
    parser.add_argument("--seed", type=int, default=0)
    given = parser.parse_args()
    measure(given.studies, given.seed)


if __name__ == "__main__":
    main()
