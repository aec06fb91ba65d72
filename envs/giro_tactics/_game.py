"""Giro d'Italia with a die in the pocket: Giro, and a hand in each seat's view."""

from ciaogiro._language import N_

from .._game import Json
from .._state import GameState
from ..giro._game import Giro
from . import _rules
from ._words import GiroTacticsWords


class GiroTactics(Giro):
    name = "giro_tactics"
    title = N_("Giro d'Italia with a die in the pocket")
    has_choices = True
    words_type = GiroTacticsWords
    kernels = _rules
    hand_size = _rules.HAND

    def view(self, state: GameState, seat: int | None) -> Json:
        hand = (
            []
            if seat is None
            else [int(face) for face in _rules.hand(state, self.rules, seat) if face]
        )
        return {**super().view(state, seat), "hand": hand}
