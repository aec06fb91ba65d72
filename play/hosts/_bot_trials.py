"""Trying the bots before anyone waits on them."""

import math
import random
import statistics
import time
import warnings
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from ..sessions._session import BotMemories, Session
from ..sessions._views import display
from ..store._opponent import Opponent

SHORTEST_PACE = 0.05
SLOW_BOT_SECONDS = 0.25
_START_SECONDS = 120.0  # A bot's first call may load or compile what it needs.
_TIMED_ANSWERS = 9
_PROBED_DECISIONS = 60
_TRIAL_SECONDS = 4.0  # A slow bot is asked less, so that the server still starts soon.


class Timing(NamedTuple):
    """How fast the bots are. `Host` explains the two fields."""

    pace: float
    has_slow_bots: bool


def time_bots(opponents: Sequence[Opponent], hold_back: bool) -> Timing:
    """It warns of each slow bot. With `hold_back`, the pace is one that the slowest can keep."""
    pace, has_slow_bots, effect = 0.0, False, "people wait for it"
    if hold_back:
        effect = "every bot is held back as long, so that none can be told by its speed"
    for opponent in opponents:
        seconds = answer_seconds(opponent)
        usual = statistics.median(seconds)
        has_slow_bots |= opponent.kind == "function" or usual > SHORTEST_PACE
        if hold_back:
            pace = max(pace, SHORTEST_PACE, min(5 * usual, max(seconds) + 0.5))
        if usual > SLOW_BOT_SECONDS:
            warnings.warn(
                f"the bot {opponent.name} takes {usual:.1f} seconds to answer a move, and "
                f"{effect}. It is slower still when many play it at once.",
                stacklevel=1,
            )
    return Timing(pace, has_slow_bots)


def _random_turns(opponent: Opponent, rng: random.Random) -> Iterator[tuple[Session, BotMemories]]:
    """One game after another, each given again until it is over. The caller makes the moves."""
    game, asked, began = opponent.game, 0, math.inf
    while True:
        session = Session.begin(game, rng)
        memory = BotMemories([opponent] * game.num_players, [0], _START_SECONDS)
        while not session.play.over:
            yield session, memory
            asked, began = asked + 1, min(began, time.monotonic())
            if asked >= 3 and time.monotonic() > began + _TRIAL_SECONDS:
                return


def answer_seconds(opponent: Opponent) -> list[float]:
    """How long the bots take to answer some moves. Asking compiles the kernels, or shows a fault.

    The first answer is left out, since it may load or compile what the bot needs.
    """
    rng, seconds = random.Random(0), []
    for session, memory in islice(_random_turns(opponent, rng), _TIMED_ANSWERS):
        began = time.perf_counter()
        session.move(rng.choice(session.play.legal_actions()), 0, rng)
        session.let_bots_answer(0, memory, rng)
        seconds.append(time.perf_counter() - began)
        display(session.play, 0, [""] * opponent.game.num_players, playing=True)
        session.results()
    return seconds[1:]


def probe(opponent: Opponent) -> list[list[float]]:
    """The bot's probabilities in positions that are the same on every run."""
    rng, answers = random.Random(0), []
    for session, memory in islice(_random_turns(opponent, rng), _PROBED_DECISIONS):
        answers.append([round(probability, 4) for probability in memory.decide(session)])
        session.move(rng.choice(session.play.legal_actions()), 0, rng)
    return answers
