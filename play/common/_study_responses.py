"""What a person is shown in a study alone: its offer, questions, waiting room and last page."""

from typing import Literal

from ._game_responses import Body
from ._terms import When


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
    already_joined: str | None = None  # What to tell a browser that lacks the key of `link_id`.
    former_name: str | None = None  # Browsers keep their keys under it, if there is one.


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


class Farewell(Body):
    text: str
    code: str | None
    link: str | None
    bonus: str | None = None
    debrief: str | None = None
