"""The rules of Ciao, Ciao, for one state or a block of them. A rule acts only `when` it applies."""

from .._history import pack_turn, unpack_turn
from .._kernel import Lanes, add_entry, count, entry, kernel, mark, put, put_entry, some, where
from .._state import (
    DICE_DUE,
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
    win_reward,
)

IN_LANES = True
SEATS = 4
CROSS = 0
FACES = (1, 2, 3, 4, CROSS, CROSS)  # The usual die. `Game.faces` is the one that is played with.
CLAIMS = 4
ACCEPT, CHALLENGE, ACTIONS = range(CLAIMS, CLAIMS + 3)  # Action n below these announces n + 1.
NO_CLAIM = 0

# The state. PAWNS counts those racing or in reserve; PODIUM has the owner of each space taken.
ANNOUNCER, CLAIM, DIE, SPACES_TAKEN = range(STATE_HEADER, STATE_HEADER + 4)
POSITION, PAWNS, ON_PODIUM, POINTS, PODIUM = (SPACES_TAKEN + 1 + SEATS * n for n in range(5))

# The rules.
PLANKS, PAWNS_EACH, PODIUM_SPACES, PAWNS_TO_WIN, CROSSES = range(RULES_HEADER, RULES_HEADER + 5)
RULES_SIZE = CROSSES + 1

# The slices of an observation, then the one secret.
AT_POSITIONS, AT_PAWNS, AT_PODIUM, AT_SPACES_TAKEN, AT_ON_PODIUM = range(SLICES, SLICES + 5)
AT_POINTS, AT_ANNOUNCER, AT_TO_ACT, AT_CLAIM, AT_DIE, AT_SECRET = range(SLICES + 5, SLICES + 11)
POINT = 1 / 16  # A point, in an observation.


@kernel
def start(state: GameState, rules: Rules) -> None:
    for seat in range(rules[PLAYERS]):
        state[PAWNS + seat] = rules[PAWNS_EACH]
    begin_turn(state, 0, True)


@kernel
def begin_turn(state: GameState, announcer: Lanes, when: Lanes) -> None:
    put(state, ANNOUNCER, announcer, when)
    put(state, TO_ACT, announcer, when)
    put(state, DICE_DUE, 1, when)


@kernel
def apply_die(state: GameState, rules: Rules, face: Lanes, when: Lanes = True) -> None:
    put(state, DIE, face, when)
    put(state, DICE_DUE, 0, when)


@kernel
def legal(state: GameState, rules: Rules) -> Lanes:
    return where(state[CLAIM] == NO_CLAIM, (1 << CLAIMS) - 1, 1 << ACCEPT | 1 << CHALLENGE)


@kernel
def apply(state: GameState, rules: Rules, action: Lanes, when: Lanes = True) -> None:
    """A challenge costs whoever was wrong a pawn. Whoever was right, or believed, advances."""
    announcer, asked = state[ANNOUNCER], state[TO_ACT]
    put(state, CLAIM, action + 1, when & (action < CLAIMS))
    challenged = when & (action == CHALLENGE)
    settled = challenged | ask_next(state, rules, when & (action != CHALLENGE))
    if some(settled):
        caught = challenged & (state[DIE] != state[CLAIM])
        lose_pawn(state, rules, where(caught, announcer, asked), challenged)
        advance(state, rules, where(caught, asked, announcer), state[CLAIM], settled)
        end_turn(state, rules, settled)


@kernel
def ask_next(state: GameState, rules: Rules, when: Lanes) -> Lanes:
    """Turn to the next seat that may challenge. Returns whether nobody was left to ask."""
    seats, seat, looking = rules[PLAYERS], state[TO_ACT], when
    nobody = when
    for _ in range(seats - 1):
        seat = seat_after(rules, seat, 1)
        looking = looking & nobody & (seat != state[ANNOUNCER])
        owns = entry(state, PAWNS, seats, seat) + entry(state, ON_PODIUM, seats, seat)
        put(state, TO_ACT, seat, looking & (owns > 0))
        nobody = nobody ^ (looking & (owns > 0))
    return nobody


