"""Playing a recorded game again by the rules."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from ciaogiro._errors import InputError

from ...envs._playthrough import Playthrough
from ...envs._state import GameState
from ._record import GameRecord, Move


@dataclass(frozen=True)
class Replay:
    record: GameRecord
    states: GameState  # Before each move, and then as the record leaves it.
    end: Playthrough


def play_back(play: Playthrough, dice: Iterable[int], moves: Iterable[Move]) -> Iterator[Move]:
    """Apply the dice and the moves to `play`. Each move is yielded just before it is made."""
    faces = iter(dice)

    def roll() -> None:
        while play.dice_due and (face := next(faces, None)) is not None:
            play.apply_die(face)

    roll()
    for number, move in enumerate(moves, 1):
        if play.dice_due or move.seat != play.to_act:
            raise InputError(f"move {number} comes out of turn")
        yield move
        play.apply(move.action)
        roll()


def replay(record: GameRecord) -> Replay:
    play = Playthrough(record.game)
    states = [play.state.copy() for _ in play_back(play, record.dice, record.moves)]
    return Replay(record, np.array([*states, play.state]), play)
