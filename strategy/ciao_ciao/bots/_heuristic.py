"""A rule-based player: what a sensible person might do after a few games."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ....bots._bot import Bot, Masks
from ....envs._kernel import kernel
from ....envs._state import PLAYERS, TO_ACT, Floats, GameState, Rules
from ....envs.ciao_ciao import _rules as ciao

Weights = NDArray[np.float64]


@kernel
def wariness(crosses: int) -> float:
    """A factor for a scripted player's doubts: 1 with the usual die, and from 0.5 to 1.5."""
    return 2 * (1 + crosses) / (ciao.CLAIMS + crosses)


@kernel
def _weigh(state: GameState, rules: Rules, scratch: GameState, weights: Weights) -> None:
    """Of the secrets, it reads only the die of a seat that is to announce."""
    announcer, claim = state[ciao.ANNOUNCER], state[ciao.CLAIM]
    position = state[ciao.POSITION + announcer]
    die = state[ciao.DIE] * (claim == ciao.NO_CLAIM)
    for number in range(1, ciao.CLAIMS + 1):
        just_arrives = ciao.arrives(rules, position + number) > ciao.arrives(
            rules, position + number - 1
        )
        weights[number - 1] = (die == ciao.CROSS) * (1.0 + 2.0 * just_arrives) + (die == number)
    arrives = ciao.arrives(rules, position + claim)
    wins = arrives & ciao.wins_with(rules, state[ciao.ON_PODIUM + announcer] + 1)
    at_stake = state[ciao.POSITION + state[TO_ACT]] / rules[ciao.PLANKS]
    doubt = (0.06 * claim + 0.3 * arrives) * (1.2 - at_stake) / (rules[PLAYERS] - 1)
    weights[ciao.CHALLENGE] = 1.0 if wins else doubt * wariness(rules[ciao.CROSSES])
    weights[ciao.ACCEPT] = 1 - weights[ciao.CHALLENGE]


@kernel
def _weigh_states(states: GameState, rules: Rules, weights: Weights) -> None:
    for i in range(len(states)):
        _weigh(states[i], rules, states[i], weights[i])


class CiaoCiaoHeuristic(Bot):
    """Tells the truth when it can, and bluffs on a cross, most often with what just gets it home.

    It doubts high claims more than low ones, doubts more with little to lose, much to stop or many
    crosses on the die, and always challenges a claim that would win the game.
    """

    thread_safe = True

    weigh = staticmethod(_weigh)  # For the adapters' compiled loop.

    def _weights(self, observations: Floats, masks: Masks) -> NDArray[Any]:
        weights = np.empty(masks.shape)
        _weigh_states(self.game.recall_states(observations), self.game.rules, weights)
        return weights
