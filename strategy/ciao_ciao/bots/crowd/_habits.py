"""The crowd's members: the habits that a number stands for, and the play that follows from them.

A member's play never changes between releases, so nothing here may: not a constant, and not the
order of the draws. The habits come from SplitMix64 (Steele, Lea and Flood, 2014), written out
because NumPy's generators do not promise the same numbers in every version.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .....envs._game import AnyGame
from .....envs._state import GameState
from .....envs.ciao_ciao import _rules as ciao
from .....solvers._state_graph import Values
from ...solver._turn import Flags
from .._heuristic import wariness

_DRAWS = 32  # Each member has a stretch of the generator's output this long.
_NUMBERS = np.arange(1, ciao.CLAIMS + 1)
ONE_UP, HIGHEST, ANY_HIGHER, ANY_OTHER = range(4)  # What a member claims when it lies by choice.


class Habits(NamedTuple):
    """One row for each member. A factor is 1 where the member does not care."""

    lying: Values  # How often it lies about a 1.
    lying_decay: Values  # The factor for each pip more.
    caution: Values  # How much less it lies with its pawn far along. Negative: more.
    lying_behind: Values  # The factor when another has more pawns on the podium.
    lie_style: NDArray[np.int64]
    cross_taste: Values  # [members, claim]: how it likes each claim on a cross.
    cross_home: Values  # The factor for a claim that would take its pawn home.
    doubt: Values  # Its odds of challenging a 1.
    doubt_growth: Values  # The factor for each pip more.
    suspect_number: NDArray[np.int64]  # A claim that it trusts more or less than the rest,
    suspicion: Values  # by this factor.
    doubt_home: Values  # The factor for a claim that would take the announcer's pawn home.
    doubt_their_plank: Values  # The factor with the announcer's pawn on the last plank.
    doubt_own_plank: Values  # The factor with its own pawn there.
    doubt_last_pawns: Values  # The factor when it has no pawn to spare.
    alertness: Values  # The least probability that it challenges a claim that would win the game.
    blunders: Values  # How often it moves at random.
    is_chastened: Flags  # Once caught, it hardly lies by choice, and bluffs small on a cross.
    is_vengeful: Flags  # Once caught, it challenges more, and lies more.

    @property
    def reacts(self) -> Flags:
        return self.is_chastened | self.is_vengeful


def uniform_draws(members: NDArray[np.integer[Any]]) -> Values:
    """[members, draws]: numbers from 0 up to 1."""
    counts = members.astype(np.uint64)[:, None] * np.uint64(_DRAWS)
    bits = (counts + np.arange(1, _DRAWS + 1, dtype=np.uint64)) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ bits >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ bits >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return ((bits ^ bits >> np.uint64(31)) >> np.uint64(11)) / 2.0**53


def habits_of(members: NDArray[np.integer[Any]]) -> Habits:
    draws = iter(uniform_draws(members).T)

    def between(low: float, high: float) -> Values:
        return low + (high - low) * next(draws)

    def factor(low: float, high: float) -> Values:
        return low * (high / low) ** next(draws)

    def share(of_all: float) -> Flags:
        return next(draws) < of_all

    def one_of(count: int) -> NDArray[np.int64]:
        return (count * next(draws)).astype(np.int64)

    temper = next(draws)
    return Habits(
        lying=share(0.65) * between(0.05, 0.8),
        lying_decay=between(0.2, 0.9),
        caution=between(-0.4, 1),
        lying_behind=factor(1, 2),
        lie_style=one_of(4),
        cross_taste=np.column_stack([factor(1, 16) for _ in _NUMBERS]),
        cross_home=factor(0.4, 5),
        doubt=factor(0.04, 0.7),
        doubt_growth=factor(0.8, 2),
        suspect_number=1 + one_of(ciao.CLAIMS),
        suspicion=factor(0.5, 3),
        doubt_home=factor(0.8, 6),
        doubt_their_plank=factor(0.8, 4),
        doubt_own_plank=factor(0.1, 1.2),
        doubt_last_pawns=factor(0.3, 1.2),
        alertness=np.where(share(0.6), 1, between(0.5, 1)),
        blunders=share(0.35) * between(0.02, 0.2),
        is_chastened=temper < 0.18,
        is_vengeful=temper > 0.82,
    )


def play(game: AnyGame, habits: Habits, states: GameState, stung: Flags) -> Values:
    """[rows, actions]: what each member does in seat 0. `stung`: it was lately caught bluffing."""
    announce = _announce(game, habits, states, stung)
    doubt = _doubt(game, habits, states, stung)
    slips = habits.blunders
    announce += slips[:, None] * (1 / ciao.CLAIMS - announce)
    doubt += slips * (0.5 - doubt)
    return np.column_stack([announce, 1 - doubt, doubt])


def _announce(game: AnyGame, habits: Habits, states: GameState, stung: Flags) -> Values:
    die, plank, planks = states[:, ciao.DIE], states[:, ciao.POSITION], game.settings.planks
    podium = states[:, ciao.ON_PODIUM :][:, : game.num_players]
    chastened, vengeful = stung & habits.is_chastened, stung & habits.is_vengeful

    taste = habits.cross_taste / np.where(chastened[:, None], _NUMBERS**2, 1)
    taste *= np.where(plank[:, None] + _NUMBERS > planks, habits.cross_home[:, None], 1)

    lying = habits.lying * habits.lying_decay ** (die - 1) * (1 - habits.caution * plank / planks)
    lying *= np.where(podium.max(axis=1) > podium[:, 0], habits.lying_behind, 1)
    lying = np.minimum(np.where(chastened, 0.1, 1) * lying + 0.25 * vengeful, 0.95)
    over, style = _NUMBERS - die[:, None], habits.lie_style[:, None]
    lies = np.where(style == ANY_OTHER, over != 0, over > 0)
    lies &= ((style != ONE_UP) | (over == 1)) & ((style != HIGHEST) | (_NUMBERS == ciao.CLAIMS))
    each_lie = lying[:, None] * lies / np.maximum(lies.sum(axis=1, keepdims=True), 1)
    on_a_number = each_lie + (over == 0) * (1 - each_lie.sum(axis=1, keepdims=True))

    on_a_cross = taste / taste.sum(axis=1, keepdims=True)
    return np.where(die[:, None] == ciao.CROSS, on_a_cross, on_a_number)


def _doubt(game: AnyGame, habits: Habits, states: GameState, stung: Flags) -> Values:
    rows, settings = np.arange(len(states)), game.settings
    announcer, claim = states[:, ciao.ANNOUNCER], states[:, ciao.CLAIM]
    theirs = states[rows, ciao.POSITION + announcer]
    arrives = theirs + claim > settings.planks
    wins = arrives & (states[rows, ciao.ON_PODIUM + announcer] + 1 == settings.pawns_to_win)
    spare = states[:, ciao.PAWNS] + states[:, ciao.ON_PODIUM] - settings.pawns_to_win

    odds = habits.doubt * habits.doubt_growth ** (claim - 1) / (game.num_players - 1)
    odds *= np.where(claim == habits.suspect_number, habits.suspicion, 1)
    odds *= np.where(arrives, habits.doubt_home, 1)
    odds *= habits.doubt_their_plank ** (theirs / settings.planks)
    odds *= habits.doubt_own_plank ** (states[:, ciao.POSITION] / settings.planks)
    odds *= np.where(spare <= 0, habits.doubt_last_pawns, 1)
    odds *= np.where(stung & habits.is_vengeful, 4, 1)
    odds *= wariness(settings.crosses)
    return np.maximum(odds / (1 + odds), wins * habits.alertness)
