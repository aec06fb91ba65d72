"""How many people a study needs, and for how long, from a simulation with scripted players."""

import math
import random
from bisect import bisect_left
from dataclasses import replace
from functools import cache
from itertools import combinations

import numpy as np
from numpy.typing import NDArray
from scipy.special import nctdtr, stdtrit

from ciaogiro._errors import InputError

from ...bots._bot import Bot
from ...bots._loading import bot_for
from ...envs._game import AnyGame, Json
from ...envs._parts import parts_of
from ...evaluation._match import Progress
from ...evaluation._scripted_study import rounds
from ...evaluation.aivat._results import Results
from ...evaluation.records._habits import habits_of
from ...evaluation.statistics._contrast import contrast
from ...evaluation.statistics._estimate import Estimate
from ._design import Study

MOST_PEOPLE = 100_000
_GAMES = 2000  # About as many are simulated against each bot, unless the user says.
_FEWEST_PLAYERS, _MOST_PLAYERS = 96, 1200
_MOST_TRIALS = 20
_LARGEST_SHIFT = 0.5  # Any rate can move this far in one direction or the other.
_TABLES_IN_A_ROOM = 4  # Only people who are online together can meet.

# What the time is worked out from. The pace of the page's animations gives the first.
_SECONDS_TO_WATCH = 1.2
_SECONDS_TO_ANSWER = 10
_SECONDS_BETWEEN_GAMES = 10
_SECONDS_TO_LEARN_THE_RULES = 120
_WORDS_A_SECOND = 3.5


def stand_ins(game: AnyGame) -> list[Bot]:
    """The scripted players who take people's place: the game's crowd, or else what it has."""
    has = [n for n in ("crowd", "heuristic") if any(b.answers_to(n) for b in parts_of(game).bots)]
    return [bot_for(name, game) for name in (["crowd"] if "crowd" in has else [*has, "random"])]


