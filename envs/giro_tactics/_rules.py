"""The house rule: a rider holds three dice, keeps one hidden and plays the other two."""

from .._kernel import kernel
from .._table import (
    DICE_DUE,
    PLAYERS,
    RUNNING,
    STATUS,
    TO_ACT,
    Floats,
    Rules,
    Table,
    marked,
    seat_after,
)
from ..giro import _race
from ..giro._race import AT_ALL_HANDS, AT_HAND, RACE_SIZE, SEATS, SIDES

FACES, ACTIONS = _race.FACES, _race.ACTIONS
HAND = 3

# The table, after the race's own fields. A die that is not there is 0.
POCKET = RACE_SIZE
FIRST_ROLLED, SECOND_ROLLED, TABLE_SIZE = range(POCKET + SEATS, POCKET + SEATS + 3)


@kernel
def start(table: Table, rules: Rules) -> None:
    table[DICE_DUE] = rules[PLAYERS] + 2


@kernel
def apply_die(table: Table, rules: Rules, face: int) -> None:
    """Fill the pockets in seat order before the start, and then the two dice of the turn."""
    table[DICE_DUE] -= 1
    if table[DICE_DUE] >= 2:
        table[POCKET + rules[PLAYERS] + 1 - table[DICE_DUE]] = face
    else:
        table[SECOND_ROLLED - table[DICE_DUE]] = face


@kernel
def legal(table: Table, rules: Rules) -> int:
    return 1 << table[POCKET + table[TO_ACT]] | 1 << table[FIRST_ROLLED] | 1 << table[SECOND_ROLLED]


@kernel
def apply(table: Table, rules: Rules, keep: int) -> None:
    rider = table[TO_ACT]
    low, middle, high = hand(table, rider)
    table[POCKET + rider] = keep
    table[FIRST_ROLLED] = table[SECOND_ROLLED] = 0
    first = middle if keep == low else low
    _race.settle_throw(table, rules, first, low + middle + high - keep - first)
    if table[STATUS] == RUNNING:
        table[DICE_DUE] = 2


@kernel
def hand(table: Table, rider: int) -> tuple[int, int, int]:
    """A rider's dice from low to high. Out of turn, the first two are 0."""
    pocket, on_turn = table[POCKET + rider], rider == table[TO_ACT]
    first, second = table[FIRST_ROLLED] * on_turn, table[SECOND_ROLLED] * on_turn
    low, high = min(pocket, first, second), max(pocket, first, second)
    return low, pocket + first + second - low - high, high


payoff = _race.payoff


@kernel
def write_hand(table: Table, rider: int, out: Floats, at: int) -> None:
    low, middle, high = hand(table, rider)
    if low:
        out[at + low - 1] = 1
    if middle:
        out[at + SIDES + middle - 1] = 1
    if high:
        out[at + 2 * SIDES + high - 1] = 1


@kernel
def observe(table: Table, rules: Rules, observer: int, out: Floats) -> None:
    _race.observe_race(table, rules, observer, out)
    write_hand(table, observer, out, rules[AT_HAND])


@kernel
def reveal(table: Table, rules: Rules, observer: int, out: Floats) -> None:
    _race.reveal_race(table, rules, observer, out)
    for place in range(rules[PLAYERS]):
        at = rules[AT_ALL_HANDS] + place * HAND * SIDES
        write_hand(table, seat_after(rules, observer, place), out, at)


@kernel
def recall(seen: Floats, rules: Rules, table: Table) -> None:
    """Undo `observe`. Which of the three dice came from the pocket makes no difference."""
    _race.recall_race(seen, rules, table)
    table[FIRST_ROLLED] = marked(seen, rules[AT_HAND], SIDES) + 1
    table[SECOND_ROLLED] = marked(seen, rules[AT_HAND] + SIDES, SIDES) + 1
    table[POCKET] = marked(seen, rules[AT_HAND] + 2 * SIDES, SIDES) + 1