@kernel
def lose_pawn(state: GameState, rules: Rules, seat: Lanes, when: Lanes) -> None:
    """The racing pawn is thrown off. Without one, the podium pawn worth least is."""
    seats = rules[PLAYERS]
    pawns = entry(state, PAWNS, seats, seat)
    retire_pawn(state, rules, seat, when & (pawns > 0))
    owes = when & (pawns == 0)
    if some(owes):
        add_entry(state, ON_PODIUM, seats, seat, -1, owes)
        for space in range(rules[PODIUM_SPACES]):
            lost = owes & (state[PODIUM + space] == seat)
            put(state, PODIUM + space, NOBODY, lost)
            add_entry(state, POINTS, seats, seat, -(space + 1), lost)
            owes = owes ^ lost


@kernel
def retire_pawn(state: GameState, rules: Rules, seat: Lanes, when: Lanes) -> None:
    """The racing pawn leaves the bridge, and the next, if there is one, is on the starting line."""
    add_entry(state, PAWNS, rules[PLAYERS], seat, -1, when)
    put_entry(state, POSITION, rules[PLAYERS], seat, 0, when)


@kernel
def advance(state: GameState, rules: Rules, seat: Lanes, planks: Lanes, when: Lanes) -> None:
    seats = rules[PLAYERS]
    add_entry(state, POSITION, seats, seat, planks, when & (entry(state, PAWNS, seats, seat) > 0))
    home = arrives(rules, entry(state, POSITION, seats, seat))
    if some(home):
        retire_pawn(state, rules, seat, home)
        take_space(state, rules, seat, home)
        wins = home & wins_with(rules, entry(state, ON_PODIUM, seats, seat))
        finish_on_points(state, rules, home & (state[SPACES_TAKEN] == rules[PODIUM_SPACES]))
        finish(state, 1 << seat, wins)  # That beats points, when both happen in one move.


@kernel
def arrives(rules: Rules, position: Lanes) -> Lanes:
    return position > rules[PLANKS]


@kernel
def wins_with(rules: Rules, on_podium: Lanes) -> Lanes:
    return on_podium == rules[PAWNS_TO_WIN]


@kernel
def take_space(state: GameState, rules: Rules, owner: Lanes, when: Lanes) -> None:
    """Fill the podium's next space. The k-th is worth k points."""
    put_entry(state, PODIUM, rules[PODIUM_SPACES], state[SPACES_TAKEN], owner, when)
    state[SPACES_TAKEN] += when
    owned = when & (owner != NOBODY)
    add_entry(state, ON_PODIUM, rules[PLAYERS], owner, 1, owned)
    add_entry(state, POINTS, rules[PLAYERS], owner, state[SPACES_TAKEN], owned)


@kernel
def end_turn(state: GameState, rules: Rules, when: Lanes) -> None:
    """The turn passes to the next seat that has a pawn to race. With none, the game is over."""
    put(state, CLAIM, NO_CLAIM, when)
    put(state, DIE, 0, when)
    announcer, passing = state[ANNOUNCER], when & (state[STATUS] == RUNNING)
    for relative in range(1, rules[PLAYERS] + 1):
        seat = seat_after(rules, announcer, relative)
        begins = passing & (entry(state, PAWNS, rules[PLAYERS], seat) > 0)
        begin_turn(state, seat, begins)
        passing = passing ^ begins
    finish_on_points(state, rules, passing)


@kernel
def finish_on_points(state: GameState, rules: Rules, when: Lanes) -> None:
    if some(when):
        most, winners = state[POINTS], 0
        for seat in range(1, rules[PLAYERS]):
            most = max(most, state[POINTS + seat])
        for seat in range(rules[PLAYERS]):
            winners = winners | where(state[POINTS + seat] == most, 1 << seat, 0)
        finish(state, winners, when)


payoff = win_reward


