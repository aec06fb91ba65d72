"""AIVAT's estimator of luck (Burch and others, 2018), and the one that suits a game.

Every die, and every draw of a bot, has known probabilities. Its luck is the value of what it gave,
less the mean value of what it could have given. That has a mean of zero however wrong the values
are, so it can be taken off a result without bias. A value here is always the player's expected
`win` reward, whatever reward the game pays.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Generic, NamedTuple, Protocol, TypeVar

import numpy as np

from ciaogiro._errors import OutOfReach

from ...bots._bot import Bot
from ...envs._game import AnyGame, Json
from ...envs._parts import has_part, part
from ...solvers._state_graph import Values
from ..records._moves import Moves, Numbers
from ..records._record import GameRecord
from ..records._replay import Replay


class ValueSource(Protocol):
    """Where an estimator's values come from. Each game adds the methods that it needs.

    Attributes:
        knows_bot: Whether the values are against the very bot that was played.
        is_estimate: Whether they are estimated, and not exact.
    """

    knows_bot: bool
    is_estimate: bool


class GameValues(NamedTuple):
    """A finished game, as far as the player could see it, with best play from each point on."""

    before_move: list[float]  # And before any die that is drawn for it.
    action_values: dict[int, dict[int, float]]  # By the number of the player's move, then action.


_Source = TypeVar("_Source", bound=ValueSource, covariant=True)


class Estimator(ABC, Generic[_Source]):
    """A game's subclass says what is drawn in a turn, and `source` what each outcome is worth.

    The game's `aivat` part makes one from the arguments of `estimator_for`, or raises `OutOfReach`.
    """

    heeds_as_played = False
    moves_at_once = 2**20  # More take more memory, but have more states in common.

    def __init__(self, game: AnyGame, source: _Source) -> None:
        self.game, self.source = game, source

    def stand_in(self, bot: Bot) -> Bot:
        """Who plays for `bot` in one batch of a match: alike, but it may keep work for `luck`."""
        return bot

    def luck(self, moves: Moves) -> Values:
        """[game, model]: what the dice and the bots' draws gave the player beyond their mean.

        Each model is a fixed way of playing, with values of its own. Every column has a mean of
        zero however the player really plays, and wherever the player leaves the game.
        """
        total = np.zeros(1)
        for games, by_model in map(self.luck_of_turns, moves.pieces(self.moves_at_once)):
            sums = [np.bincount(games, luck, len(moves.player)) for luck in by_model]
            total = total + np.column_stack(sums)
        return total

    @abstractmethod
    def luck_of_turns(self, moves: Moves) -> tuple[Numbers, Sequence[Values]]:
        """Each turn's game, and its luck by each model."""

    @abstractmethod
    def values_in(self, game: Replay, as_played: Mapping[int, Bot]) -> GameValues:
        """For a review. `as_played` is as for `review`, and counts where `heeds_as_played`."""

    def held_dice(self, view: Json) -> list[int]:
        """The dice that only the player saw at a decision, from the seat's view."""
        return []


AnyEstimator = Estimator[ValueSource]


@lru_cache(maxsize=16)
def estimator_for(game: AnyGame, of_people: bool, bot: Bot | None) -> AnyEstimator | str:
    """The estimator, or else why there is none.

    Args:
        of_people: People's games are few and dear, so some seconds may go on exact values, and the
            models include people's habits. A match between bots needs neither.
        bot: The one plain bot that the people played in a game for two, if there is one.
    """
    if not has_part(game, "aivat"):
        return f"{game.name} has no value function"
    try:
        return part(game, "aivat")(game, of_people, bot)
    except OutOfReach:
        if of_people and game.num_players == 2:
            return "with these settings the game is too large for exact values"
        return "with these settings there are neither exact values nor a shipped value network"


def estimator_of(record: GameRecord) -> AnyEstimator | str:
    """The estimator for a person's game against its bots, or else why there is none."""
    game = record.game
    bot = record.bots[1 - record.seat] if game.num_players == 2 and game.has_choices else None
    return estimator_for(game, True, bot if bot and bot.can_be_tabulated else None)
