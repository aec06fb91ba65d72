"""Common habits in Ciao Ciao. Luck is measured by the values of a model player with each."""

from collections.abc import Iterator

import numpy as np

from ....envs.ciao_ciao._rules import CLAIMS, CROSS
from ..solver._turn import KINDS_OF_FACE, Strategy

_FACES, _NUMBERS = np.arange(KINDS_OF_FACE)[:, None], np.arange(1, CLAIMS + 1)


def with_habits(ordinary: Strategy) -> Iterator[Strategy]:
    """The heuristic's strategy with each habit in turn."""
    announce, challenge = ordinary
    for faces, claims, how_often in (
        (_FACES == CROSS, _NUMBERS > 2, 1.0),  # Bluffs big.
        (_FACES != CROSS, _NUMBERS >= _FACES, 0.5),  # Talks a roll up.
        (_FACES != CROSS, _NUMBERS > 0, 0.3),  # Lies on a whim.
    ):
        habit = claims / claims.sum(axis=-1, keepdims=True)
        yield Strategy(announce + how_often * faces * (habit - announce), challenge)
    must = challenge == 1
    for doubts in (
        challenge * must,  # Trusts until the game is at stake.
        np.where(must, 0.5, challenge),  # Overlooks that it is.
        np.maximum(challenge, 0.5 * (_NUMBERS <= 2)),  # Suspects low claims.
        np.maximum(challenge, 0.6 * (_NUMBERS > 2)),  # Suspects high claims.
    ):
        yield Strategy(announce, doubts)
