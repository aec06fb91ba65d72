"""What the flat state of every game has in common.

A *state* is the position of one game and the *rules* are its settings, each an int32 array that is
read through named indices. Both begin with the fields below; a game adds its own after them.
"""

import numpy as np
from numpy.typing import NDArray

from ._kernel import Lanes, bare, kernel, put, where

GameState = NDArray[np.int32]
Rules = NDArray[np.int32]
Floats = NDArray[np.float32]

TO_ACT, STATUS, WINNERS, DICE_DUE, STATE_HEADER = range(5)  # WINNERS has one bit a seat.
RUNNING, FINISHED, CALLED_OFF = range(3)

# OBSERVATION_SIZE is without history. HISTORY and SERIES are set by the environment.
# From SLICES on: where each slice of the observation begins, and then each slice of the secrets.
PLAYERS, FIELDS, DIE_SIDES, OBSERVATION_SIZE, TURN_SIZE, HISTORY, SERIES, SLICES = range(8)
RULES_HEADER = SLICES + 16

NOBODY = -1


@kernel
def seat_after(rules: Rules, seat: Lanes, relative: Lanes) -> Lanes:
    """The seat that plays so many after `seat`, for up to one round of the table."""
    onward = seat + relative
    return where(onward >= rules[PLAYERS], onward - rules[PLAYERS], onward)


@kernel
def seen_from(rules: Rules, observer: Lanes, seat: Lanes) -> Lanes:
    """The *relative seat*: 0 for the observer's own, 1 for the next to play, and so on."""
    relative = seat - observer
    return where(relative < 0, relative + rules[PLAYERS], relative)


@kernel
def copy_state(source: GameState, target: GameState) -> None:
    for field in range(len(source)):
        target[field] = source[field]


@kernel
def finish(state: GameState, winners: Lanes, when: Lanes = True) -> None:
    put(state, STATUS, FINISHED, when)
    put(state, WINNERS, winners, when)


@kernel
def share(state: GameState, rules: Rules, seat: int) -> float:
    """1 for a sole winner, split between tied winners, and 0 for the others."""
    winners = 0
    for other in range(rules[PLAYERS]):
        winners += state[WINNERS] >> other & 1
    return (state[WINNERS] >> seat & 1) / max(winners, 1)


@kernel
def win_reward(state: GameState, rules: Rules, seat: int) -> float:
    """It is 0 unless the game is finished, since nobody has a share until then."""
    is_finished = state[STATUS] == FINISHED
    return (rules[PLAYERS] * share(state, rules, seat) - is_finished) / (rules[PLAYERS] - 1)


@kernel
def marked(observation: Floats, start: int, size: int) -> int:
    """Which entry of a one-hot run is set, or NOBODY."""
    run, found = bare(observation), np.int32(size)
    for entry in range(size):  # With no early exit, this compiles to vector instructions.
        found = min(found, np.int32(entry if run[start + entry] > 0.5 else size))
    return found if found < size else NOBODY  # pyright: ignore[reportReturnType]
