"""The routes of every host: the offer, where a person stands, and playing a game."""

from fastapi import FastAPI, Request, Response

from ..common._game_responses import GameView, Review
from ..common._person_responses import Me, Offer, ResumeLink
from ._dispatcher import Dispatcher
from ._requests import Key, MoveRequest, Number, Resuming, Sight, key_of


def _sight(request: Request) -> Sight:
    return Sight.model_validate({**request.query_params, **request.path_params})


def _answer(game: GameView) -> Response:
    return Response(game.model_dump_json(), media_type="application/json")


def add_routes(app: FastAPI, dispatcher: Dispatcher) -> None:
    host, ask = dispatcher.host, dispatcher.ask

    async def look(request: Request) -> Response:
        key, sight = await key_of(request), _sight(request)
        number, after, since = sight.number, sight.after, sight.since
        host.tables.expect(key, number, sight.wait if after else 0)
        news = after and await dispatcher.next_sight(key, number, after, since, sight.wait)
        return _answer(news or await ask(host.look, key, number, since))

    async def move(request: Request) -> Response:
        key, sight = await key_of(request), _sight(request)
        body = MoveRequest.model_validate_json(await request.body())
        made = sight.number, body.step, body.action, body.seconds, body.game, sight.since
        return _answer(await dispatcher.at_one_pace(host.move, key, *made))

    # These two are nearly all of the traffic, and FastAPI's injection would double their cost.
    app.add_route("/api/v2/games/{number}", look, ["GET"])
    app.add_route("/api/v2/games/{number}/moves", move, ["POST"])

    @app.get("/api/v2/games/{number}/review")
    async def review(key: Key, number: Number) -> Review:
        return await ask(host.review, key, number, slow=True)

    @app.get("/api/v2/offer")
    async def offer(request: Request) -> Offer:
        return await ask(host.offer, dict(request.query_params))

    @app.get("/api/v2/me")
    async def me(key: Key) -> Me:
        return await ask(host.me, key)

    @app.post("/api/v2/resume")
    async def resume(key: Key, body: Resuming) -> Me:
        return await ask(host.resume, key, body.token)

    @app.post("/api/v2/resume/whose")
    async def whose_link(key: Key, body: Resuming) -> ResumeLink:
        return await ask(host.whose_link, key, body.token)
