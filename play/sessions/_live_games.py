"""The games under way: people's moves, bots' moves, time limits and takeovers."""

import logging
import random
import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from contextlib import suppress
from itertools import pairwise
from typing import Generic, NamedTuple, TypeVar

from ciaogiro._language import _
from ciaogiro._text import printable

from ..common._refusal import Refusal
from ..common._terms import Left
from ..store._opponent import Opponent
from ..store._records import Place, StoredTable
from ..store._store import Store
from ._bot_pauses import Pauses
from ._session import BotFailure, BotMemories, Session

_KEPT_IN_MEMORY = 2000
_RETRY_SECONDS = 1.0
_GRACE_SECONDS = 4.0  # For a page to load, or to send its next request.

_T = TypeVar("_T")
_log = logging.getLogger(__name__)


class Snapshot(NamedTuple):
    """A table at one moment: all that it takes to show it to any of its people."""

    places: Sequence[Place]
    session: Session


class _Recent(Generic[_T]):
    """What was last stored under each of the `most` keys that were most recently written."""

    def __init__(self, most: int = _KEPT_IN_MEMORY) -> None:
        self._items, self._lock, self._most = OrderedDict[Hashable, _T](), threading.Lock(), most
        self.get = self._items.get

    def put(self, key: Hashable, item: _T) -> None:
        with self._lock:
            self._items[key] = item
            self._items.move_to_end(key)
            if len(self._items) > self._most:
                self._items.popitem(last=False)


