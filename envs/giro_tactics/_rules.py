"""The house rule: a rider holds three dice, keeps one hidden and plays the other two."""

from .._kernel import Lanes, entry, kernel, mark, put, put_entry, where
from .._state import (
    DICE_DUE,
    PLAYERS,
    RUNNING,
    STATUS,
    TO_ACT,
    Floats,
    GameState,
    Rules,
    marked,
    seat_after,
)
from ..giro import _race
from ..giro._race import AT_ALL_HANDS, AT_HAND, RACE_SIZE, SEATS, SIDES

IN_LANES = True
FACES, ACTIONS = _race.FACES, _race.ACTIONS
HAND = 3

# The state, after the race's own fields. A die that is not there is 0.
POCKET = RACE_SIZE
FIRST_ROLLED, SECOND_ROLLED, STATE_SIZE = range(POCKET + SEATS, POCKET + SEATS + 3)


@kernel
def start(state: GameState, rules: Rules) -> None:
    state[DICE_DUE] = rules[PLAYERS] + 2


@kernel
def apply_die(state: GameState, rules: Rules, face: Lanes, when: Lanes = True) -> None:
    """Fill the pockets in seat order before the start, and then the two dice of the turn."""
    state[DICE_DUE] -= when
    seats, left = rules[PLAYERS], state[DICE_DUE]
    put_entry(state, POCKET, seats, seats + 1 - left, face, when & (left >= 2))
    put(state, FIRST_ROLLED, face, when & (left == 1))
    put(state, SECOND_ROLLED, face, when & (left == 0))


@kernel
def legal(state: GameState, rules: Rules) -> Lanes:
    pocket = entry(state, POCKET, rules[PLAYERS], state[TO_ACT])
    return 1 << pocket | 1 << state[FIRST_ROLLED] | 1 << state[SECOND_ROLLED]


@kernel
def apply(state: GameState, rules: Rules, action: Lanes, when: Lanes = True) -> None:
    rider = state[TO_ACT]
    low, middle, high = hand(state, rules, rider)
    keep = where(when, action, low)  # The other states of a block look up a throw too.
    put_entry(state, POCKET, rules[PLAYERS], rider, keep, when)
    put(state, FIRST_ROLLED, 0, when)
    put(state, SECOND_ROLLED, 0, when)
    first = where(keep == low, middle, low)
    _race.settle_throw(state, rules, first, low + middle + high - keep - first, when)
    put(state, DICE_DUE, 2, when & (state[STATUS] == RUNNING))


@kernel
def hand(state: GameState, rules: Rules, rider: Lanes) -> tuple[Lanes, Lanes, Lanes]:
    """A rider's dice from low to high. Out of turn, the first two are 0."""
    pocket, on_turn = entry(state, POCKET, rules[PLAYERS], rider), rider == state[TO_ACT]
    first, second = where(on_turn, state[FIRST_ROLLED], 0), where(on_turn, state[SECOND_ROLLED], 0)
    low, high = min(pocket, min(first, second)), max(pocket, max(first, second))
    return low, pocket + first + second - low - high, high


payoff = _race.payoff
open_turn, close_turn, observe_turn = _race.open_turn, _race.close_turn, _race.observe_turn


@kernel
def write_hand(state: GameState, rules: Rules, rider: Lanes, out: Floats, at: int) -> None:
    low, middle, high = hand(state, rules, rider)
    mark(out, at, SIDES, low - 1, low > 0)
    mark(out, at + SIDES, SIDES, middle - 1, middle > 0)
    mark(out, at + 2 * SIDES, SIDES, high - 1, high > 0)


@kernel
def observe(state: GameState, rules: Rules, observer: Lanes, out: Floats) -> None:
    _race.observe_race(state, rules, observer, out)
    write_hand(state, rules, observer, out, rules[AT_HAND])


@kernel
def reveal(state: GameState, rules: Rules, observer: int, out: Floats) -> None:
    _race.reveal_race(state, rules, observer, out)
    for relative in range(rules[PLAYERS]):
        at = rules[AT_ALL_HANDS] + relative * HAND * SIDES
        write_hand(state, rules, seat_after(rules, observer, relative), out, at)


@kernel
def recall(seen: Floats, rules: Rules, state: GameState) -> None:
    """Undo `observe`. Which of the three dice came from the pocket makes no difference."""
    _race.recall_race(seen, rules, state)
    state[FIRST_ROLLED] = marked(seen, rules[AT_HAND], SIDES) + 1
    state[SECOND_ROLLED] = marked(seen, rules[AT_HAND] + SIDES, SIDES) + 1
    state[POCKET] = marked(seen, rules[AT_HAND] + 2 * SIDES, SIDES) + 1
