"""Five scripted players of Ciao Ciao, for any table size and settings.

They are caricatures of habits. None is among the models by which luck is measured.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

CROSS = 0
NUMBERS = np.arange(1, 5)


class Scripted(ABC):
    """A policy for `load_bot`. It is made from an environment's `observation_slices`."""

    def __init__(self, slices: Mapping[str, slice]) -> None:
        self.slices = slices

    def probabilities(self, observations: Array, masks: Array) -> Array:
        seen = {name: observations[:, run] for name, run in self.slices.items()}
        rows, seats = seen["announcer"].shape
        positions, podium = (
            seen[key].reshape(rows, seats, -1) for key in ("positions", "on_podium")
        )
        planks, pawns_to_win = positions.shape[2] - 1, podium.shape[2] - 1
        announcer = np.arange(rows), seen["announcer"].argmax(axis=1)
        claim, die = (seen["claim"] @ NUMBERS).astype(int), seen["die"].argmax(axis=1)
        progress = positions[:, 0].argmax(axis=1) / planks
        arrives = positions[announcer].argmax(axis=1) + claim > planks
        wins = arrives & (podium[announcer].argmax(axis=1) + 1 == pawns_to_win)
        doubt = self.doubt(claim, progress, arrives, wins)
        announce = self.announce(die[:, None], progress[:, None])
        weights = np.column_stack([announce, 1 - doubt, doubt]) * masks
        return weights / weights.sum(axis=1, keepdims=True)

    @abstractmethod
    def announce(self, die: Array, progress: Array) -> Array:
        """The probability of each claim. `progress` is the own pawn's, from 0 to 1."""

    @abstractmethod
    def doubt(self, claim: Array, progress: Array, arrives: Array, wins: Array) -> Array:
        """The probability of challenging a claim, by which the announcer may arrive, or win."""


class Cautious(Scripted):
    """Never lies by choice, bluffs small on a cross, and seldom challenges until it must."""

    def announce(self, die: Array, progress: Array) -> Array:
        return np.where(die == CROSS, [0.4, 0.4, 0.15, 0.05], die == NUMBERS)

    def doubt(self, claim: Array, progress: Array, arrives: Array, wins: Array) -> Array:
        return np.where(wins, 0.9, 0.1 + 0.1 * arrives)


class Bold(Scripted):
    """Talks a low roll up, bluffs big on a cross, and suspects high claims of being the same."""

    def announce(self, die: Array, progress: Array) -> Array:
        big = np.array([0, 0.1, 0.4, 0.5])
        honest = np.where(die == CROSS, 0, np.where(die <= 2, 0.6, 1))
        return honest * (die == NUMBERS) + (1 - honest) * big

    def doubt(self, claim: Array, progress: Array, arrives: Array, wins: Array) -> Array:
        return np.where(wins, 1.0, np.array([0, 0.1, 0.2, 0.4, 0.55])[claim])


class Casual(Scripted):
    """Lies and challenges on a whim, less with a pawn far along, and can miss a winning claim."""

    def announce(self, die: Array, progress: Array) -> Array:
        honest = np.where(die == CROSS, 0, 0.8 + 0.2 * progress)
        return honest * (die == NUMBERS) + (1 - honest) / len(NUMBERS)

    def doubt(self, claim: Array, progress: Array, arrives: Array, wins: Array) -> Array:
        return np.where(wins, 0.7, 0.4 - 0.25 * progress)


class Plain(Scripted):
    """Tells the truth, says any number on a cross, and doubts one claim in four, or a winner."""

    def announce(self, die: Array, progress: Array) -> Array:
        return np.where(die == CROSS, 1 / len(NUMBERS), die == NUMBERS)

    def doubt(self, claim: Array, progress: Array, arrives: Array, wins: Array) -> Array:
        return np.where(wins, 1.0, 0.25)


class Methodical(Scripted):
    """Bluffs 2 or 3, now and then on a 1 too, and challenges an arrival or a 4 if it is cheap."""

    def announce(self, die: Array, progress: Array) -> Array:
        middling = np.where(progress < 0.5, [0, 0.4, 0.6, 0], [0, 0.7, 0.3, 0])
        honest = np.where(die == CROSS, 0, np.where(die == 1, 0.85, 1))
        return honest * (die == NUMBERS) + (1 - honest) * middling

    def doubt(self, claim: Array, progress: Array, arrives: Array, wins: Array) -> Array:
        cheap = (arrives & (progress < 0.5)) | ((claim == 4) & (progress == 0))
        return np.where(wins, 1.0, np.where(cheap, 0.8, 0.05))


# What a player decides at random, nobody else can know to have been luck. The erratic ones leave so
# much of that in a result that even their own exact values cannot be relied on to gain tenfold.
STEADY = (Cautious, Plain, Methodical)
ERRATIC = (Casual, Bold)
PLAYERS = (*STEADY, *ERRATIC)
