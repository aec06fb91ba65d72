"""Bots with memory: the protocol that users write to, and the bots behind it."""

from abc import abstractmethod
from collections.abc import Callable
from typing import Any, Protocol, runtime_checkable

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ciaogiro._errors import InputError

from ..envs._game import AnyGame
from ..envs._state import Floats
from ._bot import Bot, Masks, Probabilities, State, checked_answer


@runtime_checkable
class Agent(Protocol):
    """A bot with memory. Any object with these two methods is one.

    Its memory, `state`, is the caller's, so one agent serves many tables. It lasts for a series.
    An agent with an attribute `history` is shown observations that hold so many finished turns.

    Example:
        class Tally:
            history = 2

            def initial_state(self, count):
                return np.zeros((count, 1))

            def step(self, observations, masks, state):
                return masks / masks.sum(axis=1, keepdims=True), state + 1
    """

    def initial_state(self, count: int, /) -> State:
        """An array, or a tuple of arrays, with one row for each of `count` seats."""
        ...

    def step(self, observations: Floats, masks: Masks, state: State, /) -> tuple[Any, State]:
        """[N, A] probabilities, and the N rows of state after this decision."""
        ...


def arrays_of(state: State) -> tuple[NDArray[Any], ...]:
    return state if isinstance(state, tuple) else (state,)


def map_state(function: Callable[[Any], Any], state: State) -> State:
    """The state in the same form, with `function` applied to each array."""
    if not isinstance(state, tuple):
        return function(state)
    return getattr(state, "_make", tuple)(map(function, state))


class StatefulBot(Bot):
    """The base of every bot that remembers: write `initial_state` and `_step`."""

    has_state = True

    @abstractmethod
    def initial_state(self, count: int) -> State: ...

    @abstractmethod
    def _step(self, observations: Floats, masks: Masks, state: State) -> tuple[NDArray[Any], State]:
        """Weights as for `_weights`, and the new state. There is at least one row."""

    def step(
        self, observations: ArrayLike, masks: ArrayLike, state: State
    ) -> tuple[Probabilities, State]:
        seen, legal = self._checked(observations, masks)
        state = self._rows(state, len(seen), f"the state given to {self.name}")
        if not len(seen):
            return np.zeros(legal.shape), state
        weights, state = self._step(seen, legal, state)
        return self._normalised(weights, legal), state

    def _weights(self, observations: Floats, masks: Masks) -> NDArray[Any]:
        raise InputError(
            f"{self.name} has memory, so its play depends on more than one observation. Begin "
            "with state = bot.initial_state(rows), and call bot.step(observations, masks, state)."
        )

    def _following(self, state: State, after: State) -> State:
        """The state that a user's code returned, if it can take the place of the one before."""
        count = next((len(array) for array in arrays_of(state)), 0)
        after = self._rows(after, count, f"the state that {self.name} returned")
        old, new = arrays_of(state), arrays_of(after)
        if len(old) != len(new) or not all(map(_fits, old, new)):
            forms = [", ".join(f"{a.dtype} {list(a.shape)}" for a in each) for each in (old, new)]
            raise InputError(
                f"{self.name} was given a state of {forms[0]} and returned one of {forms[1]}: "
                "a state keeps the shapes and the kind of number that initial_state gave it"
            )
        return after

    @staticmethod
    def _rows(state: State, count: int, what: str) -> State:
        """The state as NumPy arrays, if it is numbers in `count` rows."""
        try:
            arrays = map_state(np.asarray, state)
            if all(a.dtype.kind in "biuf" and a.shape[:1] == (count,) for a in arrays_of(arrays)):
                return arrays
            found = ", ".join(f"{a.dtype} {list(a.shape)}" for a in arrays_of(arrays))
        except (TypeError, ValueError, RuntimeError):
            found = f"{state!r:.60}"
        raise InputError(
            f"{what} must be an array of numbers, or a tuple of them, with {count} rows (one for "
            f"each seat) along its first axis, not {found}"
        )


class AgentBot(StatefulBot):
    """A user's agent, with its answers checked."""

    def __init__(self, game: AnyGame, name: str, agent: Agent, history: int) -> None:
        super().__init__(game, name)
        self._agent = agent
        self.history = history

    def initial_state(self, count: int) -> State:
        return self._rows(self._agent.initial_state(count), count, f"{self.name}'s initial state")

    def _step(self, observations: Floats, masks: Masks, state: State) -> tuple[NDArray[Any], State]:
        answer = self._agent.step(observations, masks.copy(), state)
        if not isinstance(answer, tuple) or len(answer) != 2:
            raise InputError(f"{self.name}.step must return a pair: probabilities, state")
        return checked_answer(self.name, answer[0], masks), self._following(state, answer[1])


def _fits(old: NDArray[Any], new: NDArray[Any]) -> bool:
    return old.shape == new.shape and np.can_cast(new.dtype, old.dtype, "same_kind")
