"""Playing a recorded game again by the rules."""

from dataclasses import dataclass

import numpy as np

from ciaogiro._errors import InputError

from ...envs._playthrough import Playthrough
from ...envs._state import GameState
from ._record import GameRecord


@dataclass(frozen=True)
class Replay:
    record: GameRecord
    states: GameState  # Before each move, and then as the record leaves it.
    end: Playthrough


def replay(record: GameRecord) -> Replay:
    play, dice, states = Playthrough(record.game), iter(record.dice), []

    def roll() -> None:
        while play.dice_due and (face := next(dice, None)) is not None:
            play.apply_die(face)
        states.append(play.state.copy())

    roll()
    for number, move in enumerate(record.moves, 1):
        if play.dice_due or move.seat != play.to_act:
            raise InputError(f"move {number} comes out of turn")
        play.apply(move.action)
        roll()
    return Replay(record, np.array(states), play)
