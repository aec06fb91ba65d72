"""The choices that a hand of three dice offers, and how a policy makes them."""

import numpy as np
from numpy.typing import NDArray

from ...envs._game import AnyGame
from ...envs._state import DICE_DUE, TO_ACT, GameState
from ...envs.giro._race import FACES
from ...envs.giro_tactics._rules import FIRST_ROLLED, HAND, POCKET, SECOND_ROLLED
from ...solvers._state_graph import Policy, Values
from ..giro._throws import THROW_OF, THROWS

# For each [pocket - 1, throw rolled, die of the hand]: the face kept, and the throw played.
KEPT = np.array([[sorted((pocket, *dice)) for dice in THROWS] for pocket in FACES])
PLAYED = THROW_OF[np.roll(KEPT, 1, axis=-1), np.roll(KEPT, 2, axis=-1)]


def tabulate(
    game: AnyGame, states: GameState, pockets: NDArray[np.integer], policy: Policy
) -> Values:
    """How a policy chooses with each state's pocket: [state, throw rolled, die of the hand]."""
    rows = np.arange(len(states))
    rolled = np.repeat(states[:, None], len(THROWS), axis=1)
    rolled[rows, :, POCKET + states[:, TO_ACT]] = pockets[:, None]
    rolled[..., FIRST_ROLLED], rolled[..., SECOND_ROLLED], rolled[..., DICE_DUE] = *THROWS.T, 0
    answers = policy.probabilities(*game.observe_states(rolled.reshape(-1, game.state_size)))
    return by_die(answers, KEPT[pockets - 1].reshape(-1, HAND)).reshape(-1, len(THROWS), HAND)


def hands_at(states: GameState) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The mover's pocket less one, and the throw rolled."""
    pocket = states[np.arange(len(states)), POCKET + states[:, TO_ACT]].astype(np.intp) - 1
    return pocket, THROW_OF[states[:, FIRST_ROLLED], states[:, SECOND_ROLLED]]


def by_die(by_action: Values, hands: NDArray[np.intp]) -> Values:
    """[hand, die]: each action's number, shared among the dice of the hand that show its face."""
    alike = (hands[:, :, None] == hands[:, None, :]).sum(axis=-1)
    return np.take_along_axis(by_action, hands, axis=1) / alike
