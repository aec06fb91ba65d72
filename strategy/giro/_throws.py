"""The 21 throws of two dice in Giro, and the states that they lead to."""

from itertools import combinations_with_replacement

import numpy as np
from numpy.typing import NDArray

from ...envs._game import AnyGame
from ...envs._kernel import kernel
from ...envs._state import GameState, Rules, copy_state
from ...envs.giro._race import FACES, SIDES, settle_throw

THROWS = np.array(list(combinations_with_replacement(FACES, 2)), np.int32)  # [throw, die]
THROW_PROBABILITIES = np.where(THROWS[:, 0] == THROWS[:, 1], 1, 2) / SIDES**2
THROW_OF = np.zeros((SIDES + 1, SIDES + 1), np.intp)  # [face, face]
THROW_OF[THROWS[:, 0], THROWS[:, 1]] = THROW_OF[THROWS[:, 1], THROWS[:, 0]] = range(len(THROWS))


@kernel
def _write_successors(states: GameState, rules: Rules, dice: GameState, after: GameState) -> None:
    for i in range(len(states)):
        for throw in range(dice.shape[1]):
            copy_state(states[i], after[i, throw])
            settle_throw(after[i, throw], rules, dice[i, throw, 0], dice[i, throw, 1])


def successors(
    game: AnyGame, states: GameState, throws: NDArray[np.intp] | None = None
) -> GameState:
    """The state after playing each of `throws` [state, n], by default all 21. Hands stay put."""
    dice = np.tile(THROWS, (len(states), 1, 1)) if throws is None else THROWS[throws]
    after = np.empty((*dice.shape[:2], game.state_size), np.int32)
    _write_successors(states, game.rules, dice, after)
    return after
