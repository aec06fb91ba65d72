"""Who may do what: all that the server and the terminal ask for."""

import random
import statistics
import warnings
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import TypeVar

from ..store._hashes import sha256
from ..store._opponent import Opponent
from ..store._records import Participant, Place
from ..store._store import Store
from ..study._design import Study
from ..study._design_lock import answer_seconds, as_begun, fix_design
from ..study._file import BOT_SECONDS, JOINS_PER_MINUTE
from ..study._flow import ParticipantFlow, stage_of
from ..study._questions import Value
from ..study._recruiting import (
    MAX_RECRUITING_ID,
    JoinRate,
    declined,
    id_in,
    parameters_in,
    without_direction_marks,
)
from ..study._waiting_room import WaitingRoom
from ._bot_pauses import Pauses
from ._live_games import LiveGames, Snapshot
from ._lobbies import Lobbies
from ._menu import menu_entry
from ._refusal import MAX_NICKNAME, Refusal, checked_name
from ._responses import Ending, Game, Me, Offer, PastGame, ResumeLink, Review
from ._review import Reviews
from ._session import ENTROPY
from ._views import Views, game_id, introduction, notice

MAX_PARTICIPANTS = 100_000
MAX_GAMES_EACH = 10_000
OPEN_PLAY_MINUTES = 24 * 60
OPEN_PLAY_PAUSE = 0.5
SHORTEST_PACE = 0.05
SLOW_BOT_SECONDS = 0.25
_KEPT_HISTORIES = 2000
SCRIPTED_WAIT_SECONDS = 2.0

_T = TypeVar("_T")
_RETIRED = {
    "erased": "The researcher has erased your entry, with all its games and answers.",
    "moved": "You have gone on in another browser, so this one no longer has your games.",
}


