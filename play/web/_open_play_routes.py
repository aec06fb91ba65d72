"""The routes of open play alone: choosing an opponent, giving up, and tables for friends."""

from fastapi import FastAPI

from ciaogiro._language import _

from ..common._game_responses import GameView
from ..common._open_play_responses import Commitment, Lobby
from ..common._person_responses import Me
from ..common._refusal import Refusal
from ..hosts._open_play import OpenPlayHost
from ..store._opponent import Opponent
from ._dispatcher import Dispatcher
from ._requests import (
    POLL_SECONDS,
    Joining,
    Key,
    Naming,
    NewTable,
    Number,
    OpponentChoice,
    Token,
    Wait,
    WhichGame,
)


def add_routes(app: FastAPI, dispatcher: Dispatcher, host: OpenPlayHost) -> None:
    ask = dispatcher.ask

    @app.post("/api/v2/me")
    async def join(key: Key, body: Joining) -> Me:
        return await ask(host.join, key, body.nickname)

    @app.post("/api/v2/nickname")
    async def rename(key: Key, body: Naming) -> Me:
        return await ask(host.rename, key, body.nickname)

    @app.post("/api/v2/games")
    async def start(key: Key, body: OpponentChoice) -> GameView:
        return await dispatcher.at_one_pace(host.start, key, host.menu.get(body.opponent or ""))

    @app.post("/api/v2/games/{number}/abandon")
    async def abandon(key: Key, number: Number, body: WhichGame) -> Me:
        return await ask(host.abandon, key, number, body.game)

    @app.get("/api/v2/commitment")
    async def commitment(
        key: Key, after: str | None = None, wait: Wait = POLL_SECONDS
    ) -> Commitment:
        async def news() -> Commitment | None:
            found, _ = await ask(host.commitment, key)
            return None if found.version == after else found

        first, tokens = await ask(host.commitment, key)
        seconds = wait if first.version == after else 0
        await ask(host.lobbies.expect, key, seconds)
        if first.game:
            host.tables.expect(key, first.game.number, seconds)
        if not seconds:
            return first
        found = await dispatcher.watch(key, seconds, news, tokens)
        return found or (await ask(host.commitment, key))[0]

    _add_tables(app, dispatcher, host)


def _add_tables(app: FastAPI, dispatcher: Dispatcher, host: OpenPlayHost) -> None:
    lobbies, ask = host.lobbies, dispatcher.ask

    def on_menu(choice: str) -> Opponent:
        if choice not in host.menu:
            raise Refusal("invalid", _("Choose an opponent on offer."))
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

    @app.get("/api/v2/tables/{token}")
    async def lobby(
        key: Key, token: Token, after: str | None = None, wait: Wait = POLL_SECONDS
    ) -> Lobby:
        async def news() -> Lobby | None:
            found = await ask(lobbies.look, key, token)
            return None if found.version == after else found

        await ask(lobbies.expect, key, wait if after else 0)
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
