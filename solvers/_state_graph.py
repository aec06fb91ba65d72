"""Every state that a two-player game can reach between turns, and what leads where."""

from collections.abc import Callable
from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ciaogiro._errors import OutOfReach
from ciaogiro._threads import slices

from ..envs._game import AnyGame
from ..envs._state import RUNNING, STATUS, TO_ACT, WINNERS, Floats, GameState
from ._state_index import ABSENT, Ids, StateIndex, distinct

Values = NDArray[np.float64]
_CHUNK = 1024


class Policy(Protocol):
    def probabilities(self, observations: Floats, masks: NDArray[np.int8], /) -> Values: ...


def from_movers_seat(game: AnyGame, states: GameState) -> GameState:
    """The states with the seat to act renumbered as 0, and only what that seat sees."""
    return game.recall_states(game.observe_states(states)[0])


def distinct_from_movers_seat(game: AnyGame, states: GameState) -> tuple[GameState, Ids]:
    """The different states as their movers see them, and which of those each given one is.

    They are sorted, since states that are alike lead to many of the same states.
    """
    different, which = distinct(states)
    turned = [from_movers_seat(game, different[some]) for some in slices(len(different), _CHUNK)]
    different, same = distinct(np.concatenate(turned))
    order = np.lexsort(different.T)
    return different[order], np.argsort(order).astype(np.int32)[same][which]


class StateGraph:
    """The states, each with its mover in seat 0, so that mirror images are one state.

    Attributes:
        next: [states, outcomes]: the state that follows each outcome of a turn, or ABSENT.
        passes: Whether the other seat moves there.
        payoff: The mover's `win` reward where the outcome ends the game, and 0 elsewhere.
    """

    def __init__(
        self,
        game: AnyGame,
        roots: GameState,
        successors: Callable[[GameState], GameState],
        limit: int,
    ) -> None:
        self.game = game
        self.index = StateIndex(game.state_size)
        self.index.add(from_movers_seat(game, roots))
        done, nexts, passes, payoffs = 0, [], [], []
        while done < len(self.index):
            if len(self.index) > limit:
                raise OutOfReach(f"{game} has over {limit:,} states with these settings")
            after = successors(self.index.states[done : done + _CHUNK])
            after = after.reshape(len(after), -1, game.state_size)
            running = after[..., STATUS] == RUNNING
            ids = np.full(running.shape, ABSENT, np.int32)
            ids[running] = self.index.add(from_movers_seat(game, after[running]))
            nexts.append(ids)
            passes.append(after[..., TO_ACT] != 0)
            payoffs.append(((after[..., WINNERS] & 1) - (after[..., WINNERS] >> 1)).astype(np.int8))
            done += len(after)
        self.states = self.index.states
        self.next = np.concatenate(nexts)
        self.passes = np.concatenate(passes)
        self.payoff = np.concatenate(payoffs)

    def __len__(self) -> int:
        return len(self.states)

    def find(self, states: GameState) -> NDArray[np.int32]:
        """The number of each state between turns, whichever seat is to act, or ABSENT."""
        return self.index.find(from_movers_seat(self.game, states))

    def values_after(self, values: Values, states: NDArray[Any], roles: ArrayLike) -> Values:
        """[state, outcome, ...]: a player's value after each outcome of these states' turns.

        `values` is [state, role, ...], where the mover's role is 0 and the other's is 1.
        """
        nexts, role = self.next[states], np.reshape(roles, (-1, 1))
        ending = np.where(role == 0, self.payoff[states], -self.payoff[states])
        after, ends = values[nexts, role ^ self.passes[states]], nexts == ABSENT
        after[ends] = ending[ends].reshape(-1, *[1] * (values.ndim - 2))
        return after

    def count_with_seats(self) -> int:
        """How many states the first root reaches when mirror images count as two."""
        reached = np.zeros((len(self), 2), np.bool_)
        fresh = reached.copy()
        fresh[0, 0] = True
        while fresh.any():
            reached |= fresh
            states, movers = np.nonzero(fresh)
            goes_on = self.next[states] != ABSENT
            next_movers = movers[:, None] ^ self.passes[states]
            fresh[self.next[states][goes_on], next_movers[goes_on]] = True
            fresh &= ~reached
        return int(reached.sum())
