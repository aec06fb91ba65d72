"""What a person is shown: the answers of the routes, which the terminal reads too."""

from typing import Literal

from pydantic import BaseModel, ConfigDict

from ...envs._game import Json
from ..store._records import Left, Status, When

Stage = Literal[
    "join", "erased", "moved", "menu", "questions", "game", "waiting", "done", "screened_out"
]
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


class MenuEntry(Body):
    id: str
    game: str
    players: int
    name: str
    title: str
    strength: int | None  # From 1, very easy, to 5. Only the shipped bots have one.
    about: str | None


class StudyOffer(Body):
    name: str
    consent: str
    consent_id: str
    num_players: int
    practice_games: int
    games: int
    abandon_minutes: float
    id_parameter: str
    require_id: bool
    link_id: str | None
    shared: bool
    move_seconds: float | None
    full: bool  # Newcomers are turned away, because of the cap or because it is `closed`.
    closed: bool = False
    company: str = ""  # Whom they will face.
    bonus: str | None = None


class Offer(Body):
    study: StudyOffer | None
    games: list[About]
    opponents: list[MenuEntry]
    slow_bots: bool = False  # The answer to a move may take many seconds.


class PastGame(Body):
    number: int
    game: str
    title: str
    players: int
    opponent: str | None
    started: float
    practice: bool
    shared: bool
    status: Status
    share: float | None
    money: float | None  # What was won or lost in a finished game for money.
    friends: list[str]
    outcome: Outcome
    reviewable: bool


class NextGame(Body):
    number: int
    practice: bool
    label: str


class Choice(Body):
    value: str | int
    label: str


class Question(Body):
    id: str
    kind: Literal["choice", "scale", "number", "text", "bot_seat"]
    text: str
    required: bool
    choices: list[Choice]
    min: float | None
    max: float | None
    labels: list[str]
    max_length: int | None


class Form(Body):
    id: str
    when: When
    title: str
    questions: list[Question]
    wrong: list[str]
    tries_left: int | None


class Waiting(Body):
    present: int
    needed: int
    seconds_left: float
    fallback: Literal["bots", "finish"]


class Ending(Body):
    text: str
    code: str | None
    link: str | None
    bonus: str | None = None
    debrief: str | None = None


class ResumeLink(Body):
    recruiting_id: str | None
    mine: bool  # The key that asks is this person's already.


class Me(Body):
    """Where a person stands. `notice` tells what happened while they looked away."""

    stage: Stage
    nickname: str | None = None
    recruiting_id: str | None = None
    notice: str | None = None
    games: list[PastGame] = []
    open_game: int | None = None
    next_game: NextGame | None = None
    form: Form | None = None
    waiting: Waiting | None = None
    in_waiting_room: bool = False
    ending: Ending | None = None


class Seat(Body):
    kind: Literal["you", "person", "bot"] | None  # A study keeps it secret at a shared table.
    bot: str | None = None
    taken_over: bool = False
    away: bool = False  # A friend whose page no longer asks for news.


class Departure(Body):
    step: int  # The moves made until then.
    seat: int
    sentence: str


class Game(About):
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


class LobbySeat(Body):
    kind: Literal["you", "person", "free", "bot"]
    name: str | None


class Lobby(Body):
    token: str
    version: str
    game: str
    title: str
    maker: str
    mine: bool
    seated: bool
    move_seconds: float
    seats: list[LobbySeat]
    state: Literal["waiting", "started", "closed"]
    number: int | None
    rematch: "Lobby | None" = None  # The table that was made to follow this one.
