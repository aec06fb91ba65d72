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

    def __init__(self, chance: random.Random) -> None:
        self._chance = chance
        self._seen: defaultdict[int, deque[float]] = defaultdict(lambda: deque(maxlen=_RECENT))

    def note(self, choices: int, seconds: float) -> None:
        self._seen[choices].append(seconds)

    def draw(self, choices: int, limit: float) -> float:
        chance, seen = self._chance, self._seen[choices]
        if len(seen) == _RECENT or chance.randrange(len(seen) + _GUESS_COUNTS_AS) < len(seen):
            seconds = chance.choice(seen) * chance.lognormvariate(0, _BLUR)
        else:
            seconds = chance.lognormvariate(math.log(_GUESSED_MEDIAN), _GUESSED_SPREAD)
        return seconds if seconds < limit else limit * chance.uniform(0.5, 1)
