"""`/api/v1/`, for programs written against it. Each answer has the keys that it always had."""

from typing import Literal

from fastapi import FastAPI
from pydantic import BaseModel, ConfigDict, field_validator

from ...envs._game import Json
from ..sessions import _responses as bodies
from ..sessions._refusal import Refusal
from ._dispatcher import Dispatcher
from ._requests import Action, Key, Number, OpponentChoice, RequestBody


class _Joining(RequestBody):
    nickname: str | None = None
    recruiting_id: str | None = None
    consent: bool = False


class _Part(BaseModel):
    """As much of a fuller body as this version has."""

    model_config = ConfigDict(from_attributes=True)


class _WithStatus(_Part):
    status: Literal["finished", "abandoned", "in progress"]

    @field_validator("status", mode="before")
    @classmethod
    def _has_no_failures(cls, status: str) -> str:
        return "abandoned" if status == "failed" else status


class _Study(_Part):
    name: str
    num_players: int
    practice_games: int
    games: int
    abandon_minutes: float
    consent: str
    id_parameter: str


class _About(_Part):
    game: str
    title: str
    settings: Json


class _MenuEntry(_Part):
    id: str
    game: str
    players: int
    name: str


class _Offer(_Part):
    study: _Study | None
    games: list[_About]
    opponents: list[_MenuEntry]


class _PastGame(_WithStatus):
    share: float | None


class _Me(_Part):
    nickname: str
    games: list[_PastGame]
    completion_code: str | None


class _Game(_About, _WithStatus):
    number: int
    practice: bool
    opponent: str | None
    names: list[str]
    view: Json
    sentences: list[str]
    step: int
    legal: list[Json]
    reward: float | None

    @field_validator("legal")
    @classmethod
    def _has_no_hints(cls, legal: list[Json]) -> list[Json]:
        return [{k: one[k] for k in ("action", "name", "leads_to") if k in one} for one in legal]


class _Step(_Part):
    chance: float
    decision: Json | None


class _Review(_Part):
    available: bool
    note: str
    steps: list[_Step]
    costliest: list[int]


def _me(me: bodies.Me) -> _Me:
    code = me.ending.code if me.ending and me.stage == "done" else None
    return _Me.model_validate({**dict(me), "completion_code": code})


def add_routes(app: FastAPI, dispatcher: Dispatcher) -> None:
    host, ask = dispatcher.host, dispatcher.ask

    @app.get("/api/v1/offer")
    async def offer() -> _Offer:
        return _Offer.model_validate(await ask(host.offer))

    @app.get("/api/v1/me")
    async def me(key: Key) -> _Me | None:
        found = await ask(host.me, key)
        return _me(found) if found.nickname else None

    @app.post("/api/v1/me")
    async def join(key: Key, body: _Joining) -> _Me:
        return _me(await ask(host.join, key, body.nickname, body.recruiting_id, body.consent))

    @app.post("/api/v1/games")
    async def start(key: Key, body: OpponentChoice) -> _Game:
        choice = host.menu.get(body.opponent or "")
        return _Game.model_validate(await dispatcher.at_one_pace(host.start, key, choice))

    @app.get("/api/v1/games/{number}")
    async def look(key: Key, number: Number) -> _Game:
        return _Game.model_validate(await ask(host.look, key, number))

    @app.post("/api/v1/games/{number}/moves")
    async def move(key: Key, number: Number, body: Action) -> _Game:
        made = key, number, body.step, body.action, body.seconds
        return _Game.model_validate(await dispatcher.at_one_pace(host.move, *made))

    @app.post("/api/v1/games/{number}/abandon")
    async def abandon(key: Key, number: Number) -> _Me:
        return _me(await ask(host.abandon, key, number))

    @app.get("/api/v1/games/{number}/review")
    async def review(key: Key, number: Number) -> _Review:
        if len((await ask(host.look, key, number)).names) != 2:
            raise Refusal("not_now", "Only finished two-player games have a review.")
        return _Review.model_validate(await ask(host.review, key, number, slow=True))
