"""A game as one seat is shown it: all that the page or the terminal needs, with no rule left."""

from collections.abc import Sequence

from ...envs._game import AnyGame, Json
from ...envs._playthrough import Playthrough
from ...envs._state import GameState

_OTHER_SEATS = ("Fox", "Owl", "Hare", "Boar", "Lynx")


def seat_names(players: int, seat: int) -> list[str]:
    """What the player calls each seat. It says nothing of who sits there."""
    return [("You", *_OTHER_SEATS)[(other - seat) % players] for other in range(players)]


def about(game: AnyGame) -> Json:
    """What can be said of a game before it starts."""
    words, start = game.words, game.view(game.new_state(), None)
    return {
        "game": game.name,
        "title": game.title,
        "settings": game.plain_settings(),
        "has_choices": game.has_choices,
        "start": {**start, **words.drawing(start)},
        "rules": [passage._asdict() for passage in words.rules()],
        "guide": [passage._asdict() for passage in words.guide()],
    }


def display(
    play: Playthrough, seat: int, names: Sequence[str], playing: bool, since: int = 0
) -> Json:
    """The table from `seat`. It is offered actions only on its turn, and only while `playing`.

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


def choices(game: AnyGame, table: GameState, names: Sequence[str]) -> list[Json]:
    """The legal actions of the seat to act, each with what that seat can foresee of it."""
    words = game.words
    return [
        {"action": action, "name": game.action_names[action], **words.choice(table, action, names)}
        for action in Playthrough(game, table).legal_actions()
    ]


def _scene(game: AnyGame, event: Json, seat: int) -> Json:
    words = game.words
    scene, sidelined = words.drawing(event), words.sidelined(event, seat)
    return {**scene, "sidelined": sidelined} if sidelined else scene