class Host:
    """Runs either a study or open play. A person is known by a `key` that only they hold.

    Its methods may be called from many threads. A restart, or a second program on the same file,
    sees the same games.

    Args:
        scripted: Mark all who join as scripts. They are counted and seated apart from people, fix
            no design, and are not kept waiting.
        joins_per_minute: In place of the study's limit, or of the default.

    Attributes:
        pace: The seconds for which an answer with bots' moves must be held back, counted from
            the request, so that a slow bot and a fast one look alike. It is 0 outside a study.
        has_slow_bots: Whether a move may have to wait for a bot that is slow, or that hangs.
    """

    def __init__(
        self,
        store: Store,
        offer: Study | Sequence[Opponent],
        rng: random.Random = ENTROPY,
        *,
        scripted: bool = False,
        joins_per_minute: int | None = None,
    ) -> None:
        self._store, self._rng, self._scripted = store, rng, scripted
        self._flow = self._waiting_room = None
        if isinstance(offer, Study):
            offer, settings = as_begun(store, offer), offer.settings
            self.study, self.opponents = offer, [*offer.opponents, offer.practice_opponent]
            self._study_name, self.menu = settings.name, {}
            limits = 60 * settings.abandon_minutes, settings.bot_seconds
            self.tables = LiveGames(store, rng, *limits, 0.0 if scripted else Pauses(rng))
            self._flow = ParticipantFlow(store, offer, rng, scripted)
            if table := settings.table:
                wait = min(table.wait_seconds, SCRIPTED_WAIT_SECONDS)
                table = table.model_copy(update={"wait_seconds": wait}) if scripted else table
                self._waiting_room = WaitingRoom(store, self._flow, self.tables, table, rng)
            joins_per_minute = joins_per_minute or settings.joins_per_minute
        else:
            self.study, self.opponents, self._study_name = None, list(offer), None
            self.menu = {_menu_id(opponent): opponent for opponent in offer}
            slowest = (getattr(opponent.bot, "seconds_for_a_move", 0) for opponent in offer)
            limits = 60 * OPEN_PLAY_MINUTES, max([BOT_SECONDS, *slowest])
            self.tables = LiveGames(store, rng, *limits, 0.0 if scripted else OPEN_PLAY_PAUSE)
        self._rate = JoinRate(joins_per_minute or JOINS_PER_MINUTE, store.clock)
        self._views = Views(store, self.tables, blind=bool(self.study))
        self.lobbies = Lobbies(store, self.tables, self._person_with_room, self._is_on_menu)
        self._reviews = Reviews(self.tables)
        self._histories: dict[tuple[int, str | None], list[PastGame]] = {}
        self.pace, self.has_slow_bots = 0.0, False
        for opponent in self.opponents:
            self._try(opponent)
        if self.study:
            fix_design(store, self.study)
        with store.writing():
            for opponent in self.opponents:
                if opponent.kind == "function":  # The store cannot make these again by itself.
                    store.add_opponent(opponent)
            if self._flow:
                self._flow.loads()  # After a migration this reads every game, and nobody waits yet.

    def _try(self, opponent: Opponent) -> None:
        seconds = answer_seconds(opponent)
        usual = statistics.median(seconds)
        self.has_slow_bots |= opponent.kind == "function" or usual > SHORTEST_PACE
        if self.study and not self._scripted:
            self.pace = max(self.pace, SHORTEST_PACE, min(5 * usual, max(seconds) + 0.5))
        if usual > SLOW_BOT_SECONDS:
            effect = "people wait for it"
            if self.pace:
                effect = "every bot is held back as long, so that none can be told by its speed"
            warnings.warn(
                f"the bot {opponent.name} takes {usual:.1f} seconds to answer a move, and "
                f"{effect}. It is slower still when many play it at once.",
                stacklevel=1,
            )

    def together(self, calls: Sequence[Callable[[], _T]]) -> list[_T | Exception]:
        """The result or the error of each of these calls, which share one commit."""
        outcomes: list[_T | Exception] = []
        with self._store.writing():
            for call in calls:
                try:
                    outcomes.append(call())
                except Exception as error:
                    outcomes.append(error)
        return outcomes

    def take_up_shared_tables(self) -> None:
        """For a server, which then has to attend to the `tables` that are due."""
        self.tables.take_up(self._study_name, self._scripted)

    # Joining

    def offer(self, link: Mapping[str, str] | None = None) -> Offer:
        """`link` has the parameters of the address that the person came by."""
        study = None
        if self._flow:
            with self._store.writing():
                study = self._flow.offer(link or {})
        games = {opponent.game.name: opponent.game for opponent in self.opponents}
        entries = [menu_entry(handle, opponent) for handle, opponent in self.menu.items()]
        return Offer(
            study=study,
            games=list(map(introduction, games.values())),
            opponents=entries,
            slow_bots=self.has_slow_bots,
        )

    def me(self, key: str) -> Me:
        store = self._store
        with store.reading():
            if (person := store.participant(key, self._study_name)) is None:
                why = store.why_retired(key)
                return Me(stage=why or "join", notice=why and _RETIRED[why])
            me = self._me(person)
        if self._flow and me.stage == "done" and not person.ending:
            with store.writing():
                me = self._me(self._flow.settle(person))
        return me

    def join(
        self,
        key: str,
        nickname: str | None,
        recruiting_id: str | None,
        consent: bool | str,
        parameters: Mapping[str, str] | None = None,
    ) -> Me:
        """Enter a person under their key. Joining again with it changes nothing.

        `consent` is the `consent_id` of the text that they agreed to, or True for today's.
        """
        if recruiting_id is not None:
            recruiting_id = checked_name("recruiting id", recruiting_id, MAX_RECRUITING_ID)
        if nickname is None and recruiting_id:
            nickname = recruiting_id[:MAX_NICKNAME]
        store, scripted = self._store, self._scripted
        with store.writing():
            is_new = store.participant(key, self._study_name) is None
            flow = self._flow if is_new else None
            entry = flow.admission(recruiting_id, consent) if flow else {}
            name = checked_name("nickname", without_direction_marks(nickname or ""), MAX_NICKNAME)
            if is_new:
                if store.count_participants(self._study_name, scripted) >= MAX_PARTICIPANTS:
                    raise Refusal("full", "There is no room for more players.")
                if not scripted:
                    self._rate.admit()
                store.add_participant(
                    key, name, recruiting_id, parameters, scripted=scripted, **entry
                )
        return self.me(key)

    def join_by_link(
        self, key: str, nickname: str | None, link: Mapping[str, str], consent: bool | str
    ) -> Me:
        """As `join`, with the recruiting id and more taken from the link's parameters."""
        if self.study is None:
            return self.join(key, nickname, None, consent)
        settings = self.study.settings
        recruiting_id, parameters = id_in(link, settings), parameters_in(link, settings)
        me = self.join(key, nickname, recruiting_id, consent, parameters)
        if me.recruiting_id != recruiting_id:
            message = "Somebody else has joined in this tab. Please open your own link again."
            raise Refusal("other_person", message)
        return me

    def decline(self, link: Mapping[str, str]) -> Ending:
        if self.study is None:
            raise Refusal("not_now", "There is no study to decline.")
        return declined(self.study.settings, link)

    def whose_link(self, key: str, token: str) -> ResumeLink:
        """So that a page can warn before it uses a link. This changes nothing."""
        with self._store.reading():
            person = self._linked(key, token)
            is_own = person == self._store.participant(key, self._study_name)
        return ResumeLink(recruiting_id=person.recruiting_id, mine=is_own)

    def resume(self, key: str, token: str) -> Me:
        """Go on under a fresh key, by a link that the researcher issued. It may be sent again."""
        store = self._store
        with store.writing():
            holder = store.participant(key, self._study_name)
            if holder and holder != store.resume_link(token, key, self._study_name):
                raise Refusal("other_person", "This key is somebody's already. Send a fresh one.")
            store.use_resume_link(self._linked(key, token).id, key)
        return self.me(key)

    def _linked(self, key: str, token: str) -> Participant:
        if person := self._store.resume_link(token, key, self._study_name):
            return person
        message = "This link has been used, or is too old. Please ask for a new one."
        raise Refusal("bad_link", message)

    # Between games

    def answer(self, key: str, form: str, answers: Mapping[str, Value]) -> Me:
        with self._store.writing():
            person = self._person(key)
            if self._flow:
                self._flow.answer(person, form, answers)
        return self.me(key)

    def wait(self, key: str, enter: bool = True) -> Me:
        """Hold a place in the waiting room, if this person belongs there. `enter` takes one too."""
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

    def start(self, key: str, choice: Opponent | None = None) -> Game:
        """Begin a game: against `choice`, or the study's next. One left open comes first."""
        store = self._store
        with store.writing():
            person = self._person(key)
            last = store.last_place(person.id)
            # In a study, only the last game can be open.
            places = [last] if self.study and last else store.places(person.id)
            if left_open := self._open_place(places, shared_too=bool(self.study)):
                number = left_open.number
            else:
                number = last.number + 1 if last else 1
                opponent, seat = self._pairing(person, number, choice)
                players = store.opponent(opponent).game.num_players
                seats = [None if other == seat else opponent for other in range(players)]
                block = self.study and self.study.settings.block(number)
                practice = bool(self.study) and block is None
                self.tables.lay(opponent, seats, {seat: (person.id, practice, block)})
        game = self.look(key, number)
        game.resumed = bool(left_open)
        return game

    def look(self, key: str, number: int, since: int = 0) -> Game:
        place, snapshot, can_play = self._snapshot(key, number)
        is_alone = place.status == "in progress" and not place.table.shared
        if is_alone and can_play and snapshot.session.play.to_act != place.seat:
            # Bots move outside a transaction, so a table is first stored with none of their moves.
            self.tables.open(place.table.id)
            place, snapshot, _ = self._snapshot(key, number)
        return self._views.game(place, snapshot, since)

    def news(self, key: str, number: int, version: str, since: int = 0) -> Game | None:
        """The game, unless it is still at this version."""
        place, snapshot, _ = self._snapshot(key, number)
        is_new = self._views.version(place, snapshot) != version
        return self._views.game(place, snapshot, since) if is_new else None

    def last_move(self, snapshot: Snapshot) -> dict[str, Game]:
        """What each person at a table is to be sent of its last move, by their key."""
        since = snapshot.places[0].table.steps - 1
        return {place.key: self._views.game(place, snapshot, since) for place in snapshot.places}

    def move(
        self,
        key: str,
        number: int,
        step: int,
        action: int,
        seconds: float | None = None,
        game: str | None = None,
        since: int = 0,
    ) -> Game:
        """Play an action, if `step` and the id `game` show that it was chosen at this table."""
        with self._store.reading():
            place = self._place(key, number, game)
            session = self.tables.session(place.table)
            can_play = self.tables.can_play(place.table)
        if place.status != "in progress":
            raise Refusal("over", notice(place) or f"This game is {place.status}.")
        if step != place.table.steps:
            raise Refusal("stale", "The game has moved on since that was shown.")
        if not can_play:
            raise Refusal("over", "This game's bot is no longer on offer.")
        if session.play.to_act != place.seat:
            raise Refusal("not_now", "It is not your turn.")
        if action not in session.play.legal_actions():
            raise Refusal("invalid", "That action is not legal now.")
        if (snapshot := self.tables.move(place, session, action, seconds)) is None:
            return self.look(key, number, since)
        [place] = (one for one in snapshot.places if one.id == place.id)
        return self._views.game(place, snapshot, since)

    def abandon(self, key: str, number: int, game: str | None = None) -> Me:
        with self._store.reading():
            place = self._place(key, number, game)
        if self.study:
            raise Refusal("refused", "A study's games are played to their end.")
        self.tables.leave(place, "gave up")
        return self.me(key)

    def review(self, key: str, number: int) -> Review:
        store = self._store
        self.me(key)  # For someone who has just played their last game, this opens the reviews.
        with store.reading():
            place = self._place(key, number)
            if not self._views.may_review(place):
                raise Refusal("refused", "Reviews open after your last game.")
            if place.status != "finished":
                raise Refusal("not_now", "Only finished games have a review.")
            names_at = partial(self._views.names, place, self.tables.snapshot(place))
            record = store.game(place).record
            opponent = store.opponent(place.table.opponent)
        return self._reviews.of(place, opponent, record, names_at)

    def _person(self, key: str) -> Participant:
        if person := self._store.participant(key, self._study_name):
            return person
        if why := self._store.why_retired(key):
            raise Refusal(why, _RETIRED[why])
        raise Refusal("join_first", "Please join first.")

    def _person_with_room(self, key: str) -> Participant:
        self._check_room(person := self._person(key))
        return person

    def _check_room(self, person: Participant) -> None:
        if self._store.place(person.id, MAX_GAMES_EACH):
            raise Refusal("refused", f"The limit is {MAX_GAMES_EACH:,} games each.")

    def _place(self, key: str, number: int, game: str | None = None) -> Place:
        place = self._store.place_by_key(key, self._study_name, number)
        if place is None:
            self._person(key)
        if game is not None and (place is None or game != game_id(place)):
            message = "That game is somebody else's. Another tab has changed who is playing here."
            raise Refusal("other_game", message)
        if place is None:
            raise Refusal("no_game", f"You have no game {number}.")
        return place

    def _snapshot(self, key: str, number: int) -> tuple[Place, Snapshot, bool]:
        with self._store.reading():
            place = self._place(key, number)
            return place, self.tables.snapshot(place), self.tables.can_play(place.table)

    def _pairing(
        self, person: Participant, number: int, choice: Opponent | None
    ) -> tuple[int, int]:
        """The opponent's id and the person's seat in a new game of their own."""
        if self._flow:
            reason = {
                "questions": "There are questions to answer first.",
                "waiting": "This game is played with others. Please wait for a table.",
                "done": "You have played all of this study's games.",
                "screened_out": "The study has ended for you.",
            }.get(stage_of(self._store, self._flow.settings, person).stage)
            if reason:
                raise Refusal("not_now", reason)
            return self._flow.game_for(person, number)
        if choice is None:
            raise Refusal("invalid", "Choose an opponent on offer.")
        self._check_room(person)
        return self._store.add_opponent(choice), self._rng.randrange(choice.game.num_players)

    def _open_place(self, places: Sequence[Place], shared_too: bool) -> Place | None:
        """A shared table comes first, because others wait there."""
        running = [place for place in places if place.status == "in progress"]
        shared = [place for place in running if place.table.shared and shared_too]
        alone = [place for place in running if not place.table.shared]
        return next((p for p in shared + alone if self._is_offered(p.table.opponent)), None)

    def _is_on_menu(self, number: int) -> bool:
        return not self.study and self._is_offered(number)

    def _is_offered(self, number: int) -> bool:
        wanted = self._store.opponent(number)
        return any(wanted.is_same_as(opponent) for opponent in self.opponents)

    def _me(self, person: Participant) -> Me:
        store, settings = self._store, self.study and self.study.settings
        me = stage_of(store, settings, person) if settings else Me(stage="menu")
        me.nickname, me.recruiting_id = person.nickname, person.recruiting_id
        me.in_waiting_room = bool(self._waiting_room and self._waiting_room.holds(person.id))
        # In a study, only a person's last game can still change, or all of them at the ending.
        earlier = self._histories.get((person.id, person.ending), [])
        places = store.places(person.id, after=len(earlier))
        me.games = [*earlier, *map(self._views.past_game, places)]
        if settings:
            if len(self._histories) > _KEPT_HISTORIES:
                self._histories.clear()
            self._histories[person.id, person.ending] = me.games[:-1]
        if left_open := self._open_place(places, shared_too=True):
            me.open_game = left_open.number
        if places:
            last = places[-1]
            me.notice = notice(last, settings.label(last.number) if settings else "Your last game")
        return me


def _menu_id(opponent: Opponent) -> str:
    """A handle that outlasts a restart, and means nothing but an entry of the menu."""
    return sha256(f"{opponent.game} {opponent.identity}")[:16]