class LiveGames:
    """The database is the truth, and what is kept here only saves replaying it.

    A move is made on a copy of the game, with no lock held, so a slow bot holds up nobody else.
    It is stored only if the table is still as it was, which also settles races between threads
    and between programs on one file.

    At a person's own table the bots answer within their request. At a shared table each bot's
    move and each time limit is an appointment: call `attend` for every table that is `due`.

    Attributes:
        on_move: Called, from any thread, after each move at a shared table.
        on_change: Called likewise with the keys of people whose table has changed in another way.
    """

    def __init__(
        self,
        store: Store,
        rng: random.Random,
        seconds_allowed: float,
        bot_seconds: float,
        pauses: Pauses | float,
    ) -> None:
        self.on_move: Callable[[Snapshot], None] = lambda snapshot: None
        self.on_change: Callable[[Iterable[str]], None] = lambda keys: None
        self._store, self._rng, self._pauses = store, rng, pauses
        self._seconds_allowed, self._bot_seconds = seconds_allowed, bot_seconds
        self._sessions, self._memories = _Recent[Session](), _Recent[BotMemories]()
        self._appointments: dict[int, tuple[int, float]] = {}  # By table: the step, and when.
        self._appointments_lock = threading.Lock()
        self._expected, self._began = _Recent[float](10 * _KEPT_IN_MEMORY), store.clock()

    def session(self, table: StoredTable) -> Session:
        """The game at this table, which must not be changed. Call it in the same transaction."""
        session, store = self._sessions.get(table.id), self._store
        if session is None or len(session.moves) != table.steps:
            game = store.opponent(table.opponent).game
            resumed = Session.resume(game, store.dice(table.id), store.moves(table.id))
            if session is None or len(session.moves) < table.steps:
                self._sessions.put(table.id, resumed)
            return resumed
        return session

    def snapshot(self, place: Place) -> Snapshot:
        """Call it in the transaction that read `place`."""
        table = place.table
        return Snapshot(
            self._store.places_at(table.id) if table.shared else [place], self.session(table)
        )

    def lay(
        self,
        opponent: int,
        seats: Sequence[int | None],
        people: Mapping[int, tuple[int, bool, int | None]],
        move_seconds: float | None = None,
        fallback: bool = False,
    ) -> int:
        """Store a new table, inside `writing`. Follow it with `open`, outside.

        `people` gives the participant at a seat, whether it is practice, and its block.
        """
        store = self._store
        table = store.add_table(opponent, seats, move_seconds, fallback)
        for seat, person in people.items():
            store.add_place(table, seat, *person)
        session = Session.begin(store.opponent(opponent).game, self._rng)
        store.add_moves(table, 0, (session.dice, []), None, self._seconds_allowed)
        return table

    def open(self, number: int) -> None:
        """Let the bots make any moves that come before a person's, or arrange for them to."""
        with self._store.reading():
            if not (places := self._store.places_at(number)):
                return
            table, session = places[0].table, self.session(places[0].table)
        if table.shared:
            self._arrange(Snapshot(places, session))
            self.on_change(place.key for place in places)
        elif table.status == "in progress" and session.play.to_act != places[0].seat:
            with suppress(Refusal):  # Another request came first.
                self._answer(places[0], session.copy())

    def move(
        self, place: Place, session: Session, action: int, seconds: float | None
    ) -> Snapshot | None:
        """Play the action of the person to act. Gives the table after it, unless a bot failed.

        Only their side knows when its animation ended, so its thinking time is believed, up to
        the time since the last move.
        """
        table, choices = place.table, len(session.play.legal_actions())
        waited, session = max(self._store.clock() - table.updated, 0), session.copy()
        session.move(action, waited if seconds is None else min(seconds, waited), self._rng)
        if not table.shared:
            return self._answer(place, session)
        snapshot = self._keep(table, session, place.seat)
        if isinstance(self._pauses, Pauses):
            self._pauses.note(choices, waited)
        return snapshot

    def leave(self, place: Place, how: Left, at_step: int | None = None) -> None:
        """Take a person out of their game. At a shared table the bot plays on in their seat."""
        store = self._store
        with store.writing():
            now = store.place(place.participant, place.number)
            if not now or now.status != "in progress" or at_step not in (None, now.table.steps):
                return
            store.leave(now, "never fetched" if store.is_unfetched(now) else how)
            places, session = store.places_at(now.table.id), self.session(now.table)
        if session.play.to_act == place.seat and now.table.shared:
            self._arrange(Snapshot(places, session))
        self.on_change(one.key for one in places)

    def expect(self, key: str, number: int, seconds: float) -> None:
        """Note that a person is following their game, and will ask for news again in so long."""
        self._expected.put((key, number), self._store.clock() + seconds)

    def is_away(self, place: Place) -> bool:
        due = self._expected.get((place.key, place.number), max(place.table.started, self._began))
        return place.status == "in progress" and self._store.clock() > due + _GRACE_SECONDS

    def take_up(self, study: str | None, scripted: bool) -> None:
        """Go on with the shared tables that were running. The time since counts against nobody."""
        with self._store.reading():
            tables = self._store.running_shared_tables(study, scripted)
            ours = [table for table in tables if self.can_play(table)]
        for table in ours:
            with self._store.writing():
                self._store.restart_clock(table.id, self._seconds_allowed)
            self.open(table.id)

    def can_play(self, table: StoredTable) -> bool:
        """A function that is no longer on offer cannot be made again from the database."""
        return all(opponent.bot for opponent in self._opponents(table))

    def due(self) -> list[tuple[int, int]]:
        """The tables and steps whose time has come. Each is given out once."""
        now = self._store.clock()
        with self._appointments_lock:
            numbers = [number for number, (_, when) in self._appointments.items() if when <= now]
            return [(number, self._appointments.pop(number)[0]) for number in numbers]

    def put_off(self, number: int, step: int) -> None:
        """Have an appointment again soon, because the database could not be written."""
        self._appoint(number, step, self._store.clock() + _RETRY_SECONDS)

    def attend(self, number: int, step: int) -> None:
        """Make the move of the bot to act, or take out the person whose time is up."""
        try:
            with self._store.reading():
                places = self._store.places_at(number)
                present = {one.seat: one for one in places if one.status == "in progress"}
                if not present or (table := places[0].table).steps > step:
                    return
                session = self.session(table)
            if table.steps < step:  # The commit of the move that this was to follow has failed.
                return self._arrange(Snapshot(places, session))
            if session.play.to_act in present:
                return self.leave(present[session.play.to_act], "timed out", step)
            memory, session = self._memory(table), session.copy()
            session.let_bot_move(memory, self._rng)
            self._keep(table, session, memory=memory)
        except Refusal:
            pass  # Everyone has left meanwhile.
        except BotFailure as failure:
            self._fail(number, failure)

    def memory_before(self, place: Place) -> BotMemories:
        """What the bots remembered of a person at the start of this game."""
        return self._memory(place.table._replace(steps=-1), None if place.table.shared else place)

    def _answer(self, place: Place, session: Session) -> Snapshot | None:
        try:
            memory = self._memory(place.table, place)
            session.let_bots_answer(place.seat, memory, self._rng)
        except BotFailure as failure:
            self._fail(place.table.id, failure)
            return None
        return self._keep(place.table, session, place.seat, memory)

    def _keep(
        self,
        table: StoredTable,
        session: Session,
        person: int | None = None,
        memory: BotMemories | None = None,
    ) -> Snapshot:
        """Store new moves, unless the table has moved on or the seat `person` has been left."""
        store, record, results = self._store, (session.dice, session.moves), session.results()
        with store.writing():
            if not store.awaits(table, person):
                raise Refusal("stale", _("The game has moved on since that was shown."))
            store.add_moves(table.id, table.steps, record, results, self._seconds_allowed)
            snapshot = Snapshot(store.places_at(table.id), session)
        self._sessions.put(table.id, session)
        if memory:
            self._memories.put(table.id, memory)
        if table.shared:
            self._arrange(snapshot)
            self.on_move(snapshot)
        return snapshot

    def _fail(self, table: int, failure: BotFailure) -> None:
        _log.error("Error: %s. That game is void.", printable(failure), exc_info=failure.__cause__)
        with self._store.writing():
            self._store.fail(table)
            places = self._store.places_at(table)
        self.on_change(place.key for place in places)

    def _arrange(self, snapshot: Snapshot) -> None:
        """Set the time for what happens next at a shared table, if its people do nothing."""
        table, play = snapshot.places[0].table, snapshot.session.play
        if play.over:
            return
        seconds, pauses = table.move_seconds or 0.0, self._pauses
        if not any(one.seat == play.to_act and not one.left for one in snapshot.places):
            choices = len(play.legal_actions())
            seconds = pauses.draw(choices, seconds) if isinstance(pauses, Pauses) else pauses
        self._appoint(table.id, table.steps, self._store.clock() + seconds)

    def _appoint(self, table: int, step: int, when: float) -> None:
        with self._appointments_lock:
            if step >= self._appointments.get(table, (0, 0))[0]:  # Threads may come out of order.
                self._appointments[table] = step, when

    def _opponents(self, table: StoredTable) -> list[Opponent]:
        return [self._store.opponent(number or table.opponent) for number in table.seats]

    def _memory(self, table: StoredTable, person: Place | None = None) -> BotMemories:
        """A copy of the bots' memory at this table.

        It reaches back over a `person`'s earlier games alone against the same bot. At a shared
        table it starts empty, since each player's other games are no business of the rest.
        """
        if (kept := self._memories.get(table.id)) and kept.steps <= table.steps:
            return kept.copy()
        store, earlier, kept = self._store, [], None
        with store.reading():
            opponents, series = self._opponents(table), []
            if person and not all(one.bot and one.bot.is_plain for one in opponents):
                games = store.places(person.participant)[: person.number]
                alone = [game for game in games if not game.table.shared]
                series = [game for game in alone if game.table.opponent == table.opponent]
            for game, following in reversed(list(pairwise(series))):
                record = store.dice(game.table.id), store.moves(game.table.id)
                earlier.insert(0, (record, game.seat - following.seat))
                if kept := self._memories.get(game.table.id):
                    break
        first = series[0].table if series else table
        seed = first.id, round(first.started * 1e6)
        memory = kept.copy() if kept else BotMemories(opponents, seed, self._bot_seconds)
        for record, shift in earlier:
            memory.follow(*record)
            memory.next_game(shift)
        return memory
