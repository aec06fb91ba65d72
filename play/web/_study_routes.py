"""The routes of a study alone: consent, questions, the waiting room, and the next game."""

import asyncio
from collections.abc import Awaitable, Callable

from fastapi import FastAPI, Request

from ..common._game_responses import GameView
from ..common._person_responses import Me
from ..common._study_responses import Farewell
from ..hosts._study import StudyHost
from ..hosts._waiting_room import VISIT_SECONDS
from ._dispatcher import Dispatcher
from ._requests import Answers, Declining, Joining, Key, OpponentChoice


def add_routes(app: FastAPI, dispatcher: Dispatcher, host: StudyHost) -> None:
    ask = dispatcher.ask

    @app.post("/api/v2/me")
    async def join(key: Key, body: Joining) -> Me:
        consent = body.consent and (body.consent_id or True)
        return await ask(host.join_by_link, key, body.nickname, body.link, consent)

    @app.post("/api/v2/decline")
    async def decline(body: Declining) -> Farewell:
        return await ask(host.decline, body.link)

    @app.post("/api/v2/games")
    async def start(key: Key, body: OpponentChoice) -> GameView:
        return await dispatcher.at_one_pace(host.start, key)

    @app.post("/api/v2/answers")
    async def answer(key: Key, body: Answers) -> Me:
        return await ask(host.answer, key, body.form, body.answers)

    @app.post("/api/v2/waiting")
    async def wait(key: Key, request: Request) -> Me:
        await request.body()  # After that, the only message to come is that the client has gone.
        return await _visit_waiting_room(dispatcher, host, key, request.receive)

    @app.post("/api/v2/waiting/leave")
    async def stop_waiting(key: Key) -> Me:
        return await ask(host.stop_waiting, key)


async def _visit_waiting_room(
    dispatcher: Dispatcher, host: StudyHost, key: str, hung_up: Callable[[], Awaitable[object]]
) -> Me:
    """Hold a person's place for a while. They lose it at once if their page hangs up."""
    ask = dispatcher.ask

    async def seated() -> Me | None:
        found = await ask(host.wait, key, False)
        return None if found.waiting else found

    if not (me := await ask(host.wait, key)).waiting:
        return me
    visit = asyncio.ensure_future(dispatcher.watch(key, VISIT_SECONDS, seated))
    gone = asyncio.ensure_future(hung_up())
    try:
        await asyncio.wait([visit, gone], return_when=asyncio.FIRST_COMPLETED)
        if not visit.done():
            return await ask(host.stop_waiting, key)
        return visit.result() or await ask(host.wait, key, False)
    finally:
        visit.cancel()
        gone.cancel()
