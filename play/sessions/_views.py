"""What a person is shown of their games, built from their own seat's view alone.

It is all that the page or the terminal needs, so neither has a rule to work out.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import lru_cache, partial

from ciaogiro._language import Language, _, spoken

from ...envs._game import AnyGame, Json
from ...envs._playthrough import Playthrough
from ...envs._state import GameState
from ..common._game_responses import About, Departure, GameView, Outcome, Passage, PastGame, Seat
from ..common._terms import seat_names
from ..store._hashes import sha256
from ..store._records import Place
from ..store._store import Store
from ._live_games import LiveGames, Snapshot

_WARNING_SECONDS = 15.0
FACES = ("star", "fox", "owl", "hare", "boar", "lynx")

NamesAt = Callable[[int], Sequence[str]]  # What each seat is called after so many moves.


def introduction(game: AnyGame) -> About:
    return _introduction(game, spoken())


@lru_cache(maxsize=64)
def _introduction(game: AnyGame, language: Language) -> About:
    words, start = game.words, game.view(game.new_state(), None)
    return About(
        game=game.name,
        title=_(game.title),
        settings=game.all_settings(),
        has_choices=game.has_choices,
        start={**start, **words.drawing(start)},
        rules=[Passage(topic=topic, text=text) for topic, text in words.rules()],
        guide=[Passage(topic=topic, text=text) for topic, text in words.guide()],
    )


def sentences(
    game: AnyGame, events: Sequence[Json], names_at: NamesAt, since: int = 0
) -> list[str]:
    def sentence(step: int) -> str:
        event, names = events[step], names_at(step)
        more = game.words.consequences(events[step - 1], event, names) if step else []
        return " ".join([game.narrate(event, names), *more])

    return [sentence(step) for step in range(since, len(events))]


def display(
    play: Playthrough,
    seat: int,
    names: Sequence[str],
    playing: bool,
    since: int = 0,
    names_at: NamesAt | None = None,
) -> Json:
    """The game from `seat`. It is offered actions only on its turn, and only while `playing`.

    The view's history starts at event `since`. `sentences` and `scenes` have an entry for each.
    """
    game, words, view = play.game, play.game.words, play.view(seat)
    told = sentences(game, view["history"], names_at or (lambda step: names), since)
    view["history"] = view["history"][since:]
    asked = playing and play.to_act == seat
    return {
        "view": view,
        "sentences": told,
        "scenes": [_scene(game, event, seat) for event in view["history"]],
        "holding": words.holding(play.state, seat),
        "prompt": words.prompt(view, names) if asked else None,
        "legal": choices(game, play.state, names) if asked else [],
        "verdict": words.verdict(view, names) if play.over else None,
        "ending": words.ending(view, names) if play.over else None,
    }


def choices(game: AnyGame, state: GameState, names: Sequence[str]) -> list[Json]:
    """The legal actions of the seat to act, each with what that seat can foresee of it."""
    words = game.words
    return [
        {"action": action, "name": game.action_names[action], "label": words.label(action)}
        | words.choice(state, action, names)
        for action in Playthrough(game, state).legal_actions()
    ]


def _scene(game: AnyGame, event: Json, seat: int) -> Json:
    words = game.words
    scene, sidelined = words.drawing(event), words.sidelined(event, seat)
    return {**scene, "sidelined": sidelined} if sidelined else scene


def game_id(place: Place) -> str:
    """It tells one person's game from another's of the same number, and nothing more."""
    return sha256(f"{place.id} {place.table.started}")[:16]


@lru_cache(maxsize=64)
def rules_id(game: AnyGame) -> str:
    return sha256(f"{game.name} {game.num_players} {game.all_settings()}")[:12]


class Views(ABC):
    """A subclass decides what is told of the other seats. Only `past_game` needs a transaction."""

    _may_leave: bool

    def __init__(self, store: Store, tables: LiveGames) -> None:
        self._store, self._tables = store, tables

    def version(self, place: Place, snapshot: Snapshot) -> str:
        """It changes whenever what this person is shown of the game does, the clock aside."""
        stayed = sum(not one.left for one in self._company(place, snapshot.places))
        return f"{place.table.steps}-{stayed}-{place.status.replace(' ', '-')}"

    def game(self, place: Place, snapshot: Snapshot, since: int = 0) -> GameView:
        table, company = place.table, self._company(place, snapshot.places)
        session, playing = snapshot.session, place.status == "in progress"
        play, limit = session.play, table.move_seconds
        since = min(since, len(play.events))
        names_at = partial(self.names, place, snapshot)
        names = names_at(table.steps)
        seconds_left = max(limit - (self._store.clock() - table.updated), 0) if limit else None
        timed = {one.seat for one in (place, *company) if playing and not one.left}
        shown = display(play, place.seat, names, playing, since, names_at)
        if place.left:  # The others may have finished, but the result is not this person's.
            shown |= {"verdict": None, "ending": None}
        if place.left and table.shared:  # The seat's dice are the bot's now.
            shown["view"] |= play.game.view(play.state, None)
            shown["holding"] = {"dice": [], "sentence": None}
        return GameView(
            **vars(introduction(play.game)),
            **shown,
            id=game_id(place),
            number=place.number,
            version=self.version(place, snapshot),
            status=place.status,
            practice=place.practice,
            shared=table.shared,
            resumed=False,
            opponent=self._opponent(place),
            names=names,
            seats=self._seats(place, company),
            departures=[
                Departure(step=one.left_at, seat=one.seat, sentence=_departure(one, names_at))
                for one in company
                if one.left_at is not None
            ],
            step=table.steps,
            since=since,
            reward=place.reward,
            left=place.left,
            notice=notice(place),
            reviewable=self.may_review(place) and place.status == "finished",
            may_leave=playing and self._may_leave,
            seconds_allowed=limit,
            seconds_left=seconds_left if playing and play.to_act == place.seat else None,
            turn_seconds_left=seconds_left if play.to_act in timed else None,
            warn_seconds=limit and min(_WARNING_SECONDS, limit / 2),
        )

    def past_game(self, place: Place) -> PastGame:
        game = self._store.opponent(place.table.opponent).game
        friends, outcome = self._friends(place), self._outcome(place)
        return PastGame(
            number=place.number,
            game=game.name,
            title=_(game.title),
            players=game.num_players,
            rules_id=rules_id(game),
            opponent=self._opponent(place),
            started=place.table.started,
            practice=place.practice,
            shared=place.table.shared,
            status=place.status,
            share=place.share,
            money=place.reward if game.pays_money else None,
            friends=sorted(one.nickname for one in friends),
            outcome=outcome,
            bot_won=outcome == "lost" and bool(friends) and not any(one.share for one in friends),
            reviewable=self.may_review(place) and place.status == "finished",
        )

    @abstractmethod
    def may_review(self, place: Place) -> bool: ...

    @abstractmethod
    def names(self, place: Place, snapshot: Snapshot, step: int) -> list[str]:
        """What each seat is called after so many moves."""

    @abstractmethod
    def _company(self, place: Place, places: Sequence[Place]) -> list[Place]:
        """The other people at the table, as far as this person may know of them."""

    @abstractmethod
    def _friends(self, place: Place) -> list[Place]:
        """As `_company`, for the list of past games."""

    @abstractmethod
    def _opponent(self, place: Place) -> str | None: ...

    @abstractmethod
    def _seats(self, place: Place, company: Sequence[Place]) -> list[Seat]: ...

    def _outcome(self, place: Place) -> Outcome:
        if place.status != "finished":
            return "timed out" if place.left == "timed out" else place.status
        if place.share:
            return "won" if place.share == 1 else "drawn"
        is_called_off = not place.reward and not self._tables.session(place.table).play.winners()
        return "called off" if is_called_off else "lost"


class BlindViews(Views):
    """Nobody is told whom they face. Games are played out, and reviewed only after the last."""

    _may_leave = False

    def may_review(self, place: Place) -> bool:
        return place.ending is not None

    def names(self, place: Place, snapshot: Snapshot, step: int) -> list[str]:
        return seat_names(len(place.table.seats), place.seat)

    def _company(self, place: Place, places: Sequence[Place]) -> list[Place]:
        return []

    def _friends(self, place: Place) -> list[Place]:
        return []

    def _opponent(self, place: Place) -> None:
        return None

    def _seats(self, place: Place, company: Sequence[Place]) -> list[Seat]:
        players, shared = len(place.table.seats), place.table.shared
        seats = [
            Seat(kind=None if shared else "bot", face=FACES[(seat - place.seat) % players])
            for seat in range(players)
        ]
        seats[place.seat] = Seat(kind="you", face=FACES[0], taken_over=shared and bool(place.left))
        return seats


def _departure(place: Place, names_at: NamesAt) -> str:
    name = names_at(-1)[place.seat]
    if place.left == "gave up":
        return _("{name} gave up, and a bot has taken that seat.", name=name)
    return _("{name} ran out of time, and a bot has taken that seat.", name=name)


def notice(place: Place, name: str | None = None) -> str | None:
    """What ended a game while its player may have been looking away."""
    game = name or _("This game")
    if place.left == "never fetched":
        return _(
            "{game} began while your page was not connected, and went on without you. It does not "
            "count against you.",
            game=game,
        )
    if place.status == "failed":
        return _(
            "{game} was stopped by a fault on our side. It does not count against you.", game=game
        )
    if place.left != "timed out":
        return None
    if place.table.shared:
        return _("{game} went on without you, because the time for your move ran out.", game=game)
    return _("{game} was left too long without a move, so it is recorded as abandoned.", game=game)
