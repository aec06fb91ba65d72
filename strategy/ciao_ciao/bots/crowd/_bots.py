"""The crowd as bots: one member by its number, or a member drawn for each series."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .....bots._agent import StatefulBot
from .....bots._bot import Bot, Masks, State
from .....envs._game import AnyGame
from .....envs._state import Floats
from .._past_turns import PastTurns
from ._habits import Habits, habits_of, play

ROUNDS_STUNG = 2  # How long a member that reacts to being caught does so.
_DRAWN_FROM = 10**9


def _weights_of(game: AnyGame, habits: Habits, observations: Floats) -> NDArray[Any]:
    states = game.recall_states(np.ascontiguousarray(observations[:, : game.observation_size]))
    stung = PastTurns.of(game, observations).caught(0).sum(axis=1) > 0
    return play(game, habits, states, stung)


class Member(Bot):
    """`crowd-N`. It is a plain bot, unless it reacts to being caught: then it asks for history."""

    def __init__(self, game: AnyGame, name: str) -> None:
        super().__init__(game, name)
        self.habits = habits_of(np.array([int(name.rpartition("-")[2])]))
        self.history = ROUNDS_STUNG * game.num_players * self.habits.reacts.item()

    def _weights(self, observations: Floats, masks: Masks) -> NDArray[Any]:
        return _weights_of(self.game, self.habits, observations)

    @property
    def exact_response(self) -> Callable[[], tuple[Bot, float]] | None:
        """With two players, a way to the best response and to what it wins."""
        return self._respond if self.game.num_players == 2 else None

    def _respond(self) -> tuple[Bot, float]:
        from ._best_response import ResponseToMember  # Playing the crowd needs no solver.

        response = ResponseToMember(self.game, self.habits, self.history)
        return response, response.value


class Crowd(StatefulBot):
    """`crowd`. A seat's state is the number of the member that sits there."""

    def __init__(self, game: AnyGame, name: str) -> None:
        super().__init__(game, name)
        self.history = ROUNDS_STUNG * game.num_players

    def initial_state(self, count: int) -> State:
        """With nothing to draw from, the rows are the members 0, 1, 2 and so on."""
        return np.arange(count, dtype=np.int64)

    def draw_state(self, count: int, rng: np.random.Generator) -> State:
        return rng.integers(_DRAWN_FROM, size=count)

    def name_in(self, state: State) -> str:
        return f"{self.name}-{state.item()}"

    def _step(self, observations: Floats, masks: Masks, state: State) -> tuple[NDArray[Any], State]:
        return _weights_of(self.game, habits_of(state), observations), state
