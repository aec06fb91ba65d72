"""The race that both Giro games run: what two dice do, and what everyone sees of it."""

from .._kernel import kernel
from .._table import (
    CALLED_OFF,
    FINISHED,
    NOBODY,
    PLAYERS,
    RULES_HEADER,
    RUNNING,
    SLICES,
    STATUS,
    TABLE_HEADER,
    TO_ACT,
    Floats,
    Rules,
    Table,
    finish,
    marked,
    seat_after,
    seen_from,
    share,
    win_reward,
)
from ._board import MAX_FINISH

SEATS = 6
SIDES = 6
FACES = (1, 2, 3, 4, 5, 6)
THROW, ACTIONS = 0, 1 + SIDES  # Action n above THROW keeps a die that shows n.

# The table. ANTES counts antes, not money. The fields from LOW to DISPLACED tell of the last
# throw, for the history.
POSITION, WAITS, ANTES, THROWS = (TABLE_HEADER + SEATS * n for n in range(4))
LOW, HIGH, LANDED, DISPLACED, RACE_SIZE = range(THROWS + 1, THROWS + 6)

# The rules. ROLE and DETAIL have an entry for each square, OPENING for each pair of dice, and
# RIDES for each square and move: where `ride` leads, worked out once for the board.
FINISH, STAKE, ANTE, MAX_TURNS, PAYS_MONEY, LONGEST_WAIT = range(RULES_HEADER, RULES_HEADER + 6)
OPENING = LONGEST_WAIT + 1
ROLE = OPENING + (SIDES + 1) ** 2
DETAIL = ROLE + MAX_FINISH + 1
RIDES = DETAIL + MAX_FINISH + 1
MOVES = 2 * SIDES + 1
PLAIN, ACE, GO_TO, MISS, TRAP = range(5)  # The last three are black.

# The slices of an observation, then the secrets.
AT_POSITIONS, AT_PROGRESS, AT_WAITS, AT_TO_ACT, AT_ANTES, AT_HAND = range(SLICES, SLICES + 6)
AT_ALL_ANTES, AT_THROWS, AT_ALL_HANDS = range(SLICES + 6, SLICES + 9)
ONE_ANTE = 1 / 8  # An ante, in an observation.


@kernel
def opening(low: int, high: int) -> int:
    """Where the rules hold the square that these dice open to."""
    return OPENING + low * (SIDES + 1) + high


@kernel
def settle_throw(table: Table, rules: Rules, first: int, second: int) -> None:
    """Play two dice for the rider to act, and end the race or pass the turn.

    Where the dice decide, these kernels calculate and do not branch: a processor cannot guess dice.
    """
    rider, low, high = int(table[TO_ACT]), min(first, second), max(first, second)
    origin = table[POSITION + rider]
    opened, ridden = rules[opening(low, high)], rules[RIDES + origin * MOVES + low + high]
    landed = int(opened if (origin == 0) & (opened != 0) else ridden)
    table[LOW], table[HIGH], table[LANDED] = low, high, landed
    square = suffer(table, rules, rider, landed)
    swap(table, rules, rider, origin, square)
    table[THROWS] += 1
    if square == rules[FINISH]:
        finish(table, 1 << rider)
    elif trapped(table, rules, rider) and all_trapped(table, rules):
        finish(table, (1 << rules[PLAYERS]) - 1)
    elif table[THROWS] == rules[MAX_TURNS]:
        table[STATUS] = CALLED_OFF
    else:
        pass_turn(table, rules)


@kernel
def ride(rules: Rules, square: int, move: int) -> tuple[int, bool, int]:
    """Move, and move again from every ace. After a bounce, the moves go backwards.

    Returns the square reached, whether there was a bounce, and the number of aces.
    """
    aces = 0
    while True:
        square = max(square + move, 1)
        if square > rules[FINISH]:
            square, move = 2 * rules[FINISH] - square, -move
        if rules[ROLE + square] != ACE:
            return square, move < 0, aces
        aces += 1


@kernel
def write_rides(rules: Rules) -> None:
    for square in range(rules[FINISH] + 1):
        for move in range(2, MOVES):
            rules[RIDES + square * MOVES + move] = ride(rules, square, move)[0]


@kernel
def suffer(table: Table, rules: Rules, rider: int, square: int) -> int:
    """If the square is black, pay and take its effect. Return where that leaves the rider."""
    role, detail = rules[ROLE + square], rules[DETAIL + square]
    table[ANTES + rider] += role >= GO_TO
    table[WAITS + rider] = detail * (role == MISS)
    return square + (detail - square) * (role == GO_TO)


