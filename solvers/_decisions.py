"""Every decision of a solved game, as arrays."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..envs._state import Floats
from ._state_graph import Values


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Decisions:
    """One row for each distinct observation at which a seat acts.

    Attributes:
        observation: [row, size], and `action_mask` [row, action]: what a bot is asked.
        nash: [row, action]: the equilibrium's probabilities.
        action_values: [row, action]: the expected `win` reward of the seat to act, if it takes the
            action and then plays on as the bot. It is 0 for an illegal action.
        reach: [row]: the bot's visits in one game in each seat. In self-play, that is both seats'
            visits in one game.
        voluntary_lies: [row, action]: whether the action is a lie where the truth could be told.
        value: The bot's mean reward over both seats.
    """

    observation: Floats
    action_mask: NDArray[np.int8]
    nash: Values
    action_values: Values
    reach: Values
    voluntary_lies: NDArray[np.bool_]
    value: float

    def __len__(self) -> int:
        return len(self.reach)

    def __repr__(self) -> str:
        return f"<Decisions: {len(self):,} rows>"
