"""What a person is shown of their games, built from their own seat's view alone.

It is all that the page or the terminal needs, so neither has a rule to work out.
"""

from collections.abc import Sequence
from functools import lru_cache

from ...envs._game import AnyGame, Json
from ...envs._playthrough import Playthrough
from ...envs._state import GameState
from ..store._hashes import sha256
from ..store._records import Place
from ..store._store import Store
from ._live_games import LiveGames, Snapshot
from ._responses import About, Game, Outcome, Passage, PastGame, Seat

_OTHER_SEATS = ("Fox", "Owl", "Hare", "Boar", "Lynx")
_WARNING_SECONDS = 15.0


def seat_names(players: int, seat: int) -> list[str]:
    """What the player calls each seat. It says nothing of who sits there."""
    return [("You", *_OTHER_SEATS)[(other - seat) % players] for other in range(players)]


@lru_cache(maxsize=64)
def introduction(game: AnyGame) -> About:
    words, start = game.words, game.view(game.new_state(), None)
    return About(
        game=game.name,
        title=game.title,
        settings=game.plain_settings(),
        has_choices=game.has_choices,
        start={**start, **words.drawing(start)},
        rules=[Passage(topic=topic, text=text) for topic, text in words.rules()],
        guide=[Passage(topic=topic, text=text) for topic, text in words.guide()],
    )


def display(
    play: Playthrough, seat: int, names: Sequence[str], playing: bool, since: int = 0
) -> Json:
    """The game from `seat`. It is offered actions only on its turn, and only while `playing`.

    The view's history starts at event `since`. `sentences` and `scenes` have an entry for each.
    """
    game, words, view = play.game, play.game.words, play.view(seat)
    view["history"] = view["history"][since:]
    asked = playing and play.to_act == seat
    return {
        "view": view,
        "sentences": [game.narrate(event, names) for event in view["history"]],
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
        {"action": action, "name": game.action_names[action], **words.choice(state, action, names)}
        for action in Playthrough(game, state).legal_actions()
    ]


def _scene(game: AnyGame, event: Json, seat: int) -> Json:
    words = game.words
    scene, sidelined = words.drawing(event), words.sidelined(event, seat)
    return {**scene, "sidelined": sidelined} if sidelined else scene


def game_id(place: Place) -> str:
    """It tells one person's game from another's of the same number, and nothing more."""
    return sha256(f"{place.id} {place.table.started}")[:16]


class Views:
    """A study (`blind`) tells nobody whom they face. Only `past_game` needs a transaction."""

    def __init__(self, store: Store, tables: LiveGames, blind: bool) -> None:
        self._store, self._tables, self._blind = store, tables, blind

    def version(self, place: Place, snapshot: Snapshot) -> str:
        """It changes whenever what this person is shown of the game does, the clock aside."""
        stayed = sum(not one.left for one in self._company(place, snapshot))
        return f"{place.table.steps}-{stayed}-{place.status.replace(' ', '-')}"

    def game(self, place: Place, snapshot: Snapshot, since: int = 0) -> Game:
        table, company = place.table, self._company(place, snapshot)
        session, playing = snapshot.session, place.status == "in progress"
        play, limit = session.play, table.move_seconds
        since = min(since, len(play.events))
        names = self.names(place, snapshot)
        on_the_clock = limit and playing and play.to_act == place.seat
        spent = self._store.clock() - table.updated
        shown = display(play, place.seat, names, playing, since)
        if place.left:  # The others may have finished, but the result is not this person's.
            shown |= {"verdict": None, "ending": None}
        return Game(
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
            seats=[self._seat(place, company, seat) for seat in range(len(names))],
            step=table.steps,
            since=since,
            reward=place.reward,
            left=place.left,
            notice=notice(place),
            reviewable=self.may_review(place) and place.status == "finished",
            may_leave=playing and not self._blind,
            seconds_allowed=limit,
            seconds_left=max(limit - spent, 0) if limit and on_the_clock else None,
            warn_seconds=limit and min(_WARNING_SECONDS, limit / 2),
        )

    def past_game(self, place: Place) -> PastGame:
        game = self._store.opponent(place.table.opponent).game
        return PastGame(
            number=place.number,
            game=game.name,
            title=game.title,
            players=game.num_players,
            opponent=self._opponent(place),
            started=place.table.started,
            practice=place.practice,
            shared=place.table.shared,
            status=place.status,
            share=place.share,
            outcome=self._outcome(place),
            reviewable=self.may_review(place) and place.status == "finished",
        )

    def may_review(self, place: Place) -> bool:
        return not self._blind or place.ending is not None

    def names(self, place: Place, snapshot: Snapshot) -> list[str]:
        """Friends go by their nicknames, with the seat's number if that would be unclear."""
        names = seat_names(len(place.table.seats), place.seat)
        for friend in self._company(place, snapshot):
            is_taken = friend.nickname in names
            names[friend.seat] = friend.nickname + f" ({friend.seat + 1})" * is_taken
        return names

    def _company(self, place: Place, snapshot: Snapshot) -> list[Place]:
        """The other people at the table, as far as this person may know of them."""
        return [] if self._blind else [other for other in snapshot.places if other.id != place.id]

    def _opponent(self, place: Place) -> str | None:
        if self._blind:
            return None
        others = [number for seat, number in enumerate(place.table.seats) if seat != place.seat]
        labels = [self._store.opponent(n).label if n else "friends" for n in others]
        return ", ".join(dict.fromkeys(labels))

    def _seat(self, place: Place, company: Sequence[Place], seat: int) -> Seat:
        if seat == place.seat:
            return Seat(kind="you", taken_over=place.table.shared and bool(place.left))
        if self._blind:
            return Seat(kind=None if place.table.shared else "bot")
        if number := place.table.seats[seat]:
            return Seat(kind="bot", bot=self._store.opponent(number).label)
        if any(friend.seat == seat and not friend.left for friend in company):
            return Seat(kind="person")
        stand_in = self._store.opponent(place.table.opponent)
        return Seat(kind="person", bot=stand_in.label, taken_over=True)

    def _outcome(self, place: Place) -> Outcome:
        if place.status != "finished":
            return "timed out" if place.left == "timed out" else place.status
        if place.share:
            return "won" if place.share == 1 else "drawn"
        is_called_off = not place.reward and not self._tables.session(place.table).play.winners()
        return "called off" if is_called_off else "lost"


def notice(place: Place, name: str = "This game") -> str | None:
    """What ended a game while its player may have been looking away."""
    if place.status == "failed":
        return f"{name} was stopped by a fault on our side. It does not count against you."
    if place.left != "timed out":
        return None
    if place.table.shared:
        return f"{name} went on without you, because the time for your move ran out."
    return f"{name} was left too long without a move, so it is recorded as abandoned."
