"""What is read from the database. Times are seconds since 1970."""

from dataclasses import dataclass
from decimal import Decimal
from typing import Literal, NamedTuple

from ...evaluation.records._record import GameRecord
from ..common._terms import Left, Status, When

TERMINAL_KEY = "terminal:"  # How the keys of the terminal's players begin, and no browser's.

Ending = Literal["finished", "no table", "failed the check", "too few moves"]


@dataclass(frozen=True)
class Participant:
    id: int
    nickname: str
    recruiting_id: str | None
    joined: float  # In a study, also when they consented.
    study: str | None
    scripted: bool
    parameters: dict[str, str]  # From the link that they came by.
    consent: str | None  # The text that they agreed to.
    rotation: int | None  # Given when their first counted game starts.
    schedule: list[tuple[int, int]] | None  # The opponent's id and their seat, game by game.
    completion_code: str | None  # Their own. A code in the study's file comes before it.
    ending: Ending | None  # How the study ended for them, once they have been told.

    @property
    def screened_out(self) -> bool:
        return self.ending in ("failed the check", "too few moves")


class StoredTable(NamedTuple):
    """A game as all its players share it, less the dice and the moves."""

    id: int
    opponent: int  # Gives the rules, and takes the seat of someone who leaves.
    seats: tuple[int | None, ...]  # The opponent in each, or None where a person sat down.
    move_seconds: float | None  # The time limit of a shared table.
    fallback: bool  # Bots fill seats that were meant for people.
    steps: int  # Moves so far.
    started: float
    updated: float
    ended: float | None
    status: Status

    @property
    def shared(self) -> bool:
        return self.move_seconds is not None


class Place(NamedTuple):
    """One person's seat at a table."""

    id: int
    participant: int
    key: str
    nickname: str
    ending: Ending | None  # The participant's.
    number: int  # Among this participant's games, from 1.
    table: StoredTable
    seat: int
    practice: bool
    block: int | None
    own_moves: int
    status: Status
    left: Left | None
    left_at: int | None  # The moves that the table had made when they left it.
    reward: float | None
    share: float | None


@dataclass(frozen=True)
class StoredGame:
    """One person's game, whole. If they left a shared table, `record` stops there."""

    id: int
    participant: int
    number: int  # Among this participant's games, from 1.
    nickname: str
    recruiting_id: str | None
    study: str | None
    practice: bool
    status: Status
    started: float
    updated: float  # The time of the last move.
    ended: float | None
    opponent: str  # The bot's name, as the researcher gave it.
    opponent_identity: str  # Differs between checkpoints of one name. The rules are not in it.
    opponent_id: int  # One for each bot and set of rules in this database.
    reward: float | None
    share: float | None
    record: GameRecord
    table: int  # The same for all who played together.
    scripted: bool
    block: int | None
    fallback: bool
    people: tuple[bool, ...]  # For each seat, whether a person sat down there.
    seat_bots: tuple[str | None, ...]  # For each seat, the name of the bot that began there.
    taken_over: dict[int, int]  # For a seat whose person left, the moves made until then.
    left: Left | None

    @property
    def is_scored(self) -> bool:
        return self.status in ("finished", "abandoned")


@dataclass(frozen=True)
class Answer:
    participant: int
    study: str
    question: str
    when: When
    game: int | None  # The number of the game that it is about.
    block: int | None
    attempt: int  # From 1. Only the rules check is asked more than once.
    value: str | float | None
    correct: bool | None
    time: float


@dataclass(frozen=True)
class BonusList:
    number: int  # Among its study's lists, from 1.
    written: float
    people: int
    total: Decimal
    amounts: dict[str, Decimal]  # By recruiting id, less those who have been erased since.


@dataclass(frozen=True)
class Invitation:
    """A table of open play that waits for friends, or that they have begun."""

    token: str
    maker: int
    opponent: int
    bots: tuple[int | None, ...]
    people: tuple[int | None, ...]
    move_seconds: float
    expires: float
    table: int | None
