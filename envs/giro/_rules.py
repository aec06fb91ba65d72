"""The rules of Giro d'Italia as printed: the rider throws, and the dice decide."""

from .._kernel import Lanes, kernel, put, some, where
from .._state import DICE_DUE, GameState, Rules
from . import _race
from ._race import RACE_SIZE, THROW, settle_throw

IN_LANES = True
FACES, ACTIONS = _race.FACES, _race.ACTIONS
FIRST_DIE, STATE_SIZE = range(RACE_SIZE, RACE_SIZE + 2)


@kernel
def start(state: GameState, rules: Rules) -> None:
    """Everyone is on square 0 and seat 0 is to throw, which a state of zeros says already."""


@kernel
def legal(state: GameState, rules: Rules) -> int:
    return 1 << THROW


@kernel
def apply(state: GameState, rules: Rules, action: Lanes, when: Lanes = True) -> None:
    put(state, DICE_DUE, 2, when)


@kernel
def apply_die(state: GameState, rules: Rules, face: Lanes, when: Lanes = True) -> None:
    state[DICE_DUE] -= when
    put(state, FIRST_DIE, face, when & (state[DICE_DUE] == 1))
    both = when & (state[DICE_DUE] == 0)
    if some(both):
        settle_throw(state, rules, state[FIRST_DIE], face, both)


@kernel
def close_turn(state: GameState, rules: Rules, turn: Lanes) -> Lanes:
    """A throw is not over while its dice are in the air."""
    return where(state[DICE_DUE] == 0, _race.close_turn(state, rules, turn), 0)


open_turn = _race.open_turn
observe_turn = _race.observe_turn
payoff = _race.payoff
observe = _race.observe_race
reveal = _race.reveal_race
recall = _race.recall_race
