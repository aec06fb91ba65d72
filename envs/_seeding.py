"""Each environment's own stream of dice."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ciaogiro._errors import whole_number


def new_streams(seed: int | None, count: int) -> NDArray[np.uint64]:
    """The starts of `count` streams. Stream i does not depend on `count`."""
    entropy = None if seed is None else whole_number("seed", seed, 0)
    return np.asarray(np.random.SeedSequence(entropy).generate_state(count, np.uint64), np.uint64)


class SeededByGenerator:
    """For an environment whose `np_random` a user may replace, as is the habit in Gymnasium."""

    np_random: Any
    _seeded_by: np.random.Generator | None = None

    def _dice_seed(self, seed: int | None) -> int | None:
        """The seed of a reset, which a generator that is new since the last one gives too."""
        is_new, self._seeded_by = self.np_random is not self._seeded_by, self.np_random
        return int(self.np_random.integers(2**63)) if seed is None and is_new else seed
