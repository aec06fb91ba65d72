"""Filling a study's shared tables."""

import math
import random
import threading
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from ..common._study_responses import Waiting
from ..sessions._live_games import LiveGames
from ..store._opponent import Opponent
from ..store._records import Participant
from ..store._store import Store
from ..study._file import TableSettings
from ..study._flow import LAPSE_SECONDS, ParticipantFlow

VISIT_SECONDS = 1.0  # How long a page's request is held. It then sends the next.
_LISTENING_SECONDS = VISIT_SECONDS + 0.5
_NOTE_SECONDS = 2.0  # Visits that come closer together are not all written down.


@dataclass
class _Waiter:
    person: Participant
    number: int  # Of the game that they wait for.
    needs: int | None  # The opponent that their design fixes for it, if it fixes one.
    arrived: float
    seen: float
    noted: float = -math.inf


class WaitingRoom:
    """People hold a place by visiting, and only those whose latest visit has just begun are seated.

    It is kept in memory only: after a restart the same visits fill it again.
    """

    def __init__(
        self,
        store: Store,
        flow: ParticipantFlow,
        tables: LiveGames,
        settings: TableSettings,
        rng: random.Random,
    ) -> None:
        self._store, self._flow, self._tables = store, flow, tables
        self._settings, self._rng = settings, rng
        self._waiters: dict[int, _Waiter] = {}
        self._lock = threading.Lock()

    def holds(self, participant: int) -> bool:
        own = self._waiters.get(participant)
        return own is not None and self._store.clock() - own.seen < LAPSE_SECONDS

    def leave(self, participant: int) -> None:
        with self._lock:
            if self._waiters.pop(participant, None):
                with self._store.writing():
                    self._store.note_waiting(participant, None)

    def visit(self, person: Participant, number: int, enter: bool) -> Waiting | None:
        """With `enter`, take or hold a person's place for their game of this number.

        None means that they are not waiting any more.
        """
        settings, design = self._settings, self._flow.settings
        is_fixed = design.assignment == "between" or design.order == "blocks"
        needs = person.schedule[number - 1][0] if is_fixed and person.schedule else None
        with self._lock:
            now = self._store.clock()
            self._waiters = {n: w for n, w in self._waiters.items() if now - w.seen < LAPSE_SECONDS}
            own = self._waiters.get(person.id)
            if own is None or own.number != number:
                if not enter:
                    return None
                own = self._waiters[person.id] = _Waiter(person, number, needs, now, now)
            if enter:
                own.seen = now
            group, left = self._group(own, now), max(own.arrived + settings.wait_seconds - now, 0)
            if not enter or (len(group) < settings.people and left):
                if enter and now >= own.noted + _NOTE_SECONDS:
                    own.noted = now
                    with self._store.writing():
                        self._store.note_waiting(person.id, own.arrived)
                return Waiting(
                    present=len(group),
                    needed=settings.people,
                    seconds_left=left,
                    fallback=settings.fallback,
                )
            with self._store.writing():
                table = self._end_the_wait(own, group)
        if table:
            self._tables.open(table)
        return None

    def _group(self, own: _Waiter, now: float) -> list[_Waiter]:
        """The fullest table that this person can be at, with those who came first."""
        listening = (one for one in self._waiters.values() if now - one.seen < _LISTENING_SECONDS)
        others = [waiter for waiter in listening if waiter is not own]
        bots = [own.needs] if own.needs else [None, *(waiter.needs for waiter in others)]
        groups = [[waiter for waiter in others if waiter.needs in (None, bot)] for bot in bots]
        return [own, *max(groups, key=len)[: self._settings.people - 1]]

    def _end_the_wait(self, own: _Waiter, group: list[_Waiter]) -> int | None:
        store, settings = self._store, self._settings
        # Someone may have been erased, or seated through another tab, since their last visit.
        if stale := [waiter for waiter in group if not self._still_waits(waiter)]:
            group = stale
            table = None
        elif len(group) < settings.people and settings.fallback == "finish":
            store.set_ending(own.person.id, "no table")
            group, table = [own], None
        else:
            table = self._seat(group)
        for waiter in group:
            del self._waiters[waiter.person.id]
            store.note_waiting(waiter.person.id, None)
        return table

    def _still_waits(self, waiter: _Waiter) -> bool:
        person = self._store.participant_by_id(waiter.person.id)
        return bool(
            person and not person.ending and not self._store.place(person.id, waiter.number)
        )

    def _seat(self, group: Sequence[_Waiter]) -> int:
        study, settings, bot = self._flow.study, self._settings, self._bot_for(group)
        for waiter in group:
            if waiter.person.schedule is None:
                self._flow.assign(waiter.person, bot)
        everywhere, opponent = range(study.game.num_players), self._store.add_opponent(bot)
        people = {
            seat: (waiter.person.id, False, study.settings.block(waiter.number))
            for seat, waiter in zip(self._rng.sample(everywhere, len(group)), group, strict=True)
        }
        seats = [None if seat in people else opponent for seat in everywhere]
        is_short = len(group) < settings.people
        table = self._tables.lay(opponent, seats, people, settings.move_seconds, is_short)
        self._store.note_unfetched(table)
        return table

    def _bot_for(self, group: Sequence[_Waiter]) -> Opponent:
        """The one that the design fixes, or else the one that these people have met least."""
        store, study = self._store, self._flow.study
        ids = {store.add_opponent(opponent): opponent for opponent in study.opponents}
        if needed := next((waiter.needs for waiter in group if waiter.needs), None):
            return ids[needed]
        met = sum((store.opponents_met(waiter.person.id) for waiter in group), Counter[int]())
        begun = Counter[Opponent]()
        for rotation, (expected, _) in enumerate(self._flow.loads()):
            begun[study.leading_bot(rotation)] += expected  # pyright: ignore[reportArgumentType]
        return ids[min(ids, key=lambda n: (met[n], begun[ids[n]], self._rng.random()))]
