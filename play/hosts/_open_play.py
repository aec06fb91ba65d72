"""Open play: anyone joins, picks an opponent from the menu, or makes a table for friends."""

import random
from collections.abc import Mapping, Sequence
from functools import partial

from ciaogiro._language import _

from ..common._game_responses import GameView
from ..common._open_play_responses import Commitment
from ..common._person_responses import Me, Offer
from ..common._refusal import MAX_NICKNAME, Refusal, checked_name
from ..sessions._live_games import LiveGames
from ..sessions._lobbies import Lobbies, rematch_token
from ..sessions._menu import menu_entry
from ..sessions._named_views import NamedViews
from ..sessions._session import ENTROPY
from ..sessions._views import notice
from ..store._hashes import sha256
from ..store._opponent import Opponent
from ..store._records import Participant, Place
from ..store._store import Store
from ..study._file import BOT_SECONDS, JOINS_PER_MINUTE
from ._base import MAX_GAMES_EACH, Host, Pairing
from ._bot_trials import time_bots

OPEN_PLAY_MINUTES = 24 * 60
OPEN_PLAY_PAUSE = 0.5
_REMATCHES_WATCHED = 10


class OpenPlayHost(Host):
    def __init__(
        self,
        store: Store,
        opponents: Sequence[Opponent],
        rng: random.Random = ENTROPY,
        *,
        joins_per_minute: int | None = None,
    ) -> None:
        slowest = (getattr(opponent.bot, "seconds_for_a_move", 0) for opponent in opponents)
        bot_seconds = max([BOT_SECONDS, *slowest])
        tables = LiveGames(store, rng, 60 * OPEN_PLAY_MINUTES, bot_seconds, OPEN_PLAY_PAUSE)
        timing, views = time_bots(opponents, hold_back=False), NamedViews(store, tables)
        rate = joins_per_minute or JOINS_PER_MINUTE
        super().__init__(store, opponents, timing, tables, views, rate)
        self._rng = rng
        self.menu = {_menu_id(opponent): opponent for opponent in opponents}
        self.lobbies = Lobbies(store, tables, self._person_with_room, self._is_offered)

    def offer(self, link: Mapping[str, str] | None = None) -> Offer:
        offer = super().offer(link)
        offer.opponents = [menu_entry(handle, opponent) for handle, opponent in self.menu.items()]
        return offer

    def join(self, key: str, nickname: str | None) -> Me:
        return self._join(key, nickname)

    def rename(self, key: str, nickname: str) -> Me:
        """Someone who began as a guest needs a name before meeting friends."""
        with self._store.writing():
            person = self._person(key)
            self._store.rename(person.id, checked_name(_("nickname"), nickname, MAX_NICKNAME))
        return self.me(key)

    def start(self, key: str, choice: Opponent | None = None) -> GameView:
        """Begin a game against `choice`. One that was left open comes first."""
        return self._start(key, partial(self._pairing, choice))

    def abandon(self, key: str, number: int, game: str | None = None) -> Me:
        with self._store.reading():
            place = self._place(key, number, game)
        self.tables.leave(place, "gave up")
        return self.me(key)

    def commitment(self, key: str) -> tuple[Commitment, list[str]]:
        """What a person must not miss, and the tokens of the tables that may change it."""
        with self._store.reading():
            person = self._store.participant(key, None)
            shared = [p for p in self._store.places(person.id) if p.table.shared] if person else []
            place = self.lobbies.timed_game(shared)
            game = place and self._views.game(place, self.tables.snapshot(place), place.table.steps)
            tables = sorted(self.lobbies.mine(key), key=lambda one: one.state != "waiting")
            recent = self.lobbies.played(key, shared[-_REMATCHES_WATCHED:])
        offers = (
            one
            for one in reversed(recent)
            if one.rematch and one.rematch.state == "waiting" and not one.rematch.seated
        )
        table, played = next(iter(tables), None), next(offers, None)
        versions = [len(shared), *(one and one.version for one in (game, table, played))]
        found = Commitment(
            version=sha256(f"{versions} {table and table.token}")[:12],
            game=game,
            table=table,
            played=played,
            notice=notice(shared[-1], _("Your game with friends")) if shared else None,
            quiet=not (tables or recent or game),
        )
        return found, [*(one.token for one in tables), *(rematch_token(o.token) for o in recent)]

    def _me(self, person: Participant) -> Me:
        return self._with_games(Me(stage="menu"), person, lambda number: _("Your last game"))

    def _places_to_resume(self, person: Participant) -> Sequence[Place]:
        return [place for place in self._store.places(person.id) if not place.table.shared]

    def _pairing(self, choice: Opponent | None, person: Participant, number: int) -> Pairing:
        if choice is None:
            raise Refusal("invalid", _("Choose an opponent on offer."))
        self._check_room(person)
        opponent = self._store.add_opponent(choice)
        return Pairing(opponent, self._rng.randrange(choice.game.num_players))

    def _person_with_room(self, key: str) -> Participant:
        self._check_room(person := self._person(key))
        return person

    def _check_room(self, person: Participant) -> None:
        if self._store.place(person.id, MAX_GAMES_EACH):
            raise Refusal("refused", _("The limit is {n} games each.", n=MAX_GAMES_EACH))


def _menu_id(opponent: Opponent) -> str:
    """A handle that outlasts a restart, and means nothing but an entry of the menu."""
    return sha256(f"{opponent.game} {opponent.identity}")[:16]
