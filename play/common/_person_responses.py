"""What a server offers a person, and where that person stands."""

from typing import Literal

from pydantic import Field

from ._game_responses import About, Body, PastGame
from ._open_play_responses import MenuEntry
from ._study_responses import Farewell, Form, NextGame, StudyOffer, Waiting

Stage = Literal[
    "join", "erased", "moved", "menu", "questions", "game", "waiting", "done", "screened_out"
]


class Offer(Body):
    study: StudyOffer | None
    games: list[About]
    opponents: list[MenuEntry]
    slow_bots: bool = False  # The answer to a move may take many seconds.


class ResumeLink(Body):
    recruiting_id: str | None
    mine: bool  # The key that asks is this person's already.


class Me(Body):
    """Where a person stands. `notice` tells what happened while they looked away."""

    stage: Stage
    nickname: str | None = None
    recruiting_id: str | None = None
    notice: str | None = None
    games: list[PastGame] = Field(default_factory=list)
    open_game: int | None = None
    next_game: NextGame | None = None
    form: Form | None = None
    waiting: Waiting | None = None
    in_waiting_room: bool = False
    ending: Farewell | None = None
