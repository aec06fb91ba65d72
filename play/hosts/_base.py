"""What open play and a study share: knowing a person by their key, and playing their games."""

import math
import threading
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple, TypeVar

from ciaogiro._language import N_, Language, _, ngettext

from ..common._game_responses import GameView, Review
from ..common._person_responses import Me, Offer, ResumeLink
from ..common._refusal import MAX_NICKNAME, Refusal, checked_name, without_direction_marks
from ..sessions._live_games import LiveGames, Snapshot
from ..sessions._review import Reviews
from ..sessions._views import Views, game_id, introduction, notice
from ..store._opponent import Opponent
from ..store._records import Participant, Place
from ..store._store import Store
from ._bot_trials import Timing

MAX_PARTICIPANTS = 100_000
MAX_GAMES_EACH = 10_000

_T = TypeVar("_T")
_RETIRED = {
    "erased": N_("The researcher has erased your entry, with all its games and answers."),
    "moved": N_("You have gone on in another browser, so this one no longer has your games."),
}


class Pairing(NamedTuple):
    """A new game of one person against a bot."""

    opponent: int
    seat: int
    practice: bool = False
    block: int | None = None


class Host(ABC):
    """All that the server and the terminal ask for. A person is known by a `key` only they hold.

    Its methods may be called from many threads. A restart, or a second program on the same file,
    sees the same games.

    Args:
        study_name: What this host's people are stored under. Other people are unknown to it.
        scripted: Mark all who join as scripts. They are counted and seated apart from people.

    Attributes:
        pace: The seconds for which an answer with bots' moves must be held back, counted from
            the request, so that a slow bot and a fast one look alike. It may be 0.
        has_slow_bots: Whether a move may have to wait for a bot that is slow, or that hangs.
        language: The one in which everybody is addressed, or None if each person has their own.
    """

    language: Language | None = None

    def __init__(
        self,
        store: Store,
        opponents: Sequence[Opponent],
        timing: Timing,
        tables: LiveGames,
        views: Views,
        joins_per_minute: int,
        study_name: str | None = None,
        scripted: bool = False,
    ) -> None:
        self.opponents, self.tables = list(opponents), tables
        self.pace, self.has_slow_bots = timing
        self._store, self._views, self._reviews = store, views, Reviews(tables)
        self._study_name, self._scripted = study_name, scripted
        self._rate = _JoinRate(joins_per_minute, store.clock)
        with store.writing():
            for opponent in opponents:
                if opponent.kind == "function":  # The store cannot make these again by itself.
                    store.add_opponent(opponent)

    @abstractmethod
    def _me(self, person: Participant) -> Me:
        """Where this person stands. It is called inside a transaction."""

    @abstractmethod
    def _places_to_resume(self, person: Participant) -> Sequence[Place]:
        """The games of which one, if it is still open, comes before a new one."""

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
        games = {opponent.game.name: opponent.game for opponent in self.opponents}
        about = list(map(introduction, games.values()))
        return Offer(study=None, games=about, opponents=[], slow_bots=self.has_slow_bots)

    def me(self, key: str) -> Me:
        store = self._store
        with store.reading():
            if person := store.participant(key, self._study_name):
                return self._me(person)
            why = store.why_retired(key)
        return Me(stage=why or "join", notice=why and _(_RETIRED[why]))

    def _join(
        self, key: str, nickname: str | None, admission: Callable[[], dict[str, Any]] = dict
    ) -> Me:
        """Enter a person under their key. Joining again with it changes nothing.

        `admission` refuses a newcomer, or gives what else is to be stored of them.
        """
        store, scripted = self._store, self._scripted
        with store.writing():
            is_new = store.participant(key, self._study_name) is None
            entry = admission() if is_new else {}
            typed = without_direction_marks(nickname or "")
            name = checked_name(_("nickname"), typed, MAX_NICKNAME)
            if is_new:
                if store.count_participants(self._study_name, scripted) >= MAX_PARTICIPANTS:
                    raise Refusal("full", _("There is no room for more players."))
                if not scripted:
                    self._rate.admit()
                store.add_participant(key, name, scripted=scripted, **entry)
        return self.me(key)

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
                raise Refusal(
                    "other_person", _("This key is somebody's already. Send a fresh one.")
                )
            store.use_resume_link(self._linked(key, token).id, key)
        return self.me(key)

    def _linked(self, key: str, token: str) -> Participant:
        if person := self._store.resume_link(token, key, self._study_name):
            return person
        message = _("This link has been used, or is too old. Please ask for a new one.")
        raise Refusal("bad_link", message)

    # Games

    def _start(self, key: str, pair: Callable[[Participant, int], Pairing]) -> GameView:
        """Begin the game that `pair` gives for the person's next number, unless one is open."""
        store = self._store
        with store.writing():
            person = self._person(key)
            if left_open := self._open_place(self._places_to_resume(person)):
                number = left_open.number
            else:
                last = store.last_place(person.id)
                number = last.number + 1 if last else 1
                opponent, seat, practice, block = pair(person, number)
                players = store.opponent(opponent).game.num_players
                seats = [None if other == seat else opponent for other in range(players)]
                self.tables.lay(opponent, seats, {seat: (person.id, practice, block)})
        game = self.look(key, number)
        game.resumed = bool(left_open)
        return game

    def look(self, key: str, number: int, since: int = 0) -> GameView:
        place, snapshot, can_play = self._snapshot(key, number)
        is_alone = place.status == "in progress" and not place.table.shared
        if is_alone and can_play and snapshot.session.play.to_act != place.seat:
            # Bots move outside a transaction, so a table is first stored with none of their moves.
            self.tables.open(place.table.id)
            place, snapshot, _ = self._snapshot(key, number)
        return self._views.game(place, snapshot, since)

    def news(self, key: str, number: int, version: str, since: int = 0) -> GameView | None:
        """The game, unless it is still at this version."""
        place, snapshot, _ = self._snapshot(key, number)
        is_new = self._views.version(place, snapshot) != version
        return self._views.game(place, snapshot, since) if is_new else None

    def last_move(self, snapshot: Snapshot) -> dict[str, GameView]:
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
    ) -> GameView:
        """Play an action, if `step` and the id `game` show that it was chosen at this table."""
        with self._store.reading():
            place = self._place(key, number, game)
            session = self.tables.session(place.table)
            can_play = self.tables.can_play(place.table)
        if place.status != "in progress":
            raise Refusal("over", notice(place) or _("This game is over."))
        if step != place.table.steps:
            raise Refusal("stale", _("The game has moved on since that was shown."))
        if not can_play:
            raise Refusal("over", _("This game's bot is no longer on offer."))
        if session.play.to_act != place.seat:
            raise Refusal("not_now", _("It is not your turn."))
        if action not in session.play.legal_actions():
            raise Refusal("invalid", _("That action is not legal now."))
        if (snapshot := self.tables.move(place, session, action, seconds)) is None:
            return self.look(key, number, since)
        [place] = (one for one in snapshot.places if one.id == place.id)
        return self._views.game(place, snapshot, since)

    def review(self, key: str, number: int) -> Review:
        store = self._store
        with store.reading():
            place = self._place(key, number)
            if not self._views.may_review(place):
                raise Refusal("refused", _("Reviews open after your last game."))
            if place.status != "finished":
                raise Refusal("not_now", _("Only finished games have a review."))
            names_at = partial(self._views.names, place, self.tables.snapshot(place))
            record = store.game(place).record
            opponent = store.opponent(place.table.opponent)
        return self._reviews.of(place, opponent, record, names_at)

    def _person(self, key: str) -> Participant:
        if person := self._store.participant(key, self._study_name):
            return person
        if why := self._store.why_retired(key):
            raise Refusal(why, _(_RETIRED[why]))
        raise Refusal("join_first", _("Please join first."))

    def _place(self, key: str, number: int, game: str | None = None) -> Place:
        place = self._store.place_by_key(key, self._study_name, number)
        if place is None:
            self._person(key)
        if game is not None and (place is None or game != game_id(place)):
            message = _(
                "That game is somebody else's. Another tab has changed who is playing here."
            )
            raise Refusal("other_game", message)
        if place is None:
            raise Refusal("no_game", _("You have no game {n}.", n=number))
        return place

    def _snapshot(self, key: str, number: int) -> tuple[Place, Snapshot, bool]:
        with self._store.reading():
            place = self._place(key, number)
            return place, self.tables.snapshot(place), self.tables.can_play(place.table)

    def _open_place(self, places: Sequence[Place]) -> Place | None:
        """A shared table comes first, because others wait there."""
        running = [place for place in places if place.status == "in progress"]
        running.sort(key=lambda place: not place.table.shared)
        return next((place for place in running if self._is_offered(place.table.opponent)), None)

    def _is_offered(self, number: int) -> bool:
        wanted = self._store.opponent(number)
        return any(wanted.is_same_as(opponent) for opponent in self.opponents)

    def _with_games(self, me: Me, person: Participant, name: Callable[[int], str]) -> Me:
        """Add who they are, and the games after those in `me`. `name` names one by its number."""
        me.nickname, me.recruiting_id = person.nickname, person.recruiting_id
        places = self._store.places(person.id, after=len(me.games))
        me.games = [*me.games, *map(self._views.past_game, places)]
        if left_open := self._open_place(places):
            me.open_game = left_open.number
        if places:
            me.notice = notice(places[-1], name(places[-1].number))
        return me


class _JoinRate:
    """A limit on newcomers as a whole. Behind a proxy, all come from one address."""

    def __init__(self, per_minute: int, clock: Callable[[], float]) -> None:
        self._per_minute, self._clock = per_minute, clock
        self._times, self._lock = deque[float](), threading.Lock()

    def admit(self) -> None:
        with self._lock:
            now, times = self._clock(), self._times
            while times and not now - 60 < times[0] <= now:
                times.popleft()
            if len(times) >= self._per_minute:
                seconds = math.ceil(times[0] + 60 - now)
                message = ngettext(
                    "Too many people are joining at once: the limit is {limit} a minute. Please "
                    "try again in {n} second.",
                    "Too many people are joining at once: the limit is {limit} a minute. Please "
                    "try again in {n} seconds.",
                    seconds,
                    limit=self._per_minute,
                )
                raise Refusal("too_fast", message, seconds)
            times.append(now)
