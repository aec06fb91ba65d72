"""How long a bot waits before it moves, where it must pass for a person."""

import math
import random
from collections import defaultdict, deque

_RECENT = 200
_GUESS_COUNTS_AS = 5  # So many of people's pauses.
_GUESSED_MEDIAN, _GUESSED_SPREAD = 3.0, 0.6
_BLUR = 0.15


class Pauses:
    """Draws from people's own recent pauses over decisions with as many choices.

    They are timed at the server, as the others at the table see them, animation and network
    included. Until there are some, a log-normal guess stands in.
    """

    def __init__(self, rng: random.Random) -> None:
        self._rng = rng
        self._seen: defaultdict[int, deque[float]] = defaultdict(lambda: deque(maxlen=_RECENT))

    def note(self, choices: int, seconds: float) -> None:
        self._seen[choices].append(seconds)

    def draw(self, choices: int, limit: float) -> float:
        rng, seen = self._rng, self._seen[choices]
        if len(seen) == _RECENT or rng.randrange(len(seen) + _GUESS_COUNTS_AS) < len(seen):
            seconds = rng.choice(seen) * rng.lognormvariate(0, _BLUR)
        else:
            seconds = rng.lognormvariate(math.log(_GUESSED_MEDIAN), _GUESSED_SPREAD)
        return seconds if seconds < limit else limit * rng.uniform(0.5, 1)
