"""The 21 throws of two dice in Giro, the tables that they lead to, and the choices of a hand."""

from itertools import combinations_with_replacement

import numpy as np
from numpy.typing import NDArray

from ..envs._game import AnyGame
from ..envs._kernel import kernel
from ..envs._table import DICE_DUE, TO_ACT, Rules, Table, copy_table
from ..envs.giro._race import FACES, SIDES, settle_throw
from ..envs.giro_tactics._rules import FIRST_ROLLED, HAND, POCKET, SECOND_ROLLED
from ._graph import Policy, Values

THROWS = np.array(list(combinations_with_replacement(FACES, 2)), np.int32)  # [throw, die]
THROW_CHANCE = np.where(THROWS[:, 0] == THROWS[:, 1], 1, 2) / SIDES**2
THROW_OF = np.zeros((SIDES + 1, SIDES + 1), np.intp)  # [face, face]
THROW_OF[THROWS[:, 0], THROWS[:, 1]] = THROW_OF[THROWS[:, 1], THROWS[:, 0]] = range(len(THROWS))

# For each [pocket - 1, throw rolled, die of the hand]: the face kept, and the throw played.
KEPT = np.array([[sorted((pocket, *dice)) for dice in THROWS] for pocket in FACES])
PLAYED = THROW_OF[np.roll(KEPT, 1, axis=-1), np.roll(KEPT, 2, axis=-1)]


@kernel
def _write_following(tables: Table, rules: Rules, dice: Table, after: Table) -> None:
    for i in range(len(tables)):
        for throw in range(dice.shape[1]):
            copy_table(tables[i], after[i, throw])
            settle_throw(after[i, throw], rules, dice[i, throw, 0], dice[i, throw, 1])


def following(game: AnyGame, tables: Table, throws: NDArray[np.intp] | None = None) -> Table:
    """The table after playing each of `throws` [table, n], by default all 21. Hands stay put."""
    dice = np.tile(THROWS, (len(tables), 1, 1)) if throws is None else THROWS[throws]
    after = np.empty((*dice.shape[:2], game.table_size), np.int32)
    _write_following(tables, game.rules, dice, after)
    return after


def tabulate(game: AnyGame, tables: Table, pockets: NDArray[np.integer], policy: Policy) -> Values:
    """How a policy chooses with each table's pocket: [table, throw rolled, die of the hand]."""
    rows = np.arange(len(tables))
    rolled = np.repeat(tables[:, None], len(THROWS), axis=1)
    rolled[rows, :, POCKET + tables[:, TO_ACT]] = pockets[:, None]
    rolled[..., FIRST_ROLLED], rolled[..., SECOND_ROLLED], rolled[..., DICE_DUE] = *THROWS.T, 0
    answers = policy.probabilities(*game.observe_tables(rolled.reshape(-1, game.table_size)))
    kept = KEPT[pockets - 1].reshape(-1, HAND)
    alike = (kept[:, :, None] == kept[:, None, :]).sum(axis=-1)
    return (np.take_along_axis(answers, kept, axis=1) / alike).reshape(len(tables), -1, HAND)