class Simulation:
    """Many scripted players' games against each of a study's bots, to draw trial studies from."""

    def __init__(self, study: Study, players: int | None, seed: int, progress: Progress) -> None:
        game, settings = study.game, study.settings
        self.study, self.seed = study, seed
        self.together = settings.table.people if settings.table else 1
        if not game.has_choices or self.together == game.num_players:
            cause = "its tables have no bot" if game.has_choices else f"{game.name} has no choices"
            raise InputError(f"there is nothing to plan for: {cause}, so no bot can be better")
        self.habit = None if settings.outcome == "reward" else settings.outcome
        if self.habit and len(study.opponents) < 2:
            raise InputError(
                f"there is nothing to plan for: the outcome {self.habit} is compared between "
                "bots, and this study has only one"
            )
        self.opponents = sorted(study.opponents, key=lambda opponent: opponent.identity)
        schedules = [study.schedule(turn, random.Random(0)) for turn in range(study.rotations)]
        # [rotation, bot]: how many games someone with that schedule plays against that bot.
        self.plays = np.array(
            [[sum(met is one for met, _ in games) for one in self.opponents] for games in schedules]
        )
        self.room = self.together * _TABLES_IN_A_ROOM if settings.table else 1
        games, kinds = int(self.plays.max()), stand_ins(game)
        players = players or min(max(_GAMES // games, _FEWEST_PLAYERS), _MOST_PLAYERS)
        self.rooms = max(players // self.room, 2 * len(self.opponents))
        self.stand_ins = [kind.name for kind in kinds]
        cast = [kinds[number % len(kinds)] for number in range(self.rooms * self.room)]
        self.results: list[Results] = []
        self.moves: list[NDArray[np.int64]] = []  # For each bot: [entry, own or all].
        for index, opponent in enumerate(self.opponents):
            assert opponent.bot is not None
            parts, moves = [], []
            for each in rounds(cast, opponent.bot, games, self.together, self.room, (seed, index)):
                parts.append(each.results(with_luck=not self.habit))
                for record in each.records:
                    own = sum(move.seat == record.seat for move in record.moves)
                    moves.append((own, len(record.moves)))
                progress((index * games + len(parts)) / (len(self.opponents) * games))
            self.results.append(Results.joined(parts))
            self.moves.append(np.array(moves))
        self.can_adjust = all(results.luck is not None for results in self.results)
        self.errors = cache(self._errors)

    @property
    def step(self) -> int:
        """The people it takes for every schedule to be played equally often."""
        return self.study.rotations if self.together == 1 else len(self.opponents) * self.together

    def trial(
        self, rooms: int, adjusted: bool, shift: float, rng: np.random.Generator
    ) -> list[Estimate]:
        """What the report would estimate in a study of so many rooms: each pair, or the one bot.

        The rate of a habit is moved by `shift` against the second bot of each pair.
        """
        cast, seats = self.rooms * self.room, self.study.game.num_players
        games = np.zeros((self.rooms, len(self.opponents)), np.int64)
        # The rotations of one leading bot differ only in the seat, so each bot leads in turn.
        games[rng.permutation(self.rooms)[:rooms]] = self.plays[
            np.arange(rooms) * seats % len(self.plays)
        ]
        sides = [
            results[np.arange(len(results)) // cast < games[results.people // self.room, index]]
            for index, results in enumerate(self.results)
        ]
        if len(sides) == 1:
            return [sides[0].estimate("reward", adjusted)]
        pairs, found = list(combinations(sides, 2)), []
        for first, second in pairs:
            if self.habit:
                second = _shifted(second, self.habit, shift, rng)
            outcome = self.study.settings.outcome
            found.append(contrast(first, second, adjusted, False, len(pairs), outcome=outcome))
        return [each.difference if each else Estimate(0, math.inf, 1, 0) for each in found]

    def _errors(self, rooms: int, adjusted: bool, shift: float) -> list[Estimate]:
        """The usual standard error and degrees of freedom of each estimate."""
        rng = np.random.default_rng(self.seed)
        times = _MOST_TRIALS if self.habit else min(2 * self.rooms // rooms, _MOST_TRIALS)
        trials = [self.trial(rooms, adjusted, shift, rng) for _ in range(times)]
        return [
            replace(
                same[0],
                error=float(np.mean([each.error**2 for each in same]) ** 0.5),
                freedom=float(np.median([each.freedom for each in same])),
            )
            for same in zip(*trials, strict=True)
        ]

    def power(self, people: int, difference: float, adjusted: bool) -> float:
        """The chance that the interval excludes 0, for the pair of bots where it is least."""
        bots = len(self.opponents)
        rooms = min(max(round(people / self.room / bots), 1) * bots, self.rooms)
        growth, chances = people / (rooms * self.room), []
        for usual in self.errors(rooms, adjusted, difference if self.habit else 0):
            freedom = max(growth * (usual.freedom + 1) - 1, 1)
            needed = stdtrit(freedom, 1 - 0.025 / usual.comparisons)
            misses = nctdtr(freedom, min(difference * growth**0.5 / usual.error, 30), needed)
            chances.append(1 - float(np.nan_to_num(misses)))  # It is NaN far out in the tail.
        return min(chances)

    def people_needed(self, difference: float, power: float, adjusted: bool) -> int | None:
        """In whole steps, and None past `MOST_PEOPLE`."""
        fewest = math.ceil(2 * len(self.opponents) * self.together / self.step) * self.step
        sizes = range(fewest, MOST_PEOPLE + 1, self.step)
        found = bisect_left(sizes, True, key=lambda n: self.power(n, difference, adjusted) >= power)
        return sizes[found] if found < len(sizes) else None

    def minutes(self, seconds_a_move: float) -> tuple[float, float]:
        """How long a participant takes on average, and what nine in ten stay within."""
        settings = self.study.settings
        own, everyone = np.concatenate(self.moves).T
        # At a shared table the others think too, and the bots pause as they do.
        thought = everyone if settings.table else own
        game = thought * seconds_a_move + everyone * _SECONDS_TO_WATCH + _SECONDS_BETWEEN_GAMES
        blocks = settings.block(settings.total_games) or 1
        asked = {"before": 1, "game": settings.games, "block": blocks, "end": 1}
        mean = (
            len(settings.consent.split()) / _WORDS_A_SECOND
            + _SECONDS_TO_LEARN_THE_RULES
            + _SECONDS_TO_ANSWER * sum(asked[question.when] for question in settings.questions)
            + game.mean() * settings.total_games
        )
        spread = game.std() * settings.total_games**0.5
        return float(mean / 60), float((mean + 1.28 * spread) / 60)


def _shifted(results: Results, habit: str, shift: float, rng: np.random.Generator) -> Results:
    """The same games with some choices turned over, so that the habit's rate moves by `shift`.

    It moves towards a half. A rate is noisier there, so a plan that left this out would be short.
    """
    assert results.habits is not None
    tallies, usual = results.habits.copy(), results.rate(habit)
    times, chances = tallies[:, [*habits_of(results.game)].index(habit)].T
    if usual and usual.mean < 0.5:
        times += rng.binomial(chances - times, min(shift / (1 - usual.mean), 1))
    elif usual:
        times -= rng.binomial(times, min(shift / usual.mean, 1))
    return replace(results, habits=tallies)


def plan(
    study: Study,
    difference: float,
    power: float,
    seconds_a_move: float,
    sample: int | None,
    seed: int,
    progress: Progress,
) -> Json:
    """What `ciaogiro study plan --json` prints."""
    if (outcome := study.settings.outcome) != "reward" and difference > _LARGEST_SHIFT:
        raise InputError(
            f"--difference is in the rate of {outcome}, so 0.05 is 5 points. It can be "
            f"{_LARGEST_SHIFT} at most, not {difference:g}"
        )
    simulation, cap = Simulation(study, sample, seed, progress), study.settings.max_participants
    adjusted = simulation.can_adjust
    largest = math.inf if outcome == "reward" else _LARGEST_SHIFT
    sizes = [
        {
            "difference": size,
            "people": simulation.people_needed(size, power, adjusted),
            "people_raw": simulation.people_needed(size, power, False),
        }
        for size in (difference / 2, difference, difference * 2)
        if size <= largest
    ]
    minutes, at_most = simulation.minutes(seconds_a_move)
    return {
        "study": study.settings.name,
        "outcome": outcome,
        **sizes[1],
        "power": power,
        "adjusted": adjusted,
        "comparisons": math.comb(len(study.opponents), 2),
        "by_difference": sizes,
        "max_participants": cap,
        "power_at_max_participants": cap and simulation.power(cap, difference, adjusted),
        "minutes": minutes,
        "minutes_for_nine_in_ten": at_most,
        "scripted_players": simulation.stand_ins,
        "simulated_players": simulation.rooms * simulation.room,
        "bots": [
            {
                "bot": one.name,
                "mean_reward": results.estimate("reward", adjusted).mean,
                "rate": rate.mean if simulation.habit and (rate := results.rate(outcome)) else None,
            }
            for one, results in zip(simulation.opponents, simulation.results, strict=True)
        ],
    }
