"""The rules of Giro d'Italia as printed: the rider throws, and the dice decide."""

from .._kernel import kernel
from .._table import DICE_DUE, Rules, Table
from . import _race
from ._race import RACE_SIZE, THROW, settle_throw

FACES, ACTIONS = _race.FACES, _race.ACTIONS
FIRST_DIE, TABLE_SIZE = range(RACE_SIZE, RACE_SIZE + 2)


@kernel
def start(table: Table, rules: Rules) -> None:
    """Everyone is on square 0 and seat 0 is to throw, which a table of zeros says already."""


@kernel
def legal(table: Table, rules: Rules) -> int:
    return 1 << THROW


@kernel
def apply(table: Table, rules: Rules, action: int) -> None:
    table[DICE_DUE] = 2


@kernel
def apply_die(table: Table, rules: Rules, face: int) -> None:
    table[DICE_DUE] -= 1
    if table[DICE_DUE] == 1:
        table[FIRST_DIE] = face
    else:
        settle_throw(table, rules, table[FIRST_DIE], face)


payoff = _race.payoff
observe = _race.observe_race
reveal = _race.reveal_race
recall = _race.recall_race
