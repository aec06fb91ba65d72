"""A set of tables that numbers them in the order in which they were added."""

import numpy as np
from numpy.typing import NDArray

from ..envs._kernel import kernel
from ..envs._table import Table, copy_table

ABSENT = -1
Ids = NDArray[np.int32]


@kernel
def _slot_of(table: Table, known: Table, slots: Ids) -> int:
    """The slot that holds this table, or the empty one where it belongs."""
    code = 0
    for field in range(len(table)):
        code = (code + table[field]) * 0x2545F4914F6CDD1D
    slot = (code >> 32) & (len(slots) - 1)
    while slots[slot] != ABSENT:
        differences = 0
        for field in range(len(table)):
            differences |= table[field] ^ known[slots[slot], field]
        if differences == 0:
            break
        slot = (slot + 1) & (len(slots) - 1)
    return slot


@kernel
def _look_up(tables: Table, known: Table, count: int, slots: Ids, add: bool, ids: Ids) -> int:
    for i in range(len(tables)):
        slot = _slot_of(tables[i], known, slots)
        if add and slots[slot] == ABSENT:
            copy_table(tables[i], known[count])
            slots[slot] = count
            count += 1
        ids[i] = slots[slot]
    return count


class TableIndex:
    def __init__(self, table_size: int) -> None:
        self._known = np.empty((0, table_size), np.int32)
        self._slots = np.full(1, ABSENT, np.int32)
        self._count = 0

    def __len__(self) -> int:
        return self._count

    @property
    def tables(self) -> Table:
        return self._known[: self._count]

    def add(self, tables: Table) -> Ids:
        """The number of each table. New ones get the next numbers."""
        if self._count + len(tables) > len(self._known):
            earlier, room = self.tables, 1 << (self._count + len(tables)).bit_length()
            self._known = np.empty((room, earlier.shape[1]), np.int32)
            self._slots, self._count = np.full(2 * room, ABSENT, np.int32), 0
            self.add(earlier)
        ids = np.empty(len(tables), np.int32)
        self._count = _look_up(tables, self._known, self._count, self._slots, True, ids)
        return ids

    def find(self, tables: Table) -> Ids:
        """The number of each table, or ABSENT."""
        ids = np.empty(len(tables), np.int32)
        _look_up(tables, self._known, self._count, self._slots, False, ids)
        return ids


def distinct(tables: Table) -> tuple[Table, Ids]:
    """The different tables, and which of them each given one is."""
    index = TableIndex(tables.shape[1])
    ids = index.add(tables)
    return index.tables, ids
