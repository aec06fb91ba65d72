"""A game that one player has played against bots, as it is scored and reviewed."""

from dataclasses import dataclass

from ...bots._bot import Bot
from ...envs._game import AnyGame


@dataclass(frozen=True)
class Move:
    seat: int
    action: int
    probabilities: tuple[float, ...] | None = None  # What a bot sampled the action from.
    seconds: float | None = None  # How long the player thought.


@dataclass(frozen=True)
class GameRecord:
    """Enough to replay a game, finished or not, from its start."""

    game: AnyGame
    seat: int  # The player's.
    bots: tuple[Bot | None, ...]  # For each seat, with None in the player's.
    dice: tuple[int, ...]  # Every face, in the order drawn.
    moves: tuple[Move, ...]