@kernel
def swap(table: Table, rules: Rules, rider: int, origin: int, square: int) -> None:
    """Put the rider on its square. Whoever was there pays, and goes to where the rider began."""
    table[DISPLACED] = NOBODY
    for other in range(rules[PLAYERS]):
        if table[POSITION + other] == square and other != rider:
            table[POSITION + other] = origin
            table[WAITS + other] = 0
            table[ANTES + other] += 1
            table[DISPLACED] = other
    table[POSITION + rider] = square


@kernel
def trapped(table: Table, rules: Rules, rider: int) -> bool:
    """No throw begins on a trap, so no swap leads to one, and whoever is on one is trapped."""
    return rules[ROLE + table[POSITION + rider]] == TRAP


@kernel
def all_trapped(table: Table, rules: Rules) -> bool:
    free = 0
    for rider in range(rules[PLAYERS]):
        free += not trapped(table, rules, rider)
    return free == 0


@kernel
def skip(table: Table, rules: Rules, rider: int, its_turn: bool) -> bool:
    """Whether the turn has come to this rider and goes past it. That uses up a missed turn."""
    misses = its_turn & (table[WAITS + rider] > 0)
    table[WAITS + rider] -= misses
    return misses | (its_turn & trapped(table, rules, rider))


@kernel
def pass_turn(table: Table, rules: Rules) -> None:
    rider = seat_after(rules, table[TO_ACT], 1)
    passes = True
    while passes:  # Two riders a round, since one is often skipped and two are seldom.
        for _ in range(2):
            passes = skip(table, rules, rider, passes)
            rider = seat_after(rules, rider, passes)
    table[TO_ACT] = rider


@kernel
def pot(table: Table, rules: Rules) -> int:
    money = 0
    for rider in range(rules[PLAYERS]):
        money += rules[STAKE] + rules[ANTE] * table[ANTES + rider]
    return money


@kernel
def payoff(table: Table, rules: Rules, rider: int) -> float:
    if not rules[PAYS_MONEY] or table[STATUS] != FINISHED:
        return win_reward(table, rules, rider)
    paid = rules[STAKE] + rules[ANTE] * table[ANTES + rider]
    return share(table, rules, rider) * pot(table, rules) - paid


@kernel
def observe_race(table: Table, rules: Rules, observer: int, out: Floats) -> None:
    """Write over zeros what is public, with the seats counted from the observer's."""
    one_square = 1 / rules[FINISH]
    for place in range(rules[PLAYERS]):
        rider = seat_after(rules, observer, place)
        out[rules[AT_POSITIONS] + place * (rules[FINISH] + 1) + table[POSITION + rider]] = 1
        out[rules[AT_PROGRESS] + place] = table[POSITION + rider] * one_square
        out[rules[AT_WAITS] + place * (rules[LONGEST_WAIT] + 1) + table[WAITS + rider]] = 1
        if rules[PAYS_MONEY]:
            out[rules[AT_ANTES] + place] = table[ANTES + rider] * ONE_ANTE
    if table[STATUS] == RUNNING:
        out[rules[AT_TO_ACT] + seen_from(rules, observer, table[TO_ACT])] = 1


@kernel
def reveal_race(table: Table, rules: Rules, observer: int, out: Floats) -> None:
    for place in range(rules[PLAYERS]):
        rider = seat_after(rules, observer, place)
        out[rules[AT_ALL_ANTES] + place] = table[ANTES + rider] * ONE_ANTE
    out[rules[AT_THROWS]] = table[THROWS] / rules[MAX_TURNS]


@kernel
def recall_race(seen: Floats, rules: Rules, table: Table) -> None:
    """Undo `observe_race` over zeros, with the observer in seat 0."""
    squares, waits = rules[FINISH] + 1, rules[LONGEST_WAIT] + 1
    for rider in range(rules[PLAYERS]):
        square = marked(seen, rules[AT_POSITIONS] + rider * squares, squares)
        table[POSITION + rider] = max(square, 0)
        table[WAITS + rider] = max(marked(seen, rules[AT_WAITS] + rider * waits, waits), 0)
        if rules[PAYS_MONEY]:
            table[ANTES + rider] = int(seen[rules[AT_ANTES] + rider] / ONE_ANTE)
    table[TO_ACT] = max(marked(seen, rules[AT_TO_ACT], rules[PLAYERS]), 0)
