"""Reading the finished turns at the end of an observation."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ....envs._game import AnyGame
from ....envs._state import NOBODY, Floats
from ....envs.ciao_ciao._rules import CLAIMS, NO_CLAIM
from ..solver._turn import KINDS_OF_FACE, Flags

UNSEEN = -1


class PastTurns(NamedTuple):
    """Each is [rows, turns], newest first, with the seats counted from the observer."""

    announcer: NDArray[np.int64]  # NOBODY where there is no turn.
    claim: NDArray[np.int64]
    challenger: NDArray[np.int64]  # Or NOBODY.
    die: NDArray[np.int64]  # Or UNSEEN.

    @classmethod
    def of(cls, game: AnyGame, observations: Floats) -> "PastTurns":
        seats = game.num_players
        starts = np.cumsum([0, seats, CLAIMS, seats, KINDS_OF_FACE])
        past = observations[:, game.observation_size :]
        turns = past.reshape(len(past), past.shape[1] // starts[-1], starts[-1])

        def marked(part: int, first: int, absent: int) -> NDArray[np.int64]:
            marks = turns[..., starts[part] : starts[part + 1]]
            return np.where(marks.any(axis=-1), first + marks.argmax(axis=-1), absent)

        return cls(
            marked(0, 0, NOBODY), marked(1, 1, NO_CLAIM), marked(2, 0, NOBODY), marked(3, 0, UNSEEN)
        )

    def caught(self, seat: int) -> Flags:
        """Whether this seat was caught bluffing in each turn."""
        return (self.announcer == seat) & (self.challenger != NOBODY) & (self.die != self.claim)
