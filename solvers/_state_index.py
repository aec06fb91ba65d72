"""A set of states that numbers them in the order in which they were added."""

import numpy as np
from numpy.typing import NDArray

from ..envs._kernel import bare, kernel
from ..envs._state import GameState, copy_state

ABSENT = -1
Ids = NDArray[np.int32]
_FACTORS = np.random.default_rng(0).integers(2**63, size=1024) | 1


@kernel
def _slot_of(state: GameState, known: GameState, slots: Ids) -> int:
    """The slot that holds this state, or the empty one where it belongs."""
    code, fields = 0, bare(state)
    for field in range(len(state)):
        code += fields[field] * bare(_FACTORS)[field % len(_FACTORS)]
    slot = ((code ^ code >> 29) * _FACTORS[0] >> 32) & (len(slots) - 1)
    while slots[slot] != ABSENT:
        differences = 0
        for field in range(len(state)):
            differences |= state[field] ^ known[slots[slot], field]
        if differences == 0:
            break
        slot = (slot + 1) & (len(slots) - 1)
    return slot


@kernel
def _look_up(
    states: GameState, known: GameState, count: int, slots: Ids, add: bool, ids: Ids
) -> int:
    for i in range(len(states)):
        slot = _slot_of(states[i], known, slots)
        if add and slots[slot] == ABSENT:
            copy_state(states[i], known[count])
            slots[slot] = count
            count += 1
        ids[i] = slots[slot]
    return count


class StateIndex:
    def __init__(self, state_size: int) -> None:
        self._known = np.empty((0, state_size), np.int32)
        self._slots = np.full(1, ABSENT, np.int32)
        self._count = 0

    def __len__(self) -> int:
        return self._count

    @property
    def states(self) -> GameState:
        return self._known[: self._count]

    def add(self, states: GameState) -> Ids:
        """The number of each state. New ones get the next numbers."""
        if self._count + len(states) > len(self._known):
            earlier, room = self.states, 1 << (self._count + len(states)).bit_length()
            self._known = np.empty((room, earlier.shape[1]), np.int32)
            self._slots, self._count = np.full(2 * room, ABSENT, np.int32), 0
            self.add(earlier)
        ids = np.empty(len(states), np.int32)
        self._count = _look_up(states, self._known, self._count, self._slots, True, ids)
        return ids

    def find(self, states: GameState) -> Ids:
        """The number of each state, or ABSENT."""
        ids = np.empty(len(states), np.int32)
        _look_up(states, self._known, self._count, self._slots, False, ids)
        return ids


def distinct(states: GameState) -> tuple[GameState, Ids]:
    """The different states, and which of them each given one is."""
    index = StateIndex(states.shape[1])
    ids = index.add(states)
    return index.states, ids
