"""The report's figures, as typed values. Their fields, in this order, are the keys of its JSON."""

from dataclasses import dataclass, field, fields, is_dataclass
from typing import Any

from ...envs._game import Json

FORMAT = 2

# In the JSON, the keys of such a field's value stand among those of its owner.
_INLINE = {"inline": True}

Interval = tuple[float, float] | None  # Of 95%. A single game has none.


@dataclass(frozen=True)
class Counts:
    games: int  # Finished.
    abandoned: int
    in_progress: int
    people: int  # With a game that is finished or abandoned.
    failed: int


@dataclass(frozen=True)
class Score:
    win_rate: float
    win_rate_interval: Interval
    mean_reward: float
    interval: Interval
    games_to_settle: int | None  # 0 once it is settled. None in a study or a game of luck.


@dataclass(frozen=True)
class Scores:
    raw: Score | None
    adjusted: Score | None

    def by_kind(self) -> dict[str, Score | None]:
        return {"raw": self.raw, "adjusted": self.adjusted}


@dataclass(frozen=True)
class ScoresByNumber:
    """Of each person's games from their `first` to their `last` in one condition."""

    first: int
    last: int
    games: int
    scores: Scores = field(metadata=_INLINE)


@dataclass(frozen=True)
class HabitRate:
    times: int
    chances: int
    rate: float | None  # None with no chances.
    interval: Interval


@dataclass(frozen=True)
class MeanRate:
    """The mean of each person's own rate, over the people who had a chance."""

    people: int
    rate: float | None
    interval: Interval


@dataclass(frozen=True)
class Habits:
    """Each side's rates, by the key of the habit."""

    people: dict[str, HabitRate]
    bot: dict[str, HabitRate]


@dataclass(frozen=True)
class Recognition:
    """How often the seat that people took for a bot's was one."""

    guesses: int
    right: int
    rate: float
    interval: Interval
    chance: float


@dataclass(frozen=True)
class ParticipantTotals:
    participant: int
    nickname: str
    games: int  # Finished.
    abandoned: int
    in_progress: int
    failed: int
    wins: float


@dataclass(frozen=True)
class ConditionSummary:
    """How people did against one bot, under one set of rules."""

    bot: str
    identity: str  # The name, with a lone checkpoint's digest.
    game: str
    players: int
    settings: Json
    study: str | None
    practice: bool
    counts: Counts = field(metadata=_INLINE)
    not_adjusted: str | None  # Why there are no adjusted scores.
    abandoned_as_losses: Scores
    abandoned_left_out: Scores
    habits: Habits | None
    participants: list[ParticipantTotals]
    scripted: bool
    people_at_table: int
    tables: int
    taken_over: int  # Tables at which a bot took over from someone who left.
    fallback: int  # Tables at which bots filled seats that nobody came to take.
    by_game_number: list[ScoresByNumber]
    recognised: Recognition | None
    rates_by_person: dict[str, MeanRate]  # By the key of the habit.

    @property
    def has_bots(self) -> bool:
        return self.people_at_table < self.players


@dataclass(frozen=True)
class Difference:
    """People's outcome against the first bot, minus that against the second."""

    difference: float
    interval: Interval
    p_value: float
    paired: bool
    people: int
    adjusted: bool


@dataclass(frozen=True)
class BotContrast:
    study: str | None
    bots: tuple[str, str]
    identities: tuple[str, str]
    outcome: str  # "reward", or the key of a habit.
    main: Difference = field(metadata=_INLINE)  # Adjusted if it can be. Abandoned games are losses.
    comparisons: int  # For Bonferroni's correction.
    raw: Difference | None
    abandoned_left_out: Difference | None
    people_at_table: int
    scripted: bool


@dataclass(frozen=True)
class Exclusion:
    """Those whom one rule left out of one study."""

    study: str | None
    rule: str
    people: int
    games: int  # Without practice.
    participants: list[int]


@dataclass(frozen=True)
class QuestionSummary:
    """The answers to one question, about one bot if it was asked about one."""

    id: str
    text: str
    kind: str
    when: str
    bot: str | None
    answers: int
    counts: dict[str, int] | None  # Of each choice.
    mean: float | None  # Of a scale or a number.
    interval: Interval
    correct: int | None  # In the rules check, at the first try.


@dataclass(frozen=True)
class ExcludedIds:
    """Which `exclude.ids` the report used."""

    file: str | None  # None for the list that the database holds.
    listed: int
    unmatched: int


@dataclass(frozen=True)
class StudySummary:
    study: str
    joined: int
    finished: int
    playing: int
    gone: int
    screened_out: int
    people: int  # Those whom the scores are of.
    answers: list[QuestionSummary]
    no_table: int
    excluded_ids: ExcludedIds
    outcome: str


@dataclass(frozen=True)
class ReportSummary:
    """Practice games are in `practice` and nowhere else."""

    counts: Counts = field(metadata=_INLINE)
    bots: list[ConditionSummary]
    practice: list[ConditionSummary]
    contrasts: list[BotContrast]  # Of each study's main outcome.
    secondary_contrasts: list[BotContrast]
    excluded: list[Exclusion]
    studies: list[StudySummary]
    scripted: bool
    other_games: int  # Those of the other kind of player.
    rules_ignored: bool
    ids: bool  # Whether participants' ids and nicknames were asked for.

    def as_json(self) -> Json:
        """What `--json` prints."""
        return {"format": FORMAT, **_plain(self)}


def _plain(value: object) -> Any:
    if isinstance(value, list):
        return [_plain(item) for item in value]
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if not is_dataclass(value):
        return value
    plain: Json = {}
    for each in fields(value):
        if each.metadata.get("inline"):
            plain |= _plain(getattr(value, each.name))
        else:
            plain[each.name] = _plain(getattr(value, each.name))
    return plain
