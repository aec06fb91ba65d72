"""What a person is shown of a game. The routes answer with these, and the terminal reads them."""

from typing import Literal

from pydantic import BaseModel, ConfigDict

from ...envs._game import Json
from ._terms import Left, Status

Outcome = Literal[
    "won", "drawn", "lost", "called off", "abandoned", "timed out", "failed", "in progress"
]


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Passage(Body):
    topic: str
    text: str


class About(Body):
    """What can be said of a game before it starts."""

    game: str
    title: str
    settings: Json
    has_choices: bool
    start: Json
    rules: list[Passage]
    guide: list[Passage]


class PastGame(Body):
    number: int
    game: str
    title: str
    players: int
    rules_id: str  # The same for games under the same rules.
    opponent: str | None
    started: float
    practice: bool
    shared: bool
    status: Status
    share: float | None
    money: float | None  # What was won or lost in a finished game for money.
    friends: list[str]
    outcome: Outcome
    bot_won: bool  # It was played with friends, and none of the people won.
    reviewable: bool


class Seat(Body):
    kind: Literal["you", "person", "bot"] | None  # A study keeps it secret at a shared table.
    face: str  # The star or an animal, each of which has a colour too.
    costume: str | None = None  # A bot with a character is a robot of that colour instead.
    bot: str | None = None
    taken_over: bool = False
    away: bool = False  # A friend whose page no longer asks for news.


class Departure(Body):
    step: int  # The moves made until then.
    seat: int
    sentence: str


class GameView(About):
    """A game from one seat. The history, `sentences` and `scenes` start at event `since`."""

    id: str
    number: int
    version: str
    status: Status
    practice: bool
    shared: bool
    resumed: bool
    opponent: str | None
    names: list[str]
    seats: list[Seat]
    departures: list[Departure]
    step: int
    since: int
    view: Json
    sentences: list[str]
    scenes: list[Json]
    holding: Json
    prompt: str | None
    legal: list[Json]
    verdict: str | None
    ending: str | None
    reward: float | None
    left: Left | None
    notice: str | None
    reviewable: bool
    may_leave: bool
    seconds_allowed: float | None
    seconds_left: float | None
    turn_seconds_left: float | None  # Also on a friend's turn.
    warn_seconds: float | None


class ReviewStep(Body):
    sentence: str | None
    holding: Json
    chance: float
    decision: Json | None


class Review(Body):
    available: bool
    note: str
    steps: list[ReviewStep]
    costliest: list[int]
    verdict: str
    noticed: list[str]
