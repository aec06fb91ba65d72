"""The rules of Ciao, Ciao."""

from .._kernel import kernel
from .._table import (
    DICE_DUE,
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
    win_reward,
)

SEATS = 4
CROSS = 0
FACES = (1, 2, 3, 4, CROSS, CROSS)
CLAIMS = 4
ACCEPT, CHALLENGE, ACTIONS = range(CLAIMS, CLAIMS + 3)  # Action n below these announces n + 1.
NO_CLAIM = 0

# The table. PAWNS counts those racing or in reserve; PODIUM has the owner of each space taken.
ANNOUNCER, CLAIM, DIE, SPACES_TAKEN = range(TABLE_HEADER, TABLE_HEADER + 4)
POSITION, PAWNS, ON_PODIUM, POINTS, PODIUM = (SPACES_TAKEN + 1 + SEATS * n for n in range(5))

# The rules.
PLANKS, PAWNS_EACH, PODIUM_SPACES, PAWNS_TO_WIN, RULES_SIZE = range(RULES_HEADER, RULES_HEADER + 5)

# The slices of an observation, then the one secret.
AT_POSITIONS, AT_PAWNS, AT_PODIUM, AT_SPACES_TAKEN, AT_ON_PODIUM = range(SLICES, SLICES + 5)
AT_POINTS, AT_ANNOUNCER, AT_TO_ACT, AT_CLAIM, AT_DIE, AT_SECRET = range(SLICES + 5, SLICES + 11)
POINT = 1 / 16  # A point, in an observation.


@kernel
def start(table: Table, rules: Rules) -> None:
    for seat in range(rules[PLAYERS]):
        table[PAWNS + seat] = rules[PAWNS_EACH]
    begin_turn(table, 0)


@kernel
def begin_turn(table: Table, announcer: int) -> None:
    table[ANNOUNCER] = table[TO_ACT] = announcer
    table[DICE_DUE] = 1


@kernel
def apply_die(table: Table, rules: Rules, face: int) -> None:
    table[DIE] = face
    table[DICE_DUE] = 0


@kernel
def legal(table: Table, rules: Rules) -> int:
    if table[CLAIM] == NO_CLAIM:
        return (1 << CLAIMS) - 1
    return 1 << ACCEPT | 1 << CHALLENGE


@kernel
def apply(table: Table, rules: Rules, action: int) -> None:
    if action == CHALLENGE:
        settle_challenge(table, rules, table[TO_ACT])
    else:
        if action != ACCEPT:
            table[CLAIM] = action + 1
        if ask_next(table, rules):
            return
        advance(table, rules, table[ANNOUNCER], table[CLAIM])
    end_turn(table, rules)


@kernel
def ask_next(table: Table, rules: Rules) -> bool:
    """Turn to the next seat that may challenge, if there is one before the announcer."""
    seat = seat_after(rules, table[TO_ACT], 1)
    while seat != table[ANNOUNCER]:
        if table[PAWNS + seat] > 0 or table[ON_PODIUM + seat] > 0:
            table[TO_ACT] = seat
            return True
        seat = seat_after(rules, seat, 1)
    return False


@kernel
def settle_challenge(table: Table, rules: Rules, challenger: int) -> None:
    """Whoever was wrong loses a pawn, and the other advances by the claim."""
    truthful = table[DIE] == table[CLAIM]
    lose_pawn(table, challenger if truthful else table[ANNOUNCER])
    advance(table, rules, table[ANNOUNCER] if truthful else challenger, table[CLAIM])


@kernel
def lose_pawn(table: Table, seat: int) -> None:
    """The racing pawn is thrown off. Without one, the podium pawn worth least is."""
    if table[PAWNS + seat] > 0:
        table[PAWNS + seat] -= 1
        table[POSITION + seat] = 0
        return
    for space in range(table[SPACES_TAKEN]):
        if table[PODIUM + space] == seat:
            table[PODIUM + space] = NOBODY
            table[ON_PODIUM + seat] -= 1
            table[POINTS + seat] -= space + 1
            return


@kernel
def advance(table: Table, rules: Rules, seat: int, planks: int) -> None:
    if table[PAWNS + seat] == 0:
        return
    table[POSITION + seat] += planks
    if table[POSITION + seat] > rules[PLANKS]:
        table[POSITION + seat] = 0
        table[PAWNS + seat] -= 1
        take_space(table, seat)
        if table[ON_PODIUM + seat] == rules[PAWNS_TO_WIN]:
            finish(table, 1 << seat)
        elif table[SPACES_TAKEN] == rules[PODIUM_SPACES]:
            finish_on_points(table, rules)


