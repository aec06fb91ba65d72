from .._kernel import kernel
from .._state import DICE_DUE, SLICES, STATE_HEADER, TO_ACT, finish, win_reward

FACES, ACTIONS = (0, 1), 2
COIN, CALL, STATE_SIZE = range(STATE_HEADER, STATE_HEADER + 3)
AT_COIN, AT_CALL, AT_SECRET = range(SLICES, SLICES + 3)


@kernel
def start(state, rules):
    state[DICE_DUE] = 1


@kernel
def apply_die(state, rules, face):
    state[COIN], state[DICE_DUE] = face, 0


@kernel
def legal(state, rules):
    return 0b11


@kernel
def apply(state, rules, action):
    if state[TO_ACT] == 0:
        state[CALL], state[TO_ACT] = action, 1
    else:
        finish(state, 0b01 if state[CALL] == state[COIN] and action != state[CALL] else 0b10)


@kernel
def observe(state, rules, observer, out):
    if observer == 0:
        out[rules[AT_COIN] + state[COIN]] = 1
    elif state[TO_ACT] == 1:
        out[rules[AT_CALL] + state[CALL]] = 1


@kernel
def reveal(state, rules, observer, out):
    out[rules[AT_SECRET] + state[COIN]] = 1


payoff = win_reward
