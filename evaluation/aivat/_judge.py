"""What a review and the luck adjustment need to know of a game.

Worth is the player's expected `win` reward throughout, whatever reward the game pays.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...envs._game import Json
from ...solvers._state_graph import Values
from ..records._moves import Moves
from ..records._replay import Replay


class Appraisal(NamedTuple):
    """A finished game, as far as the player could see it, with best play from each point on."""

    worth: list[float]  # Before each move, and before any die that is drawn for it.
    options: dict[int, dict[int, float]]  # For each of the player's moves, each action's worth.


class Judge(ABC):
    """Values of every table, against the bot or else against a strong stand-in.

    A game's `judge` part is for two players. It is called with the game and the bot, which is None
    if it is not known. It raises `OutOfReach` for settings that it cannot judge.

    Attributes:
        knows_bot: Whether the values are against the bot itself.
        is_estimate: Whether they are only estimates.
    """

    knows_bot = False
    is_estimate = False

    def held_dice(self, view: Json) -> list[int]:
        """The dice that only the player saw at a decision, from the seat's view."""
        return []

    @abstractmethod
    def appraise(self, game: Replay) -> Appraisal: ...

    @abstractmethod
    def luck(self, games: Sequence[Replay]) -> Values:
        """[game, model]: what the dice and the bots' draws gave the player beyond their mean.

        Each model is a fixed way of playing, and luck is judged by its values. Every column has
        a mean of zero however the player really plays, and wherever the player leaves the game.
        """


class TableJudge(Judge):
    """A judge for any table size and any players, from values of the game among strong players.

    A game's `table_judge` part is called with the game and `patient`, which allows it some more
    seconds to work out exact values. It raises `OutOfReach` where it has no values at all.
    """

    def luck(self, games: Sequence[Replay]) -> Values:
        return self.luck_in(Moves.of(games), of_people=True)

    def luck_in(self, moves: Moves, of_people: bool) -> Values:
        """As `luck`. People's habits need models that bots, who can be asked, do not."""
        total = np.zeros((len(moves.player), self.count_models(of_people)))
        for piece in moves.pieces():
            total += self.luck_in_piece(piece, of_people)
        return total

    @abstractmethod
    def count_models(self, of_people: bool) -> int: ...

    @abstractmethod
    def luck_in_piece(self, moves: Moves, of_people: bool) -> Values: ...
