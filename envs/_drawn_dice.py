"""The dice that a batch has drawn, for a learner that takes their luck out of its returns."""

import numpy as np
from numpy.typing import NDArray

from ._batch import BatchEnv
from ._game import AnyGame
from ._state import Floats

Streams = NDArray[np.uint64]

_STRIDE = 0x9E3779B97F4A7C15  # Each die moves a SplitMix64 stream on by this much.


def streams_of(batch: BatchEnv) -> Streams:
    """Where each table is in its stream of dice."""
    return batch._tables.streams[: batch.num_envs].copy()


def luck_size(game: AnyGame, dice: int) -> int:
    return dice * len(set(game.kernels.FACES))


def luck_between(game: AnyGame, before: Streams, after: Streams, dice: int) -> Floats:
    """[..., luck_size]: the first so many dice drawn between two moments, less their odds.

    Each die is one-hot over its faces, from low to high, and all zeros if it was not drawn. So
    every entry has a mean of exactly 0, whatever came before.
    """
    sides = np.array(game.kernels.FACES)
    shows = (sides[:, None] == np.unique(sides)).astype(np.float32)
    by_side = np.vstack([shows - shows.mean(axis=0), np.zeros_like(shows[:1])])
    numbers = np.arange(1, dice + 1, dtype=np.uint64)
    drawn = (after - before) * np.uint64(pow(_STRIDE, -1, 2**64))
    bits = before[..., None] + numbers * np.uint64(_STRIDE)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)):
        bits = (bits ^ (bits >> np.uint64(shift))) * np.uint64(factor)
    side = ((bits >> np.uint64(3)) * np.uint64(len(sides))) >> np.uint64(61)
    side[numbers > drawn[..., None]] = len(sides)
    return by_side.take(side.astype(np.intp), axis=0).reshape(*before.shape, luck_size(game, dice))
