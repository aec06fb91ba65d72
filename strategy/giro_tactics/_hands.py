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
    kept = KEPT[pockets - 1].reshape(-1, HAND)
    alike = (kept[:, :, None] == kept[:, None, :]).sum(axis=-1)
    return (np.take_along_axis(answers, kept, axis=1) / alike).reshape(-1, len(THROWS), HAND)
