"""The compiled loop of learners against bots, specialised together with the batch's.

Tables wait for different numbers of bots' moves, so it takes them one by one, from a list.
"""

from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic
from numpy.typing import NDArray

from ...bots._probabilities import draw
from ...envs._kernel import bare, clear
from ...envs._kernel._batch_loop import observed_size, rules_of
from ...envs._kernel._loops import (
    GAMES_PLAYED,
    Flags,
    Ints,
    Masks,
    Streams,
    deal,
    game,
    legal,
    move,
    observe,
    write_mask,
)
from ...envs._state import (
    CALLED_OFF,
    FIELDS,
    HISTORY,
    PLAYERS,
    RUNNING,
    SERIES,
    STATUS,
    TO_ACT,
    Floats,
    GameState,
    Rules,
    seat_after,
)

# Bound by `specialise`: the opponents' kernel `weigh(table, rules, scratch, weights)`, if any.
weigh: Any = None
WEIGHS = False

# What a table may be told in place of an action.
GO_ON, RESTART, FORFEIT, CUT_SHORT = range(-1, -5, -1)


class Learners(NamedTuple):
    """The learner's side of each table. The loop is given it as a plain tuple, which is quicker."""

    observation: Floats
    mask: Masks
    seat: Ints
    rewards: Floats  # Since they were last reported.
    terminated: Flags
    truncated: Flags
    dealt: Flags  # Whether the table holds a new game already, although the episode is over.


def _uniform(typing: Any, function: Any, state: Any) -> Any:
    def call(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        form = ir.FunctionType(ir.DoubleType(), [values[1].type])
        return builder.call(builder.inttoptr(values[0], form.as_pointer()), [values[1]])

    return types.float64(types.intp, types.intp), call


# The next of `Generator.random`'s numbers, given the two addresses in `BitGenerator.ctypes`.
uniform: Any = intrinsic(_uniform)


def draw_action(table: GameState, rules: Rules, allowed: int, chance: float, room: Any) -> int:
    """The opponent's action, by the very arithmetic of `Bot.probabilities` and `sample`."""
    scratch, weights = bare(room[0]), bare(room[1])
    for action in range(game.ACTIONS):
        weights[action] = 1.0
    if WEIGHS:
        weigh(table, rules, scratch, weights)
    total = 0.0
    for action in range(game.ACTIONS):
        weights[action] *= allowed >> action & 1
        total += weights[action]
    for action in range(game.ACTIONS):
        weights[action] /= total
    return draw(weights, game.ACTIONS, chance)


def show(table: GameState, rules: Rules, seat: int, turns: int, row: Floats) -> None:
    clear(row, observed_size(rules, turns))
    observe(table, rules, seat, turns, bare(row))


def play_tables(
    tables: GameState,
    given_rules: Rules,
    start: GameState,
    streams: Streams,
    allowed: NDArray[np.int32],
    learners: tuple[Any, ...],
    turns: int,
    worst: float,
    rows: Ints,
    orders: Ints,
    generator: tuple[int, int],
    room: tuple[GameState, NDArray[np.float64]],
) -> int:
    """Carry out an order at each of the tables in `rows`, and show those that wait for the learner.

    With a `generator`, the bots then move, a round of all waiting tables at a time. Without one,
    the tables that wait for a bot are moved to the front of `rows`, and their number is returned.
    """
    observations, masks, seats, rewards, terminated, truncated, dealt = learners
    rules, count, is_ordered = rules_of(given_rules), len(rows), True
    while count and (is_ordered or generator[0]):
        waiting = 0
        for n in range(count):
            i: Any = np.uint64(rows[n])
            table = bare(tables[i])
            if is_ordered:
                order = orders[n]
            else:
                order = draw_action(table, rules, int(allowed[i]), uniform(*generator), room)
            if order >= 0:
                move(table, rules, order, True, streams, i)
            ended, is_over = table[STATUS] != RUNNING or order <= FORFEIT, False
            if ended:
                rewards[i] += worst if order == FORFEIT else game.payoff(table, rules, seats[i])
                played = table[rules[FIELDS] + GAMES_PLAYED] + 1
                is_over = played == rules[SERIES] or order == CUT_SHORT
                if is_over:
                    truncated[i] = table[STATUS] == CALLED_OFF or order == CUT_SHORT
                    terminated[i], dealt[i] = not truncated[i], True
                    show(table, rules, seats[i], turns, observations[i])
                    write_mask(bare(masks[i]), -1)
                else:
                    seats[i] = seat_after(rules, seats[i], rules[PLAYERS] - 1)
            if ended or order == RESTART:
                deal(table, rules, start, ended and not is_over, True, streams, i)
            allowed[i] = legal(table, rules)
            if not is_over:
                if table[TO_ACT] == seats[i]:
                    show(table, rules, seats[i], turns, observations[i])
                    write_mask(bare(masks[i]), int(allowed[i]))
                else:
                    rows[waiting] = i
                    waiting += 1
        count, is_ordered = waiting, False
    return count


def show_tables(
    tables: GameState,
    given_rules: Rules,
    allowed: NDArray[np.int32],
    rows: Ints,
    seats: Ints,
    observations: Floats,
    masks: Masks,
) -> None:
    """The seat to act at each of these tables, and what it sees."""
    rules = rules_of(given_rules)
    for n in range(len(rows)):
        table = bare(tables[rows[n]])
        seats[n] = table[TO_ACT]
        show(table, rules, seats[n], rules[HISTORY], observations[n])
        write_mask(bare(masks[n]), int(allowed[rows[n]]))
