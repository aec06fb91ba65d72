"""A finished turn in one number, which is how a state remembers it.

It has four parts of four bits: who moved, who answered or NOBODY, and two numbers whose meaning is
the game's. It keeps secrets too, and the game's `observe_turn` shows a seat only its share. The
number 0 is no turn.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from ._kernel import Lanes, kernel, where
from ._state import NOBODY, PLAYERS, Rules, seat_after

if TYPE_CHECKING:
    from ._game import AnyGame

MAX_HISTORY = 256
MAX_SERIES = 1_000_000


@kernel
def pack_turn(mover: Lanes, answerer: Lanes, first: Lanes, second: Lanes) -> Lanes:
    return (mover + 1) | (answerer + 1) << 4 | first << 8 | second << 12


@kernel
def unpack_turn(turn: Lanes) -> tuple[Lanes, Lanes, Lanes, Lanes]:
    return (turn & 15) - 1, (turn >> 4 & 15) - 1, turn >> 8 & 15, turn >> 12 & 15


@kernel
def _moved_up(rules: Rules, seat: Lanes, shift: int) -> Lanes:
    return where(seat == NOBODY, NOBODY, seat_after(rules, seat, rules[PLAYERS] - shift))


@kernel
def carry_turn(rules: Rules, turn: Lanes, shift: int) -> Lanes:
    """The turn as it reads in a game where everyone sits so many seats earlier."""
    mover, answerer, first, second = unpack_turn(turn)
    return pack_turn(
        _moved_up(rules, mover, shift), _moved_up(rules, answerer, shift), first, second
    )


def carried(game: "AnyGame", turns: Sequence[int], shift: int = 1) -> list[int]:
    """These turns for a next game, in which whoever had seat s has seat s - `shift`."""
    return [int(carry_turn(game.rules, turn, shift % game.num_players)) for turn in turns]
