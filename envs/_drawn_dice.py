"""The dice that a batch has drawn, for a learner that uses them as control variates."""

import numpy as np
from numpy.typing import NDArray

from ._batch import BatchEnv
from ._game import AnyGame
from ._state import Floats

Streams = NDArray[np.uint64]

_NOT_DRAWN = -1


def streams_of(batch: BatchEnv) -> Streams:
    """Where each environment is in its stream of dice."""
    return batch._states.streams[: batch.num_envs].copy()


def luck_size(game: AnyGame, dice: int) -> int:
    return dice * len(set(game.faces))


def luck_between(game: AnyGame, before: Streams, after: Streams, dice: int) -> Floats:
    """[..., luck_size]: the first so many dice drawn between two moments, less their probabilities.

    Each die is one-hot over its faces, from low to high, and all zeros if it was not drawn. So
    every entry has a mean of exactly 0, whatever came before.
    """
    sides = np.array(game.faces)
    shows = (sides[:, None] == np.unique(sides)).astype(np.float32)
    by_face = np.zeros((sides.max() + 2, shows.shape[1]), np.float32)  # The last is _NOT_DRAWN.
    by_face[sides] = shows - shows.mean(axis=0)
    faces = np.full((before.size, dice), _NOT_DRAWN, np.int64)
    game.loops.redraw_dice(game.rules, before.flatten(), after.flatten(), faces)
    return by_face.take(faces, axis=0).reshape(*before.shape, luck_size(game, dice))
