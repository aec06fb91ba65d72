"""`/api/v1/`, for programs written against it. Each answer has the keys that it always had."""

from fastapi import FastAPI
from pydantic import BaseModel

from ...envs._game import Json
from ..sessions._refusal import Refusal
from ..sessions._responses import Game, Me, PastGame
from ._dispatcher import Dispatcher
from ._requests import Action, Key, Number, OpponentChoice, RequestBody


class _Joining(RequestBody):
    nickname: str | None = None
    recruiting_id: str | None = None
    consent: bool = False


def _part(body: BaseModel, keys: str) -> Json:
    """As much of a fuller body as this version has."""
    return body.model_dump(include=set(keys.split()))


def _status(game: Game | PastGame) -> str:
    return "abandoned" if game.status == "failed" else game.status


def _me(me: Me) -> Json:
    return {
        "nickname": me.nickname,
        "games": [{"status": _status(game), "share": game.share} for game in me.games],
        "completion_code": me.ending.code if me.ending and me.stage == "done" else None,
    }


def _game(game: Game) -> Json:
    keys = "game title settings number practice opponent names view sentences step reward"
    legal = [{k: one[k] for k in ("action", "name", "leads_to") if k in one} for one in game.legal]
    return {**_part(game, keys), "status": _status(game), "legal": legal}


def add_routes(app: FastAPI, dispatcher: Dispatcher) -> None:
    host, ask = dispatcher.host, dispatcher.ask

    @app.get("/api/v1/offer")
    async def offer() -> Json:
        found = await ask(host.offer)
        study = "name num_players practice_games games abandon_minutes consent id_parameter"
        return {
            "study": found.study and _part(found.study, study),
            "games": [_part(game, "game title settings") for game in found.games],
            "opponents": [_part(entry, "id game players name") for entry in found.opponents],
        }

    @app.get("/api/v1/me")
    async def me(key: Key) -> Json | None:
        found = await ask(host.me, key)
        return _me(found) if found.nickname else None

    @app.post("/api/v1/me")
    async def join(key: Key, body: _Joining) -> Json:
        return _me(await ask(host.join, key, body.nickname, body.recruiting_id, body.consent))

    @app.post("/api/v1/games")
    async def start(key: Key, body: OpponentChoice) -> Json:
        choice = host.menu.get(body.opponent or "")
        return _game(await dispatcher.at_one_pace(host.start, key, choice))

    @app.get("/api/v1/games/{number}")
    async def look(key: Key, number: Number) -> Json:
        return _game(await ask(host.look, key, number))

    @app.post("/api/v1/games/{number}/moves")
    async def move(key: Key, number: Number, body: Action) -> Json:
        made = key, number, body.step, body.action, body.seconds
        return _game(await dispatcher.at_one_pace(host.move, *made))

    @app.post("/api/v1/games/{number}/abandon")
    async def abandon(key: Key, number: Number) -> Json:
        return _me(await ask(host.abandon, key, number))

    @app.get("/api/v1/games/{number}/review")
    async def review(key: Key, number: Number) -> Json:
        if len((await ask(host.look, key, number)).names) != 2:
            raise Refusal("not_now", "Only finished two-player games have a review.")
        found = await ask(host.review, key, number, slow=True)
        steps = [_part(step, "chance decision") for step in found.steps]
        return {**_part(found, "available note costliest"), "steps": steps}
