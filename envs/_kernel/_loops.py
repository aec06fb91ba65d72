"""The compiled loops over a game's kernels, written once and specialised for each game.

Nothing here checks bounds: callers check all outside input first.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._history import carry_turn
from .._state import (
    DICE_DUE,
    DIE_SIDES,
    FIELDS,
    HISTORY,
    OBSERVATION_SIZE,
    PLAYERS,
    RUNNING,
    SERIES,
    STATUS,
    TO_ACT,
    TURN_SIZE,
    Floats,
    GameState,
    Rules,
)
from ._compile import clear
from ._fields import put
from ._lanes import Lanes, load_lanes, narrow, some, store_lanes, where

# These are bound by `specialise`. A branch on one of the two flags is dropped before compiling.
game: Any = None
IN_BLOCKS = False  # Whether a `state` is a block of them.
REMEMBERS = False  # Whether it can have history.

# In a batch, a state has more fields after the game's own: the games of its series that are over,
# and then the turns that it remembers, newest first.
GAMES_PLAYED, TURNS = range(2)

Streams = NDArray[np.uint64]
Flags = NDArray[np.bool_]
Masks = NDArray[np.int8]
Ints = NDArray[np.int64]


def read(array: NDArray[Any], at: int) -> Lanes:
    """The entry of the environment numbered `at`, or those of the block that it begins."""
    if IN_BLOCKS:
        return load_lanes(array, at)
    return array[at]


def write(array: NDArray[Any], at: int, value: Lanes) -> None:
    if IN_BLOCKS:
        store_lanes(array, at, value)
    else:
        array[at] = value


def draw_die(rules: Rules, streams: Streams, at: int, when: Lanes) -> Lanes:
    """The next face from an environment's SplitMix64 stream, which moves on only `when`."""
    stream = read(streams, at)
    bits = stream + np.uint64(0x9E3779B97F4A7C15)
    if IN_BLOCKS:
        write(streams, at, where(when, bits, stream))
    else:
        write(streams, at, bits)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    bits = bits ^ (bits >> np.uint64(31))
    spare = 3 if rules[DIE_SIDES] <= 8 else 8  # Bits that make room for the product.
    side = narrow((bits >> np.uint64(spare)) * np.uint64(rules[DIE_SIDES]) >> np.uint64(64 - spare))
    side = min(side, len(game.FACES) - 1)  # As in `Game.faces`.
    face = side + game.FACES[0]
    for each in range(1, len(game.FACES)):
        if game.FACES[each] != game.FACES[0] + each:  # Known when compiling, and mostly false.
            face = where(side == each, game.FACES[each], face)
    return face


def redraw_dice(rules: Rules, streams: Streams, ends: Streams, faces: Ints) -> None:
    """Fill each row of `faces` with the dice that its stream draws before it reaches its end."""
    for i in range(len(streams)):
        for die in range(faces.shape[1]):
            if streams[i] != ends[i]:
                faces[i, die] = draw_die(rules, streams, i, True)


def legal(state: GameState, rules: Rules) -> Lanes:
    """One bit for each action that the seat to act may take."""
    return where((state[STATUS] == RUNNING) & (state[DICE_DUE] == 0), game.legal(state, rules), 0)


def roll(state: GameState, rules: Rules, streams: Streams, at: int) -> Lanes:
    """Draw every die that is due, and return the legal actions that follow."""
    while some(state[DICE_DUE] > 0):
        due = state[DICE_DUE] > 0
        if IN_BLOCKS:
            game.apply_die(state, rules, draw_die(rules, streams, at, due), due)
        else:
            game.apply_die(state, rules, draw_die(rules, streams, at, due))
    return legal(state, rules)


def move(
    state: GameState, rules: Rules, action: Lanes, when: Lanes, streams: Streams, at: int
) -> None:
    """Take an action, draw the dice that follow, and remember the turn if that ended it."""
    turn = 0
    if REMEMBERS:
        turn = game.open_turn(state, rules, action)
    if IN_BLOCKS:
        game.apply(state, rules, action, when)
    else:
        game.apply(state, rules, action)
    roll(state, rules, streams, at)
    if REMEMBERS:  # noqa: SIM102 (The outer branch must be dropped before compiling.)
        if rules[HISTORY]:
            turn = game.close_turn(state, rules, turn)
            ended, newest = when & (turn != 0), rules[FIELDS] + TURNS
            for field in range(newest + rules[HISTORY] - 1, newest, -1):
                put(state, field, state[field - 1], ended)
            put(state, newest, turn, ended)


def deal(
    state: GameState,
    rules: Rules,
    start: GameState,
    goes_on: Lanes,
    when: Lanes,
    streams: Streams,
    at: int,
) -> None:
    """Begin the next game of the series where it `goes_on`, and else the first of a new one."""
    for field in range(rules[FIELDS]):
        put(state, field, start[field], when)
    played = state[rules[FIELDS] + GAMES_PLAYED] + 1
    within = goes_on & (played < rules[SERIES])
    put(state, rules[FIELDS] + GAMES_PLAYED, where(within, played, 0), when)
    for field in range(rules[FIELDS] + TURNS, rules[FIELDS] + TURNS + rules[HISTORY]):
        put(state, field, where(within, carry_turn(rules, state[field], 1), 0), when)
    roll(state, rules, streams, at)


def observe(state: GameState, rules: Rules, observer: Lanes, turns: int, out: Any) -> None:
    """What a seat sees, with so many turns of history, written over zeros."""
    game.observe(state, rules, observer, out)
    if REMEMBERS:
        for age in range(turns):
            at = rules[OBSERVATION_SIZE] + age * rules[TURN_SIZE]
            game.observe_turn(state[rules[FIELDS] + TURNS + age], rules, observer, out, at)


def play(state: GameState, rules: Rules, action: int, streams: Streams, seen: Floats) -> int:
    """A whole step of one state. What the next seat to act sees is written over zeros."""
    move(state, rules, action, True, streams, 0)
    game.observe(state, rules, state[TO_ACT], seen)
    return legal(state, rules)


def set_up(state: GameState, rules: Rules) -> None:
    clear(state, len(state))
    game.start(state, rules)


def write_mask(mask: Masks, actions: int) -> None:
    for action in range(game.ACTIONS):
        mask[action] = (actions >> action) & 1


def observe_states(states: GameState, rules: Rules, observations: Floats, masks: Masks) -> None:
    """What the seat to act sees in each state, written over zeros."""
    for i in range(len(states)):
        game.observe(states[i], rules, states[i, TO_ACT], observations[i])
        write_mask(masks[i], legal(states[i], rules))


def reveal_states(states: GameState, rules: Rules, secrets: Floats) -> None:
    for i in range(len(states)):
        game.reveal(states[i], rules, states[i, TO_ACT], secrets[i])


def pay_states(states: GameState, rules: Rules, rewards: Floats) -> None:
    for i in range(len(states)):
        for seat in range(rules[PLAYERS]):
            rewards[i, seat] = game.payoff(states[i], rules, seat)


def recall_states(observations: Floats, rules: Rules, states: GameState) -> None:
    for i in range(len(states)):
        game.recall(observations[i], rules, states[i])
