"""A rule-based rider: what a sensible person might do after a few races."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...bots._bot import Bot, Masks
from ...envs._kernel import kernel
from ...envs._state import FIELDS, PLAYERS, TO_ACT, WINNERS, Floats, GameState, Rules
from ...envs.giro import _race as giro
from ...envs.giro_tactics import _rules as tactics

Weights = NDArray[np.float64]


@kernel
def _lead(after: GameState, rules: Rules, rider: int) -> float:
    own, others, free = 0, 0, giro.free_riders(after, rules)
    for each in range(rules[PLAYERS]):
        progress = after[giro.POSITION + each] - 7 * after[giro.WAITS + each]
        progress -= rules[giro.FINISH] * (~free >> each & 1)
        own += progress * (each == rider)
        others += progress * (each != rider)
    return own - others / (rules[PLAYERS] - 1) + 1000 * (after[WINNERS] == 1 << rider)


@kernel
def _weigh(state: GameState, rules: Rules, after: GameState, weights: Weights) -> None:
    """All the weight on one die. It reads no pocket but the mover's."""
    rider, best, most = state[TO_ACT], 0, -np.inf
    for keep in tactics.hand(state, rules, rider):
        for field in range(rules[FIELDS]):
            after[field] = state[field]
        after[giro.THROWS] = 0  # No observation has it.
        tactics.apply(after, rules, keep)
        value = _lead(after, rules, rider) + 0.1 * keep
        best, most = keep if value > most else best, max(value, most)
    for action in range(tactics.ACTIONS):
        weights[action] = action == best


@kernel
def _weigh_states(states: GameState, rules: Rules, after: GameState, weights: Weights) -> None:
    for i in range(len(states)):
        _weigh(states[i], rules, after, weights[i])


class GiroTacticsHeuristic(Bot):
    """Plays the two dice that leave it furthest ahead, counting missed turns and traps."""

    thread_safe = True

    weigh = staticmethod(_weigh)  # For the adapters' compiled loop.

    def _weights(self, observations: Floats, masks: Masks) -> NDArray[Any]:
        game, weights = self.game, np.empty(masks.shape)
        _weigh_states(game.recall_states(observations), game.rules, game.new_state(), weights)
        return weights
