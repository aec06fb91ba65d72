"""A game's habits, such as bluffing: their names, and how often a recorded game shows each."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ciaogiro._errors import unknown

from ...envs._game import AnyGame
from ...envs._parts import has_part, part
from ._replay import Replay


class Habit(NamedTuple):
    label: str  # For a table's row.
    definition: str  # Of a player's rate, for a paper's methods.


def habits_of(game: AnyGame) -> dict[str, Habit]:
    """The words for each habit, by its key. A game may have none."""
    return part(game, "habits").HABITS if has_part(game, "habits") else {}


def check_outcome(game: AnyGame, outcome: str) -> None:
    """Refuse anything but what bots can be compared by: `reward`, or the key of a habit."""
    if outcome not in (known := ["reward", *habits_of(game)]):
        raise unknown(f"outcome of {game.name}", outcome, known)


def tally(game: Replay, seats: list[int]) -> NDArray[np.int64]:
    """[habit, times or chances], over the moves that were made from these seats."""
    theirs = np.array([move.seat in seats for move in game.record.moves], np.bool_)
    return part(game.record.game, "habits").habits(game)[..., theirs].sum(axis=2)
