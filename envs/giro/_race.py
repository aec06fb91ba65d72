"""The race that both Giro games run: what two dice do, and what everyone sees of it.

The rules serve one state or a block of them. A rule acts only `when` it applies.
"""

from .._history import pack_turn, unpack_turn
from .._kernel import Lanes, add_entry, count, entry, kernel, mark, put, put_entry, where
from .._state import (
    CALLED_OFF,
    FINISHED,
    NOBODY,
    PLAYERS,
    RULES_HEADER,
    RUNNING,
    SLICES,
    STATE_HEADER,
    STATUS,
    TO_ACT,
    Floats,
    GameState,
    Rules,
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

# The state. ANTES counts antes, not money. The fields from LOW to DISPLACED tell of the last
# throw, for the history.
POSITION, WAITS, ANTES, THROWS = (STATE_HEADER + SEATS * n for n in range(4))
LOW, HIGH, LANDED, DISPLACED, RACE_SIZE = range(THROWS + 1, THROWS + 6)

# The rules. Lanes read an array one entry at a time, so each entry holds as much as it can.
# TRAPS has a bit for each square. ROLE has an entry for each: its role, and above that the square
# that it sends to or the turns that it costs. OPENING has one for each pair of dice, and RIDES for
# each square and move: where a throw from the start and from elsewhere lands.
FINISH, STAKE, ANTE, MAX_TURNS, PAYS_MONEY, LONGEST_WAIT = range(RULES_HEADER, RULES_HEADER + 6)
TRAPS = LONGEST_WAIT + 1
OPENING = TRAPS + MAX_FINISH // 32 + 1
ROLE = OPENING + (SIDES + 1) ** 2
RIDES = ROLE + MAX_FINISH + 1
MOVES = 2 * SIDES + 1
PLAIN, ACE, GO_TO, MISS, TRAP = range(5)  # The last three are black.
ROLE_BITS = 3
SEAT_BITS, NEVER = 3, 1 << 30

# The slices of an observation, then the secrets.
AT_POSITIONS, AT_PROGRESS, AT_WAITS, AT_TO_ACT, AT_ANTES, AT_HAND = range(SLICES, SLICES + 6)
AT_ALL_ANTES, AT_THROWS, AT_ALL_HANDS = range(SLICES + 6, SLICES + 9)
ONE_ANTE = 1 / 8  # An ante, in an observation.


@kernel
def opening(low: Lanes, high: Lanes) -> Lanes:
    """Where the rules hold the square that these dice open to."""
    return OPENING + low * (SIDES + 1) + high


@kernel
def settle_throw(
    state: GameState, rules: Rules, first: Lanes, second: Lanes, when: Lanes = True
) -> None:
    """Play two dice for the rider to act, and end the race or pass the turn."""
    rider, low, high = state[TO_ACT], min(first, second), max(first, second)
    origin = entry(state, POSITION, rules[PLAYERS], rider)
    landed = rules[where(origin == 0, opening(low, high), RIDES + origin * MOVES + low + high)]
    put(state, LOW, low, when)
    put(state, HIGH, high, when)
    put(state, LANDED, landed, when)
    square = suffer(state, rules, rider, landed, when)
    swap(state, rules, rider, origin, square, when)
    state[THROWS] += when
    free, everyone = free_riders(state, rules), (1 << rules[PLAYERS]) - 1
    put(state, STATUS, CALLED_OFF, when & (state[THROWS] == rules[MAX_TURNS]))
    finish(state, everyone, when & (free == 0))
    finish(state, 1 << rider, when & (square == rules[FINISH]))
    pass_turn(state, rules, free, when & (state[STATUS] == RUNNING))


@kernel
def stride(rules: Rules, square: int, move: int) -> tuple[int, int]:
    """One move: the square reached, and the move as it would go on. A bounce turns it round."""
    square = max(square + move, 1)
    if square > rules[FINISH]:
        return 2 * rules[FINISH] - square, -move
    return square, move


@kernel
def ride(rules: Rules, square: int, move: int) -> tuple[int, bool, int]:
    """Move, and move again from every ace.

    Returns the square reached, whether there was a bounce, and the number of aces.
    """
    aces = 0
    while True:
        square, move = stride(rules, square, move)
        if rules[ROLE + square] != ACE:
            return square, move < 0, aces
        aces += 1


@kernel
def write_rides(rules: Rules) -> None:
    for square in range(rules[FINISH] + 1):
        for move in range(2, MOVES):
            rules[RIDES + square * MOVES + move] = ride(rules, square, move)[0]
    for low in range(1, SIDES + 1):
        for high in range(low, SIDES + 1):
            rules[opening(low, high)] = rules[opening(low, high)] or rules[RIDES + low + high]


@kernel
def suffer(state: GameState, rules: Rules, rider: Lanes, square: Lanes, when: Lanes) -> Lanes:
    """If the square is black, pay and take its effect. Return where that leaves the rider."""
    effect = rules[ROLE + square]
    role, detail = effect & (1 << ROLE_BITS) - 1, effect >> ROLE_BITS
    add_entry(state, ANTES, rules[PLAYERS], rider, role >= GO_TO, when)
    put_entry(state, WAITS, rules[PLAYERS], rider, where(role == MISS, detail, 0), when)
    return where(role == GO_TO, detail, square)


@kernel
def swap(
    state: GameState, rules: Rules, rider: Lanes, origin: Lanes, square: Lanes, when: Lanes
) -> None:
    """Put the rider on its square. Whoever was there pays, and goes to where the rider began."""
    put(state, DISPLACED, NOBODY, when)
    for other in range(rules[PLAYERS]):
        displaced = when & (state[POSITION + other] == square) & (other != rider)
        put(state, POSITION + other, origin, displaced)
        put(state, WAITS + other, 0, displaced)
        put(state, ANTES + other, state[ANTES + other] + 1, displaced)
        put(state, DISPLACED, other, displaced)
    put_entry(state, POSITION, rules[PLAYERS], rider, square, when)


@kernel
def free_riders(state: GameState, rules: Rules) -> Lanes:
    """One bit for each rider who is not trapped.

    No throw begins on a trap, so no swap leads to one, and whoever is on one is trapped.
    """
    free = 0
    for rider in range(rules[PLAYERS]):
        square, traps = state[POSITION + rider], rules[TRAPS]
        for word in range(1, rules[FINISH] // 32 + 1):
            traps = where(square >> 5 == word, rules[TRAPS + word], traps)
        free = free | ((traps >> (square & 31) & 1) ^ 1) << rider
    return free


@kernel
def pass_turn(state: GameState, rules: Rules, free: Lanes, when: Lanes) -> None:
    """The turn goes past trapped riders, and past those who miss it, which uses that up.

    So it stops at the free rider with the fewest turns to miss, and of those at the first in order.
    """
    first, soonest = seat_after(rules, state[TO_ACT], 1), NEVER
    for rider in range(rules[PLAYERS]):
        due = state[WAITS + rider] << SEAT_BITS | seen_from(rules, first, rider)
        soonest = min(soonest, where(free >> rider & 1 == 1, due, NEVER))
    rounds, relative = soonest >> SEAT_BITS, soonest & (1 << SEAT_BITS) - 1
    for rider in range(rules[PLAYERS]):
        missed = rounds + (seen_from(rules, first, rider) < relative)
        put(state, WAITS + rider, max(state[WAITS + rider] - missed, 0), when)
    put(state, TO_ACT, seat_after(rules, first, relative), when)


@kernel
def pot(state: GameState, rules: Rules) -> float:
    """A float, because it can outgrow JAX's 32-bit integers."""
    money = 0.0
    for rider in range(rules[PLAYERS]):
        money += paid_in(state, rules, rider)
    return money


@kernel
def paid_in(state: GameState, rules: Rules, rider: int) -> float:
    return rules[STAKE] + float(rules[ANTE]) * state[ANTES + rider]


@kernel
def payoff(state: GameState, rules: Rules, rider: int) -> float:
    if not rules[PAYS_MONEY]:
        return win_reward(state, rules, rider)
    lost = (state[STATUS] == FINISHED) * paid_in(state, rules, rider)
    return share(state, rules, rider) * pot(state, rules) - lost


@kernel
def observe_race(state: GameState, rules: Rules, observer: Lanes, out: Floats) -> None:
    """Write over zeros what is public, with the seats counted from the observer's."""
    seats, squares, waits = rules[PLAYERS], rules[FINISH] + 1, rules[LONGEST_WAIT] + 1
    for relative in range(seats):
        rider = seat_after(rules, observer, relative)
        square = entry(state, POSITION, seats, rider)
        mark(out, rules[AT_POSITIONS] + relative * squares, squares, square, True)
        count(out, rules[AT_PROGRESS] + relative, square, 1 / rules[FINISH])
        to_miss = entry(state, WAITS, seats, rider)
        mark(out, rules[AT_WAITS] + relative * waits, waits, to_miss, True)
        if rules[PAYS_MONEY]:
            count(out, rules[AT_ANTES] + relative, entry(state, ANTES, seats, rider), ONE_ANTE)
    to_act = seen_from(rules, observer, state[TO_ACT])
    mark(out, rules[AT_TO_ACT], seats, to_act, state[STATUS] == RUNNING)


@kernel
def open_turn(state: GameState, rules: Rules, action: Lanes) -> Lanes:
    return pack_turn(state[TO_ACT], NOBODY, 0, 0)


@kernel
def close_turn(state: GameState, rules: Rules, turn: Lanes) -> Lanes:
    return pack_turn(unpack_turn(turn)[0], NOBODY, state[LOW], state[HIGH])


@kernel
def observe_turn(turn: Lanes, rules: Rules, observer: Lanes, out: Floats, at: int) -> None:
    """Who threw, and the two dice played, the lower first."""
    rider, _, low, high = unpack_turn(turn)
    mark(out, at, rules[PLAYERS], seen_from(rules, observer, rider), turn != 0)
    mark(out, at + rules[PLAYERS], SIDES, low - 1, turn != 0)
    mark(out, at + rules[PLAYERS] + SIDES, SIDES, high - 1, turn != 0)


@kernel
def reveal_race(state: GameState, rules: Rules, observer: int, out: Floats) -> None:
    for relative in range(rules[PLAYERS]):
        rider = seat_after(rules, observer, relative)
        out[rules[AT_ALL_ANTES] + relative] = state[ANTES + rider] * ONE_ANTE
    out[rules[AT_THROWS]] = state[THROWS] / rules[MAX_TURNS]


@kernel
def recall_race(seen: Floats, rules: Rules, state: GameState) -> None:
    """Undo `observe_race` over zeros, with the observer in seat 0."""
    squares, waits = rules[FINISH] + 1, rules[LONGEST_WAIT] + 1
    for rider in range(rules[PLAYERS]):
        square = marked(seen, rules[AT_POSITIONS] + rider * squares, squares)
        state[POSITION + rider] = max(square, 0)
        state[WAITS + rider] = max(marked(seen, rules[AT_WAITS] + rider * waits, waits), 0)
        if rules[PAYS_MONEY]:
            state[ANTES + rider] = int(seen[rules[AT_ANTES] + rider] / ONE_ANTE)
    state[TO_ACT] = max(marked(seen, rules[AT_TO_ACT], rules[PLAYERS]), 0)
