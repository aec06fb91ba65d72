"""The compiled step of a batch, over blocks of states or over one state at a time.

It is specialised together with `_loops`. Every array has a whole number of blocks.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._state import (
    CALLED_OFF,
    FINISHED,
    HISTORY,
    OBSERVATION_SIZE,
    PLAYERS,
    RUNNING,
    STATUS,
    TO_ACT,
    TURN_SIZE,
    WINNERS,
    Floats,
    GameState,
    Rules,
    copy_state,
)
from ._compile import apart, bare, clear
from ._fields import WORD, spread, spread_masks
from ._lanes import Lanes, as_block, some
from ._loops import (
    IN_BLOCKS,
    REMEMBERS,
    Flags,
    Ints,
    Masks,
    Streams,
    deal,
    game,
    legal,
    move,
    observe,
    read,
    write,
    write_mask,
)

# Bound by `specialise`. Rules that are known when compiling fold into the code.
WIDTH = ACTIONS = 1
IN_BYTES = False
IN_ROWS = False  # Whether a block's observations are written with no sheet.
FIXED_RULES: Any = None

REST, RESTART = -1, -2  # What an environment may be told in place of an action.

Numbers = NDArray[np.int32]
Units = NDArray[np.float64]


def rules_of(given: Rules) -> Rules:
    return bare(FIXED_RULES) if len(FIXED_RULES) else bare(given)


def observed_size(rules: Rules, turns: int) -> int:
    return rules[OBSERVATION_SIZE] + (turns * rules[TURN_SIZE] if REMEMBERS else 0)


def state_in(fields: Numbers) -> GameState:
    if IN_BLOCKS:
        return as_block(fields)
    return bare(fields)


def give_orders(allowed: Numbers, actions: Ints, chosen: Flags, orders: Numbers) -> bool:
    """Write each environment's action or REST, and return whether all of the actions are legal."""
    faults = np.int32(0)
    for i in range(len(actions)):  # With no early exit, this compiles to vector instructions.
        action = np.int32(actions[i] if np.uint64(actions[i]) < np.uint64(ACTIONS) else 31)
        is_chosen = np.int32(chosen[i])
        faults = np.int32(
            faults | (is_chosen & ~np.int32(np.uint32(allowed[i]) >> np.uint32(action)))
        )
        orders[i] = action if is_chosen else np.int32(REST)
    return faults == 0


@apart
def show(
    state: GameState,
    given_rules: Rules,
    observer: Lanes,
    sheet: NDArray[Any],
    counted: Ints,
    units: Units,
    rows: NDArray[Any],
) -> None:
    """Write what the observers see into the first rows. `counted` are the entries with `units`."""
    rules = rules_of(given_rules)
    size, to, notes = observed_size(rules, rules[HISTORY]), bare(rows), bare(sheet)
    if IN_ROWS:
        clear(rows, WIDTH * size)
        observe(state, rules, observer, rules[HISTORY], (to, size, IN_BYTES))
    elif IN_BLOCKS:
        for word in range((size + WORD - 1) // WORD):
            as_block(sheet)[2 * word] = 0
        observe(state, rules, observer, rules[HISTORY], as_block(sheet))
        for lane in range(WIDTH):
            for word in range((size + WORD - 1) // WORD):
                bits = notes[2 * word * WIDTH + lane]
                spread(to, lane * size + word * WORD, bits, size - word * WORD)
        for n in range(len(counted)):
            at, unit = counted[n], units[n]
            for lane in range(WIDTH):
                number = notes[(2 * at + 1) * WIDTH + lane]
                to[lane * size + at] = number if IN_BYTES else number * unit
    elif IN_BYTES:
        clear(sheet, size)
        observe(state, rules, observer, rules[HISTORY], notes)
        for n in range(len(counted)):
            notes[counted[n]] = notes[counted[n]] / units[n] + 0.5
        for at in range(size):
            to[at] = notes[at]
    else:
        clear(rows, size)
        observe(state, rules, observer, rules[HISTORY], to)


def advance_blocks(
    blocks: Numbers,
    given_rules: Rules,
    start: GameState,
    streams: Streams,
    allowed: Numbers,
    orders: Numbers,
    counted: Ints,
    units: Units,
    sheet: NDArray[Any],
    first: int,
    last: int,
    observations: NDArray[Any],
    masks: Masks,
    seats: Ints,
    rewards: Floats,
    terminated: Flags,
    truncated: Flags,
    winners: Flags,
    final_observations: NDArray[Any],
) -> None:
    """Carry out the orders of the blocks from `first` up to `last`, and write the results."""
    rules, ours = rules_of(given_rules), slice(first * WIDTH, last * WIDTH)
    clear(rewards[ours], rewards[ours].size)
    clear(terminated[ours], terminated[ours].size)
    clear(truncated[ours], truncated[ours].size)
    clear(winners[ours], winners[ours].size)
    clear(final_observations[ours], final_observations[ours].size)
    for block in range(first, last):
        at, fields = block * WIDTH, blocks[block]
        state, order = state_in(fields), read(orders, at)
        if some(order >= 0):
            move(state, rules, order, order >= 0, streams, at)
        ended = state[STATUS] != RUNNING
        if some(ended | (order == RESTART)):
            for lane in range(WIDTH):
                status = fields[STATUS * WIDTH + lane]
                if status != RUNNING:
                    terminated[at + lane] = status == FINISHED
                    truncated[at + lane] = status == CALLED_OFF
                    for seat in range(rules[PLAYERS]):
                        rewards[at + lane, seat] = game.payoff(fields[lane::WIDTH], rules, seat)
                        winners[at + lane, seat] = fields[WINNERS * WIDTH + lane] >> seat & 1
            for seat in range(rules[PLAYERS] if len(final_observations) else 0):
                # The block's own rows are free until its observations are written.
                observer = 0 * state[TO_ACT] + seat
                show(state, given_rules, observer, sheet, counted, units, observations[at])
                for lane in range(WIDTH):
                    if fields[STATUS * WIDTH + lane] != RUNNING:
                        copy_state(observations[at + lane], final_observations[at + lane, seat])
            deal(state, rules, start, ended, ended | (order == RESTART), streams, at)
        write(allowed, at, legal(state, rules))
        write(seats, at, state[TO_ACT])
        show(state, given_rules, state[TO_ACT] + 0, sheet, counted, units, observations[at])
        if IN_BLOCKS:
            spread_masks(masks[at], read(allowed, at), ACTIONS)
        else:
            write_mask(bare(masks[at]), allowed[at])