@kernel
def observe(state: GameState, rules: Rules, observer: Lanes, out: Floats) -> None:
    """Write over zeros what `observer` sees, with the seats counted from its own."""
    seats, spaces = rules[PLAYERS], rules[PODIUM_SPACES]
    for relative in range(seats):
        seat = seat_after(rules, observer, relative)
        for field, at, size in (
            (POSITION, rules[AT_POSITIONS], rules[PLANKS] + 1),
            (PAWNS, rules[AT_PAWNS], rules[PAWNS_EACH] + 1),
            (ON_PODIUM, rules[AT_ON_PODIUM], rules[PAWNS_TO_WIN] + 1),
        ):
            mark(out, at + relative * size, size, entry(state, field, seats, seat), True)
        count(out, rules[AT_POINTS] + relative, entry(state, POINTS, seats, seat), POINT)
    for space in range(spaces):
        owner, taken = state[PODIUM + space], space < state[SPACES_TAKEN]
        if not some(taken):
            break
        owned = taken & (owner != NOBODY)
        mark(out, rules[AT_PODIUM] + space * seats, seats, seen_from(rules, observer, owner), owned)
    mark(out, rules[AT_SPACES_TAKEN], spaces + 1, state[SPACES_TAKEN], True)
    running, announcer = state[STATUS] == RUNNING, state[ANNOUNCER]
    mark(out, rules[AT_ANNOUNCER], seats, seen_from(rules, observer, announcer), running)
    mark(out, rules[AT_TO_ACT], seats, seen_from(rules, observer, state[TO_ACT]), running)
    mark(out, rules[AT_CLAIM], CLAIMS, state[CLAIM] - 1, state[CLAIM] != NO_CLAIM)
    sees_die = running & (observer == announcer) & (state[DICE_DUE] == 0)
    mark(out, rules[AT_DIE], CLAIMS + 1, state[DIE], sees_die)


@kernel
def open_turn(state: GameState, rules: Rules, action: Lanes) -> Lanes:
    """The turn as it will be remembered, if this action ends it."""
    challenger = where(action == CHALLENGE, state[TO_ACT], NOBODY)
    claim = where(action < CLAIMS, action + 1, state[CLAIM])
    return pack_turn(state[ANNOUNCER], challenger, claim, state[DIE])


@kernel
def close_turn(state: GameState, rules: Rules, turn: Lanes) -> Lanes:
    return where(state[CLAIM] == NO_CLAIM, turn, 0)


@kernel
def observe_turn(turn: Lanes, rules: Rules, observer: Lanes, out: Floats, at: int) -> None:
    """Who announced, the claim, who challenged, and the die if it was shown or the observer's."""
    announcer, challenger, claim, die = unpack_turn(turn)
    seats, shown = rules[PLAYERS], challenger != NOBODY
    mark(out, at, seats, seen_from(rules, observer, announcer), turn != 0)
    mark(out, at + seats, CLAIMS, claim - 1, turn != 0)
    mark(out, at + seats + CLAIMS, seats, seen_from(rules, observer, challenger), shown)
    mark(out, at + 2 * seats + CLAIMS, CLAIMS + 1, die, shown | (announcer == observer))


@kernel
def reveal(state: GameState, rules: Rules, observer: int, out: Floats) -> None:
    if state[STATUS] == RUNNING:
        out[rules[AT_SECRET] + state[DIE]] = 1


@kernel
def recall(seen: Floats, rules: Rules, state: GameState) -> None:
    """Undo `observe` over zeros, with the observer in seat 0. An unseen die becomes a cross."""
    players, planks, pawns = rules[PLAYERS], rules[PLANKS] + 1, rules[PAWNS_EACH] + 1
    for seat in range(players):
        state[POSITION + seat] = max(marked(seen, rules[AT_POSITIONS] + seat * planks, planks), 0)
        state[PAWNS + seat] = max(marked(seen, rules[AT_PAWNS] + seat * pawns, pawns), 0)
    for space in range(marked(seen, rules[AT_SPACES_TAKEN], rules[PODIUM_SPACES])):
        owner = marked(seen, rules[AT_PODIUM] + space * players, players)
        # Only a made-up observation has a seat that has won already.
        has_won = owner != NOBODY and state[ON_PODIUM + owner] + 1 >= rules[PAWNS_TO_WIN]
        take_space(state, rules, NOBODY if has_won else owner, True)
    state[ANNOUNCER] = max(marked(seen, rules[AT_ANNOUNCER], players), 0)
    state[TO_ACT] = max(marked(seen, rules[AT_TO_ACT], players), 0)
    state[CLAIM] = marked(seen, rules[AT_CLAIM], CLAIMS) + 1
    state[DIE] = max(marked(seen, rules[AT_DIE], CLAIMS + 1), CROSS)
