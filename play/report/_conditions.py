"""How people did in one condition: against one bot, under one set of rules."""

import math
from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ...evaluation.aivat._results import Results, Selection
from ...evaluation.records._habits import habits_of
from ...evaluation.statistics._estimate import estimate
from ..store._records import StoredGame
from ._game_groups import Entry, GameGroup, bot_names
from ._summary import (
    ConditionSummary,
    Counts,
    HabitRate,
    Habits,
    MeanRate,
    ParticipantTotals,
    Recognition,
    Score,
    Scores,
    ScoresByNumber,
)

_MOST_NUMBERS = 20  # Rows of the score by game number.


@dataclass(frozen=True)
class Condition:
    """The games of a group that count, which are not those of excluded participants."""

    group: GameGroup
    games: list[StoredGame]
    scored: list[StoredGame]  # Those that are finished or abandoned.
    results: Results | None  # Of these, if there are any.
    summary: ConditionSummary


def condition_of(
    group: GameGroup, excluded: Container[int], guesses: Mapping[int, Sequence[bool]]
) -> Condition:
    """`guesses` say, by a game's id, whether the seat that was taken for a bot's was one."""
    first, rules, results = group.first, group.rules, group.results()
    entries = [entry for entry in group.entries if entry.game.participant not in excluded]
    games = [entry.game for entry in entries]
    scored = [game for game in games if game.is_scored]
    if results is not None:
        kept = np.array([person not in excluded for person in results.people.tolist()])
        results = results[kept] if scored else None
    # A study's size is fixed beforehand. A count of games to go would invite stopping on a whim.
    forecast = rules.has_choices and first.study is None
    name, identity = bot_names(first)
    summary = ConditionSummary(
        bot=name,
        identity=identity,
        game=rules.full_name,
        players=rules.num_players,
        settings=rules.plain_settings(),
        study=first.study,
        practice=first.practice,
        counts=counts(games),
        not_adjusted=group.not_adjusted if scored else "no game has ended",
        abandoned_as_losses=_scores(results, only_finished=False, forecast=forecast),
        abandoned_left_out=_scores(results, only_finished=True, forecast=forecast),
        habits=_habits([e for e in entries if e.game.is_scored], results) if results else None,
        participants=_participants(games),
        scripted=first.scripted,
        people_at_table=sum(first.people),
        tables=len({game.table for game in scored}),
        taken_over=len({game.table for game in scored if game.taken_over}),
        fallback=len({game.table for game in scored if game.fallback}),
        by_game_number=_by_game_number(results, forecast) if results else [],
        recognised=_recognised(scored, guesses),
        rates_by_person={h: _mean_rate(results, h) for h in habits_of(rules)} if results else {},
    )
    return Condition(group, games, scored, results, summary)


def counts(games: Iterable[StoredGame]) -> Counts:
    statuses, people = Counter[str](), set()
    for game in games:
        statuses[game.status] += 1
        if game.is_scored:
            people.add(game.participant)
    return Counts(
        games=statuses["finished"],
        abandoned=statuses["abandoned"],
        in_progress=statuses["in progress"],
        people=len(people),
        failed=statuses["failed"],
    )


def _scores(
    results: Results | None, only_finished: bool, forecast: bool, among: Selection = slice(None)
) -> Scores:
    if results is None or (only_finished and not results.finished.any()):
        return Scores(raw=None, adjusted=None)
    bounds = (-math.inf, math.inf) if results.game.pays_money else results.extremes("reward")

    def score(adjusted: bool) -> Score:
        wins = results.estimate("share", adjusted, only_finished, among)
        reward = results.estimate("reward", adjusted, only_finished, among)
        return Score(
            win_rate=wins.mean,
            win_rate_interval=wins.interval(0, 1),
            mean_reward=reward.mean,
            interval=reward.interval(*bounds),
            games_to_settle=reward.games_to_settle() if forecast else None,
        )

    return Scores(raw=score(False), adjusted=None if results.luck is None else score(True))


def _by_game_number(results: Results, forecast: bool) -> list[ScoresByNumber]:
    """The scores of each person's first game in the condition, their second, and so on."""
    played, numbers = Counter[int](), np.empty(len(results), np.int64)
    for at, person in enumerate(results.people.tolist()):
        numbers[at] = played[person] = played[person] + 1
    most = int(numbers.max())
    width, rows = math.ceil(most / _MOST_NUMBERS), []
    for first in range(1, most + 1, width):
        among = (first <= numbers) & (numbers < first + width)
        last = min(first + width - 1, most)
        scores = _scores(results, False, forecast, among)
        rows.append(ScoresByNumber(first, last, int(among.sum()), scores))
    return rows


def _habits(entries: Sequence[Entry], results: Results) -> Habits | None:
    if results.habits is None or not any(entry.moves for entry in entries):
        return None
    of_bots = np.array([entry.bots_habits for entry in entries])
    # All at a table saw the same moves of the bots. They count once, for whoever stayed longest.
    by_length = sorted(range(len(entries)), key=lambda at: entries[at].moves)
    longest = {entries[at].game.table: at for at in by_length}
    of_bots[np.setdiff1d(by_length, list(longest.values()))] = 0
    keys = habits_of(results.game)
    people, bot = (
        {key: _habit_rate(side[:, at], results) for at, key in enumerate(keys)}
        for side in (results.habits, of_bots)
    )
    return Habits(people, bot)


def _habit_rate(tallies: NDArray[np.int64], results: Results) -> HabitRate:
    times, chances = tallies.T.astype(np.float64)
    if not chances.any():
        return HabitRate(int(times.sum()), 0, rate=None, interval=None)
    rate = estimate(times, chances, results.people, 1, results.tables)
    return HabitRate(int(times.sum()), int(chances.sum()), rate.mean, rate.interval(0, 1))


def _mean_rate(results: Results, habit: str) -> MeanRate:
    rate, people = results.rate(habit), len(np.unique(results.tallies(habit).people))
    return MeanRate(people, rate.mean, rate.interval(0, 1)) if rate else MeanRate(0, None, None)


def _recognised(
    games: Sequence[StoredGame], guesses: Mapping[int, Sequence[bool]]
) -> Recognition | None:
    """Tables with a takeover are left out: a seat there was a person's and also a bot's."""
    asked = [game for game in games if game.id in guesses and not game.taken_over]
    if not asked:
        return None
    seats = asked[0].people
    chance = seats.count(False) / (len(seats) - 1)
    if chance in (0, 1):
        return None
    right, made = (np.array([f(guesses[game.id]) for game in asked], float) for f in (sum, len))
    people, tables = np.array([(game.participant, game.table) for game in asked]).T
    mean = right.sum() / made.sum()
    rate = estimate(right, made, people, math.hypot(mean, 1 - mean) / 2**0.5, tables)
    return Recognition(
        guesses=int(made.sum()),
        right=int(right.sum()),
        rate=rate.mean,
        interval=rate.interval(0, 1),
        chance=chance,
    )


def _participants(games: Sequence[StoredGame]) -> list[ParticipantTotals]:
    by_person: dict[int, list[StoredGame]] = defaultdict(list)
    for game in games:
        by_person[game.participant].append(game)
    return [_totals(own) for _, own in sorted(by_person.items())]


def _totals(own: Sequence[StoredGame]) -> ParticipantTotals:
    played = counts(own)
    return ParticipantTotals(
        participant=own[0].participant,
        nickname=own[0].nickname,
        games=played.games,
        abandoned=played.abandoned,
        in_progress=played.in_progress,
        failed=played.failed,
        wins=sum(game.share or 0.0 for game in own),
    )
