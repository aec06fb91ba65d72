"""Between the event loop and the host, whose calls block: threads, waiting, and keeping time."""

import asyncio
import logging
import threading
import time
from asyncio import sleep
from collections import OrderedDict, defaultdict
from collections.abc import AsyncGenerator, Awaitable, Callable, Iterable
from contextlib import asynccontextmanager, suppress
from functools import partial
from typing import Any, TypeVar

from ciaogiro._language import Language, speaking, spoken
from ciaogiro._text import printable

from ..common._game_responses import GameView
from ..hosts._base import Host
from ..sessions._timeout import in_thread
from ..store._database import DatabaseError

_T = TypeVar("_T")
_log = logging.getLogger(__name__)
_TICK_SECONDS = 0.02
_MOVES_A_COMMIT = 16
_FRESH_SECONDS = 0.5  # After that, the time left for a move is worked out again.
_KEPT_SECONDS = 60.0


class Dispatcher:
    def __init__(self, host: Host) -> None:
        self.host = host
        # A thread that waits for a hung bot, or for a review, must not be the last one.
        self._playing, self._reviewing = asyncio.Semaphore(256), asyncio.Semaphore(8)
        self._listeners = defaultdict[str, set[asyncio.Event]](set)
        # By key, the oldest first.
        self._last_moves = OrderedDict[str, tuple[float, Language, GameView]]()
        self._moves: list[tuple[asyncio.Future[Any], Callable[[], Any]]] = []
        self._batcher: asyncio.Task[None] | None = None
        self._own = threading.local()
        self._closing = False

    async def ask(self, call: Callable[..., _T], *arguments: Any, slow: bool = False) -> _T:
        async with self._reviewing if slow else self._playing:
            return await asyncio.wrap_future(
                in_thread(partial(speaking(spoken())(call), *arguments))[0]
            )

    async def play(self, call: Callable[..., _T], *arguments: Any) -> _T:
        """As `ask`, for moves. Those that arrive during one commit share the next.

        A thread for each would spend much of its time handing on Python's lock and the database's.
        """
        if self.host.has_slow_bots:
            return await self.ask(call, *arguments)
        outcome = asyncio.get_running_loop().create_future()
        self._moves.append((outcome, partial(speaking(spoken())(call), *arguments)))
        if self._batcher is None or self._batcher.done():
            self._batcher = asyncio.create_task(self._play_all())
        return await outcome

    async def _play_all(self) -> None:
        while moves := self._moves[:_MOVES_A_COMMIT]:
            del self._moves[: len(moves)]
            try:
                outcomes = await self.ask(self._play, [call for _, call in moves])
            except Exception as error:
                outcomes = [error] * len(moves)
            for (future, _), outcome in zip(moves, outcomes, strict=True):
                if not future.cancelled():
                    failed = isinstance(outcome, Exception)
                    future.set_exception(outcome) if failed else future.set_result(outcome)

    def _play(self, calls: list[Callable[[], Any]]) -> list[Any]:
        self._own.held = held = []  # Nobody is told of a move before it is on the disk.
        try:
            outcomes = self.host.together(calls)
        finally:
            del self._own.held
        for tell in held:
            tell()
        return outcomes

    async def at_one_pace(self, call: Callable[..., _T], *arguments: Any) -> _T:
        """Hold the answer back, so that its timing does not tell which bot made it."""
        due = time.monotonic() + self.host.pace
        answer = await self.play(call, *arguments)
        if self.host.pace and not getattr(answer, "shared", False):
            await sleep(due - time.monotonic())
        return answer

    async def next_sight(
        self, key: str, number: int, version: str, since: int, seconds: float
    ) -> GameView | None:
        """A person's game once it is no longer at this version, or None if time is up.

        Most of a busy server's requests are these. For a page that has kept up, the answer was
        made when the move was stored, and takes neither a thread nor the database.
        """

        async def news() -> GameView | None:
            made, language, game = self._last_moves.get(key, (0.0, None, None))
            if game and game.number == number:
                if game.version == version:
                    return None
                is_next = game.since == since and version.startswith(f"{since}-")
                if is_next and language is spoken() and time.monotonic() < made + _FRESH_SECONDS:
                    return game
            return await self.ask(self.host.news, key, number, version, since)

        return await self.watch(key, seconds, news)

    async def watch(
        self,
        topic: str,
        seconds: float,
        news: Callable[[], Awaitable[_T | None]],
        more_topics: Iterable[str] = (),
    ) -> _T | None:
        """Ask for `news` now and after each change to `topic`, until there is some or time is up.

        A topic is a person's key, or a table's token.
        """
        changed, deadline = asyncio.Event(), asyncio.get_running_loop().time() + seconds
        topics = {topic, *more_topics}
        for one in topics:  # Before the first look, or a change could slip by.
            self._listeners[one].add(changed)
        try:
            while (found := await news()) is None and not self._closing:
                try:
                    async with asyncio.timeout_at(deadline):
                        await changed.wait()
                except TimeoutError:
                    break
                changed.clear()
            return found
        finally:
            for one in topics:
                self._listeners[one].discard(changed)
                if not self._listeners[one]:
                    del self._listeners[one]

    def close(self) -> None:
        """Answer all who are watching, so that the server can stop at once."""
        self._closing = True
        self._wake(list(self._listeners))

    @asynccontextmanager
    async def opened(self, _: object) -> AsyncGenerator[None]:
        """The application's lifespan."""
        loop = asyncio.get_running_loop()

        def post(handler: Callable[[Any], None], news: Any) -> None:
            if hasattr(self._own, "held"):
                return self._own.held.append(partial(post, handler, news))
            with suppress(RuntimeError):  # The loop has closed.
                loop.call_soon_threadsafe(handler, news)

        self.host.tables.on_change = lambda topics: post(self._forget, list(topics))
        self.host.tables.on_move = lambda snapshot: post(
            partial(self._publish, spoken()), self.host.last_move(snapshot)
        )
        await self.ask(self.host.take_up_shared_tables)
        timer = asyncio.create_task(self._keep_time())
        try:
            yield
        finally:
            timer.cancel()

    def _publish(self, language: Language, games: dict[str, GameView]) -> None:
        now, last_moves = time.monotonic(), self._last_moves
        for key, game in games.items():
            *_, before = last_moves.pop(key, (None,))
            if not (before and before.id == game.id and before.step > game.step):  # Out of order.
                last_moves[key] = now, language, game
        while last_moves and next(iter(last_moves.values()))[0] < now - _KEPT_SECONDS:
            last_moves.popitem(last=False)
        self._wake(games)

    def _forget(self, topics: list[str]) -> None:
        for topic in topics:
            self._last_moves.pop(topic, None)
        self._wake(topics)

    def _wake(self, topics: Iterable[str]) -> None:
        for topic in topics:
            for changed in self._listeners.get(topic, ()):
                changed.set()

    async def _attend(self, table: int, step: int) -> None:
        try:
            await self.play(self.host.tables.attend, table, step)
        except DatabaseError as error:
            _log.error("Error: %s", printable(error))
            self.host.tables.put_off(table, step)

    async def _keep_time(self) -> None:
        tables, running = self.host.tables, set[asyncio.Task[None]]()
        while True:
            for appointment in tables.due():
                task = asyncio.create_task(self._attend(*appointment))
                running.add(task)  # The loop itself keeps only a weak reference.
                task.add_done_callback(running.discard)
            await asyncio.sleep(_TICK_SECONDS)
