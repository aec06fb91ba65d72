"""A study: people consent, answer its questions, and play the games that its design gives them."""

import random
from collections.abc import Mapping, Sequence
from typing import Any

from ciaogiro._language import N_, _

from ..common._game_responses import GameView, PastGame, Review
from ..common._person_responses import Me, Offer
from ..common._refusal import MAX_NICKNAME, Refusal, checked_name
from ..common._study_responses import Farewell
from ..sessions._bot_pauses import Pauses
from ..sessions._live_games import LiveGames
from ..sessions._session import ENTROPY
from ..sessions._views import BlindViews
from ..store._records import Participant, Place
from ..store._store import Store
from ..study._design import Study
from ..study._design_lock import as_begun, fix_design
from ..study._flow import ParticipantFlow, stage_of
from ..study._garbled_text import repair_garbled_text
from ..study._questions import Value
from ..study._recruiting import MAX_RECRUITING_ID, id_in, parameters_in
from ._base import Host, Pairing
from ._bot_trials import probe, time_bots
from ._waiting_room import WaitingRoom

SCRIPTED_WAIT_SECONDS = 2.0

_KEPT_HISTORIES = 2000
_WHY_NO_GAME = {
    "questions": N_("There are questions to answer first."),
    "waiting": N_("This game is played with others. Please wait for a table."),
    "done": N_("You have played all of this study's games."),
    "screened_out": N_("The study has ended for you."),
}


class StudyHost(Host):
    """Making one records the study, and refuses a design that changed after people joined.

    Args:
        scripted: Mark all who join as scripts. They fix no design, and are not kept waiting.
        joins_per_minute: In place of the study's limit.
    """

    def __init__(
        self,
        store: Store,
        study: Study,
        rng: random.Random = ENTROPY,
        *,
        scripted: bool = False,
        joins_per_minute: int | None = None,
    ) -> None:
        repair_garbled_text(store, study)
        self.study = study = as_begun(store, study)
        settings, opponents = study.settings, [*study.opponents, study.practice_opponent]
        timing = time_bots(opponents, hold_back=not scripted)
        fix_design(store, study, probe, scripted)
        pauses = 0.0 if scripted else Pauses(rng)
        tables = LiveGames(store, rng, 60 * settings.abandon_minutes, settings.bot_seconds, pauses)
        views, rate = BlindViews(store, tables), joins_per_minute or settings.joins_per_minute
        super().__init__(store, opponents, timing, tables, views, rate, settings.name, scripted)
        self.language = study.language
        self._flow = ParticipantFlow(store, study, rng, scripted)
        self._histories: dict[tuple[int, str | None], list[PastGame]] = {}
        self._waiting_room = None
        if table := settings.table:
            if scripted:
                wait = min(table.wait_seconds, SCRIPTED_WAIT_SECONDS)
                table = table.model_copy(update={"wait_seconds": wait})
            self._waiting_room = WaitingRoom(store, self._flow, tables, table, rng)
        with store.writing():
            self._flow.loads()  # After a migration this reads every game, and nobody waits yet.

    # Joining

    def offer(self, link: Mapping[str, str] | None = None) -> Offer:
        offer = super().offer(link)
        with self._store.writing():
            offer.study = self._flow.offer(link or {})
        return offer

    def me(self, key: str) -> Me:
        me = super().me(key)
        if me.stage == "done" and me.ending is None:
            with self._store.writing():
                return self._me(self._flow.settle(self._person(key)))
        return me

    def join(
        self,
        key: str,
        nickname: str | None,
        recruiting_id: str | None,
        consent: bool | str,
        parameters: Mapping[str, str] | None = None,
    ) -> Me:
        """`consent` is the `consent_id` of the text that they agreed to, or True for today's."""
        if recruiting_id is not None:
            checked_name(_("recruiting id"), recruiting_id, MAX_RECRUITING_ID)
            recruiting_id = self._as_stored(recruiting_id)
        if nickname is None and recruiting_id:
            nickname = recruiting_id[:MAX_NICKNAME]

        def admission() -> dict[str, Any]:
            entry = self._flow.admission(recruiting_id, consent)
            return entry | {"recruiting_id": recruiting_id, "parameters": parameters}

        return self._join(key, nickname, admission)

    def join_by_link(
        self, key: str, nickname: str | None, link: Mapping[str, str], consent: bool | str
    ) -> Me:
        """As `join`, with the recruiting id and more taken from the link's parameters."""
        settings = self.study.settings
        recruiting_id, parameters = id_in(link, settings), parameters_in(link, settings)
        me = self.join(key, nickname, recruiting_id, consent, parameters)
        if me.recruiting_id != self._as_stored(recruiting_id):
            message = _("Somebody else has joined in this tab. Please open your own link again.")
            raise Refusal("other_person", message)
        return me

    def decline(self, link: Mapping[str, str]) -> Farewell:
        with self._store.reading():
            return self._flow.decline(link)

    def _as_stored(self, recruiting_id: str | None) -> str | None:
        with self._store.reading():
            return self._flow.as_stored(recruiting_id)

    # Between games

    def answer(self, key: str, form: str, answers: Mapping[str, Value]) -> Me:
        with self._store.writing():
            self._flow.answer(self._person(key), form, answers)
        return self.me(key)

    def wait(self, key: str, enter: bool = True) -> Me:
        """Take or hold a place in the waiting room, if this person belongs there.

        Without `enter` it only looks: that is for a request that is still open, whose page may
        have gone silent since.
        """
        with self._store.reading():
            me = self._me(person := self._person(key))
        if self._waiting_room and me.stage == "waiting" and me.next_game:
            me.waiting = self._waiting_room.visit(person, me.next_game.number, enter)
        return me if me.waiting else self.me(key)

    def stop_waiting(self, key: str) -> Me:
        """The answer has an `open_game` if they were seated just before."""
        with self._store.reading():
            person = self._person(key)
        if self._waiting_room:
            self._waiting_room.leave(person.id)
        return self.me(key)

    # Games

    def start(self, key: str) -> GameView:
        """Begin the person's next game. One that was left open comes first."""
        return self._start(key, self._pairing)

    def look(self, key: str, number: int, since: int = 0) -> GameView:
        if self._waiting_room:
            store = self._store
            with store.reading():
                is_first = store.is_unfetched(place := self._place(key, number))
            if is_first:
                with store.writing():
                    store.note_fetched(place)
        return super().look(key, number, since)

    def review(self, key: str, number: int) -> Review:
        self.me(key)  # For someone who has just played their last game, this opens the reviews.
        return super().review(key, number)

    def _me(self, person: Participant) -> Me:
        settings = self.study.settings
        me = stage_of(self._store, settings, person)
        me.in_waiting_room = bool(self._waiting_room and self._waiting_room.holds(person.id))
        # Only a person's last game can still change, or all of them at the ending.
        me.games = self._histories.get((person.id, person.ending), [])
        me = self._with_games(me, person, settings.label)
        if len(self._histories) > _KEPT_HISTORIES:
            self._histories.clear()
        self._histories[person.id, person.ending] = me.games[:-1]
        return me

    def _places_to_resume(self, person: Participant) -> Sequence[Place]:
        last = self._store.last_place(person.id)  # No earlier game can be open.
        return [last] if last else []

    def _pairing(self, person: Participant, number: int) -> Pairing:
        settings = self.study.settings
        if reason := _WHY_NO_GAME.get(stage_of(self._store, settings, person).stage):
            raise Refusal("not_now", _(reason))
        opponent, seat = self._flow.game_for(person, number)
        block = settings.block(number)
        return Pairing(opponent, seat, practice=block is None, block=block)
