"""A lookahead bot's work in a match, kept so that measuring the luck need not do it again."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ciaogiro._threads import in_threads, slices

from ....bots._bot import Bot, Masks
from ....bots._lookahead import LookaheadBot
from ....envs._state import Floats, GameState
from ....solvers._state_index import ABSENT, StateIndex
from ..bots._lookahead import CiaoCiaoPlanner
from ..solver._turn import Flags, Strategy

_STATES_AT_ONCE = 1024


class NotingBot(Bot):
    """Plays exactly as `bot` does, and notes the payoffs of the turns that it works out.

    It serves one batch of games. All states have the announcer in seat 0.
    """

    def __init__(self, bot: LookaheadBot, planner: CiaoCiaoPlanner) -> None:
        super().__init__(bot.game, bot.name)
        self.bot, self._planner, self.thread_safe = bot, planner, bot.thread_safe
        self._notes: list[tuple[GameState, Flags, Floats]] = []

    def _weights(self, observations: Floats, masks: Masks) -> NDArray[Any]:
        return self._planner.decide(self.bot.estimate, observations, self._notes)

    def prepare(self, states: GameState) -> None:
        """Be ready to answer for these distinct states, and for no others."""
        self._index = StateIndex(states.shape[1])
        self._index.add(states)
        _, asked, payoffs = self._planner.look(self.bot.estimate, states[:1])
        self._asked = np.empty((len(states), *asked.shape[1:]), asked.dtype)
        self._payoffs = np.empty((len(states), *payoffs.shape[1:]), payoffs.dtype)
        is_missing = np.ones(len(states), np.bool_)
        for noted, asked, payoffs in self._notes:
            rows = self._index.find(noted)
            found = rows != ABSENT
            rows = rows[found]
            self._asked[rows], self._payoffs[rows] = asked[found], payoffs[found]
            is_missing[rows] = False
        self._notes.clear()

        def work_out(rows: NDArray[np.intp]) -> None:
            looked = self._planner.look(self.bot.estimate, states[rows])
            _, self._asked[rows], self._payoffs[rows] = looked

        if len(missing := np.flatnonzero(is_missing)):
            pieces = (missing[some] for some in slices(len(missing), _STATES_AT_ONCE))
            list(in_threads(work_out, pieces, self.thread_safe))

    def payoffs(self, states: GameState) -> Floats:
        """[state, place, claim, outcome]."""
        return self._payoffs[self._index.find(states)]

    def strategy(self, states: GameState) -> Strategy:
        rows = self._index.find(states)
        announce, challenge = self._planner.solve(self._payoffs[rows], self._asked[rows])
        return Strategy(announce / announce.sum(axis=2, keepdims=True), challenge)


def noting(bot: Bot) -> Bot:
    """A stand-in that takes notes, if the bot is one that can have one."""
    if isinstance(bot, LookaheadBot):
        planner = bot.planner
        if isinstance(planner, CiaoCiaoPlanner) and planner.rival is None:
            return NotingBot(bot, planner)
    return bot
