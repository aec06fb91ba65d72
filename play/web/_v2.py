"""`/api/v2/`, which the page plays through."""

from fastapi import FastAPI, Request, Response

from ..sessions._refusal import Refusal
from ..sessions._responses import Ending, Game, Lobby, Me, Offer, ResumeLink, Review
from ..store._opponent import Opponent
from ._dispatcher import Dispatcher
from ._requests import (
    POLL_SECONDS,
    Answers,
    Declining,
    Joining,
    Key,
    Move,
    Naming,
    NewTable,
    Number,
    OpponentChoice,
    Resuming,
    Sight,
    Token,
    Wait,
    WhichGame,
    key_of,
)


def add_routes(app: FastAPI, dispatcher: Dispatcher) -> None:
    _add_games(app, dispatcher)  # First, since routes are tried in order.
    _add_people(app, dispatcher)
    _add_tables(app, dispatcher)


def _sight(request: Request) -> Sight:
    return Sight.model_validate({**request.query_params, **request.path_params})


def _answer(game: Game) -> Response:
    return Response(game.model_dump_json(), media_type="application/json")


def _add_games(app: FastAPI, dispatcher: Dispatcher) -> None:
    host, ask = dispatcher.host, dispatcher.ask

    async def look(request: Request) -> Response:
        key, sight = await key_of(request), _sight(request)
        number, after, since = sight.number, sight.after, sight.since
        host.tables.expect(key, number, sight.wait if after else 0)
        news = after and await dispatcher.next_sight(key, number, after, since, sight.wait)
        return _answer(news or await ask(host.look, key, number, since))

    async def move(request: Request) -> Response:
        key, sight = await key_of(request), _sight(request)
        body = Move.model_validate_json(await request.body())
        made = sight.number, body.step, body.action, body.seconds, body.game, sight.since
        return _answer(await dispatcher.at_one_pace(host.move, key, *made))

    # These two are nearly all of the traffic, and FastAPI's injection would double their cost.
    app.add_route("/api/v2/games/{number}", look, ["GET"])
    app.add_route("/api/v2/games/{number}/moves", move, ["POST"])

    @app.post("/api/v2/games")
    async def start(key: Key, body: OpponentChoice) -> Game:
        return await dispatcher.at_one_pace(host.start, key, host.menu.get(body.opponent or ""))

    @app.post("/api/v2/games/{number}/abandon")
    async def abandon(key: Key, number: Number, body: WhichGame) -> Me:
        return await ask(host.abandon, key, number, body.game)

    @app.get("/api/v2/games/{number}/review")
    async def review(key: Key, number: Number) -> Review:
        return await ask(host.review, key, number, slow=True)


def _add_people(app: FastAPI, dispatcher: Dispatcher) -> None:
    host, ask = dispatcher.host, dispatcher.ask

    @app.get("/api/v2/offer")
    async def offer(request: Request) -> Offer:
        return await ask(host.offer, dict(request.query_params))

    @app.get("/api/v2/me")
    async def me(key: Key) -> Me:
        return await ask(host.me, key)

    @app.post("/api/v2/me")
    async def join(key: Key, body: Joining) -> Me:
        consent = body.consent and (body.consent_id or True)
        return await ask(host.join_by_link, key, body.nickname, body.link, consent)

    @app.post("/api/v2/decline")
    async def decline(body: Declining) -> Ending:
        return host.decline(body.link)

    @app.post("/api/v2/resume")
    async def resume(key: Key, body: Resuming) -> Me:
        return await ask(host.resume, key, body.token)

    @app.post("/api/v2/resume/whose")
    async def whose_link(key: Key, body: Resuming) -> ResumeLink:
        return await ask(host.whose_link, key, body.token)

    @app.post("/api/v2/answers")
    async def answer(key: Key, body: Answers) -> Me:
        return await ask(host.answer, key, body.form, body.answers)

    @app.post("/api/v2/waiting")
    async def wait(key: Key, request: Request) -> Me:
        await request.body()  # After that, the only message to come is that the client has gone.
        return await dispatcher.visit_waiting_room(key, request.receive)

    @app.post("/api/v2/waiting/leave")
    async def stop_waiting(key: Key) -> Me:
        return await ask(host.stop_waiting, key)


def _add_tables(app: FastAPI, dispatcher: Dispatcher) -> None:
    host, lobbies, ask = dispatcher.host, dispatcher.host.lobbies, dispatcher.ask

    def on_menu(choice: str) -> Opponent:
        if choice not in host.menu:
            raise Refusal("invalid", "Choose an opponent on offer.")
        return host.menu[choice]

    @app.post("/api/v2/tables")
    async def make(key: Key, body: NewTable) -> Lobby:
        seats = [seat if seat in ("you", "friend") else on_menu(seat) for seat in body.seats]
        return await ask(lobbies.make, key, on_menu(body.opponent), seats, body.move_seconds)

    @app.get("/api/v2/tables")
    async def mine(key: Key) -> list[Lobby]:
        return await ask(lobbies.mine, key)

    @app.get("/api/v2/games/{number}/table")
    async def of_game(key: Key, number: Number) -> Lobby:
        return await ask(lobbies.of_game, key, number)

    @app.post("/api/v2/nickname")
    async def rename(key: Key, body: Naming) -> Me:
        await ask(lobbies.rename, key, body.nickname)
        return await ask(host.me, key)

    @app.get("/api/v2/tables/{token}")
    async def lobby(
        key: Key, token: Token, after: str | None = None, wait: Wait = POLL_SECONDS
    ) -> Lobby:
        async def news() -> Lobby | None:
            found = await ask(lobbies.look, key, token)
            return None if found.version == after else found

        return await dispatcher.watch(token, wait, news) or await ask(lobbies.look, key, token)

    @app.post("/api/v2/tables/{token}/sit")
    async def sit(key: Key, token: Token) -> Lobby:
        return await ask(lobbies.sit, key, token)

    @app.post("/api/v2/tables/{token}/leave")
    async def leave(key: Key, token: Token) -> Lobby:
        return await ask(lobbies.leave, key, token)

    @app.post("/api/v2/tables/{token}/start")
    async def start(key: Key, token: Token) -> Lobby:
        return await ask(lobbies.start, key, token)

    @app.post("/api/v2/tables/{token}/rematch")
    async def rematch(key: Key, token: Token) -> Lobby:
        return await ask(lobbies.rematch, key, token)
