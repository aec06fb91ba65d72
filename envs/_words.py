"""What a game tells the person who plays it, in the page and in the terminal."""

from collections.abc import Sequence
from typing import Any, Generic, NamedTuple, TypeVar, cast

from ciaogiro._language import ENGLISH, _, listed, ngettext, speaking

from ._state import Floats, GameState

_Json = dict[str, Any]
_G = TypeVar("_G")


class Passage(NamedTuple):
    """A few sentences. `topic` is their heading in the rules, or a part of the board in a guide."""

    topic: str
    text: str


class Words(Generic[_G]):
    """The defaults serve any game. `public` is a view, or an event of its history.

    All of it goes to the player, so a method that is given the state reads only what the seat in
    question can see. Sentences about a seat are in the past tense, which suits "You" and "Fox".
    What is for language models stays in English, and the rest is in the player's language.
    """

    def __init__(self, game: _G) -> None:
        self.game = game

    def rules(self) -> list[Passage]:
        """The whole rules, with this table's settings."""
        return []

    @speaking(ENGLISH)
    def rules_for_prompts(self) -> list[Passage]:
        """The rules for language models. Their replies are cached by this text, so it stays."""
        return self.rules()

    def guide(self) -> list[Passage]:
        """The least that a newcomer needs before the first move."""
        return []

    def prompt(self, view: _Json, names: Sequence[str]) -> str:
        """What the seat to act is asked."""
        return _("Your turn.")

    def label(self, action: int) -> str:
        """An action's name, for a person to read or to type."""
        return cast(Any, self.game).action_names[action]

    def choice(self, state: GameState, action: int, names: Sequence[str]) -> _Json:
        """What the seat to act can tell of an action beforehand: a `hint`, and more for a board."""
        return {}

    def holding(self, state: GameState, seat: int) -> _Json:
        """The `dice` that a seat has to decide on, the `sentence` that says so, and any more."""
        return {"dice": [], "sentence": None}

    def aside(self, before: GameState, event: _Json) -> str:
        """What a spectator who sees the secrets is told of a move. No player may be sent it."""
        return ""

    def drawing(self, public: _Json) -> _Json:
        """What a board needs beyond the public facts, so that it has no rule to work out."""
        return {}

    def consequences(self, before: _Json, event: _Json, names: Sequence[str]) -> list[str]:
        """What an event's own sentence leaves out, and only the event `before` it shows."""
        return []

    def sidelined(self, public: _Json, seat: int) -> str | None:
        """Why a seat gets no turn, and for how long."""
        return None

    def ending(self, view: _Json, names: Sequence[str]) -> str:
        """Why a game that is over ended as it did."""
        return ""

    def verdict(self, view: _Json, names: Sequence[str]) -> str:
        """How a game that is over ended for the seat whose view this is."""
        winners, seat = view["winners"], view["seat"]
        others = listed([names[winner] for winner in winners if winner != seat])
        if not winners:
            return _("Called off: nobody wins.")
        if seat not in winners:
            return ngettext(
                "You lose. {names} wins.",
                "You lose. {names} share the win.",
                len(winners),
                names=others,
            )
        return (
            _("A draw: you share the win with {names}.", names=others) if others else _("You win!")
        )

    def situation(self, view: _Json, names: Sequence[str]) -> list[str]:
        """For a language model: all that an observation holds, briefly and with no advice.

        A change here, in `past_turn` or in `rules` makes new prompts, which users pay for again.
        """
        return [f"{key}: {value}" for key, value in view.items()]

    def past_turn(self, turn: Floats, names: Sequence[str]) -> str:
        """For a language model: one turn of an observation's history."""
        return str(turn.tolist())


def counted(number: int, thing: str) -> str:
    return f"{number} {thing}" if number == 1 else f"{number} {thing}s"
