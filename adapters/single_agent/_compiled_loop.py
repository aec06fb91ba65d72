"""The compiled loop of learners against bots, specialised together with the batch's.

Environments wait for different numbers of bots' moves, so it takes them one by one, from a list.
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

# Bound by `specialise`: the opponents' kernel `weigh(state, rules, scratch, weights)`, if any.
weigh: Any = None
WEIGHS = False

# What an environment may be told in place of an action.
GO_ON, RESTART, FORFEIT, CUT_SHORT = range(-1, -5, -1)


class Learners(NamedTuple):
    """The learner's side of each environment. The loop takes it as a plain tuple, for speed."""

    observation: Floats
    mask: Masks
    seat: Ints
    rewards: Floats  # Since they were last reported.
    terminated: Flags
    truncated: Flags
    dealt: Flags  # Whether a new game has been dealt already, although the episode is over.


def _uniform(typing: Any, function: Any, state: Any) -> Any:
    def call(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        form = ir.FunctionType(ir.DoubleType(), [values[1].type])
        return builder.call(builder.inttoptr(values[0], form.as_pointer()), [values[1]])

    return types.float64(types.intp, types.intp), call


# The next of `Generator.random`'s numbers, given the two addresses in `BitGenerator.ctypes`.
uniform: Any = intrinsic(_uniform)


def draw_action(state: GameState, rules: Rules, allowed: int, fraction: float, room: Any) -> int:
    """The opponent's action, by the very arithmetic of `Bot.probabilities` and `sample`.

    `weigh` is given the whole state, secrets included, and must read only what its seat can see.
    """
    scratch, weights = bare(room[0]), bare(room[1])
    for action in range(game.ACTIONS):
        weights[action] = 1.0
    if WEIGHS:
        weigh(state, rules, scratch, weights)
    total = 0.0
    for action in range(game.ACTIONS):
        weights[action] *= allowed >> action & 1
        total += weights[action]
    for action in range(game.ACTIONS):
        weights[action] /= total
    return draw(weights, game.ACTIONS, fraction)


def show(state: GameState, rules: Rules, seat: int, turns: int, row: Floats) -> None:
    clear(row, observed_size(rules, turns))
    observe(state, rules, seat, turns, bare(row))


def play_games(
    states: GameState,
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
    """Carry out an order in each environment in `rows`, and show those that wait for the learner.

    With a `generator`, the bots then move, a round of all waiting environments at a time.
    Without one, those that wait for a bot move to the front of `rows`, and their count is returned.
    """
    observations, masks, seats, rewards, terminated, truncated, dealt = learners
    rules, count, is_ordered = rules_of(given_rules), len(rows), True
    while count and (is_ordered or generator[0]):
        waiting = 0
        for n in range(count):
            i: Any = np.uint64(rows[n])
            state = bare(states[i])
            if is_ordered:
                order = orders[n]
            else:
                order = draw_action(state, rules, int(allowed[i]), uniform(*generator), room)
            if order >= 0:
                move(state, rules, order, True, streams, i)
            ended, is_over = state[STATUS] != RUNNING or order <= FORFEIT, False
            if ended:
                rewards[i] += worst if order == FORFEIT else game.payoff(state, rules, seats[i])
                played = state[rules[FIELDS] + GAMES_PLAYED] + 1
                is_over = played == rules[SERIES] or order == CUT_SHORT
                if is_over:
                    truncated[i] = state[STATUS] == CALLED_OFF or order == CUT_SHORT
                    terminated[i], dealt[i] = not truncated[i], True
                    show(state, rules, seats[i], turns, observations[i])
                    write_mask(bare(masks[i]), -1)
                else:
                    seats[i] = seat_after(rules, seats[i], rules[PLAYERS] - 1)
            if ended or order == RESTART:
                deal(state, rules, start, ended and not is_over, True, streams, i)
            allowed[i] = legal(state, rules)
            if not is_over:
                if state[TO_ACT] == seats[i]:
                    show(state, rules, seats[i], turns, observations[i])
                    write_mask(bare(masks[i]), int(allowed[i]))
                else:
                    rows[waiting] = i
                    waiting += 1
        count, is_ordered = waiting, False
    return count


def show_games(
    states: GameState,
    given_rules: Rules,
    allowed: NDArray[np.int32],
    rows: Ints,
    seats: Ints,
    observations: Floats,
    masks: Masks,
) -> None:
    """The seat to act in each of these environments, and what it sees."""
    rules = rules_of(given_rules)
    for n in range(len(rows)):
        state = bare(states[rows[n]])
        seats[n] = state[TO_ACT]
        show(state, rules, seats[n], rules[HISTORY], observations[n])
        write_mask(bare(masks[n]), int(allowed[rows[n]]))