@kernel
def take_space(table: Table, owner: int) -> None:
    """Fill the podium's next space. The k-th is worth k points."""
    table[PODIUM + table[SPACES_TAKEN]] = owner
    table[SPACES_TAKEN] += 1
    if owner != NOBODY:
        table[ON_PODIUM + owner] += 1
        table[POINTS + owner] += table[SPACES_TAKEN]


@kernel
def end_turn(table: Table, rules: Rules) -> None:
    table[CLAIM] = table[DIE] = 0
    if table[STATUS] != RUNNING:
        return
    for places in range(1, rules[PLAYERS] + 1):
        seat = seat_after(rules, table[ANNOUNCER], places)
        if table[PAWNS + seat] > 0:
            begin_turn(table, seat)
            return
    finish_on_points(table, rules)


@kernel
def finish_on_points(table: Table, rules: Rules) -> None:
    most = winners = 0
    for seat in range(rules[PLAYERS]):
        if table[POINTS + seat] > most:
            most, winners = table[POINTS + seat], 0
        if table[POINTS + seat] == most:
            winners |= 1 << seat
    finish(table, winners)


payoff = win_reward


@kernel
def observe(table: Table, rules: Rules, observer: int, out: Floats) -> None:
    """Write over zeros what `observer` sees, with the seats counted from its own."""
    players = rules[PLAYERS]
    for place in range(players):
        seat = seat_after(rules, observer, place)
        out[rules[AT_POSITIONS] + place * (rules[PLANKS] + 1) + table[POSITION + seat]] = 1
        out[rules[AT_PAWNS] + place * (rules[PAWNS_EACH] + 1) + table[PAWNS + seat]] = 1
        out[rules[AT_ON_PODIUM] + place * (rules[PAWNS_TO_WIN] + 1) + table[ON_PODIUM + seat]] = 1
        out[rules[AT_POINTS] + place] = table[POINTS + seat] * POINT
    for space in range(table[SPACES_TAKEN]):
        if table[PODIUM + space] != NOBODY:
            owner = seen_from(rules, observer, table[PODIUM + space])
            out[rules[AT_PODIUM] + space * players + owner] = 1
    out[rules[AT_SPACES_TAKEN] + table[SPACES_TAKEN]] = 1
    if table[STATUS] == RUNNING:
        out[rules[AT_ANNOUNCER] + seen_from(rules, observer, table[ANNOUNCER])] = 1
        out[rules[AT_TO_ACT] + seen_from(rules, observer, table[TO_ACT])] = 1
        # Stored without a branch, which random play would mispredict half of the time.
        out[rules[AT_CLAIM] + max(table[CLAIM] - 1, 0)] = table[CLAIM] != NO_CLAIM
        out[rules[AT_DIE] + table[DIE]] = (observer == table[ANNOUNCER]) & (table[DICE_DUE] == 0)


@kernel
def reveal(table: Table, rules: Rules, observer: int, out: Floats) -> None:
    if table[STATUS] == RUNNING:
        out[rules[AT_SECRET] + table[DIE]] = 1


@kernel
def recall(seen: Floats, rules: Rules, table: Table) -> None:
    """Undo `observe` over zeros, with the observer in seat 0. An unseen die becomes a cross."""
    players, planks, pawns = rules[PLAYERS], rules[PLANKS] + 1, rules[PAWNS_EACH] + 1
    for seat in range(players):
        table[POSITION + seat] = max(marked(seen, rules[AT_POSITIONS] + seat * planks, planks), 0)
        table[PAWNS + seat] = max(marked(seen, rules[AT_PAWNS] + seat * pawns, pawns), 0)
    for space in range(marked(seen, rules[AT_SPACES_TAKEN], rules[PODIUM_SPACES])):
        owner = marked(seen, rules[AT_PODIUM] + space * players, players)
        # Only a made-up observation has a seat that has won already.
        has_won = owner != NOBODY and table[ON_PODIUM + owner] + 1 >= rules[PAWNS_TO_WIN]
        take_space(table, NOBODY if has_won else owner)
    table[ANNOUNCER] = max(marked(seen, rules[AT_ANNOUNCER], players), 0)
    table[TO_ACT] = max(marked(seen, rules[AT_TO_ACT], players), 0)
    table[CLAIM] = marked(seen, rules[AT_CLAIM], CLAIMS) + 1
    table[DIE] = max(marked(seen, rules[AT_DIE], CLAIMS + 1), CROSS)
