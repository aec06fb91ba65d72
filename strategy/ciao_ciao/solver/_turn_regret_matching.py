"""An approximate equilibrium of one Ciao Ciao turn for any number of players.

The method is predictive regret matching+ (Farina, Kroer and Sandholm, 2021) with alternating
updates. It needs no zero sum and no temperature. The answer is the average of its strategies,
weighted towards the later ones.

Each round depends on the last, so it is the turns that are vectorised: every number here is a
bundle, with one turn in each vector lane. A turn's answer does not depend on the turns beside it.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ....envs._kernel import kernel
from ....envs._kernel._bundles import BUNDLE_BYTES, Bundle, bundles, larger
from ....envs.ciao_ciao._rules import CLAIMS
from ._turn import (
    ACCEPTED,
    FACE_PROBABILITIES,
    KINDS_OF_FACE,
    Die,
    Flags,
    Strategy,
    caught_by,
    doubted_by,
)

_TREMBLE = 1e-7  # Keeps every claim possible, so that there is a belief to answer it with.
_TINY = 1e-30
_RECENCY = 8  # Round t weighs about t to the power of one less than this.
_LATEST, _AVERAGE, _REGRET, _REGRET_OF_ACCEPTING, _RECORDS = range(5)

_Array = NDArray[Any]


class _Workspace(NamedTuple):
    """Working arrays for solving several turns at once. The last axis has one turn in each lane."""

    payoffs: _Array  # [place, outcome, claim]
    announce: _Array  # [face, record, claim]
    challenge: _Array  # [place, record, claim]
    claims: _Array  # [bluff or truth, claim]: its value to the announcer


@kernel
def _claim_values(
    payoffs: _Array, challenge: _Array, players: int, claim: int, place: int
) -> tuple[Bundle, Bundle]:
    """The values of a bluff and of the truth to a place that has accepted."""
    if_bluff = if_true = payoffs[place, ACCEPTED, claim]
    for later in range(players - 1, place, -1):
        doubt = challenge[later, _LATEST, claim]
        if_bluff = if_bluff + doubt * (payoffs[place, caught_by(later), claim] - if_bluff)
        if_true = if_true + doubt * (payoffs[place, doubted_by(later), claim] - if_true)
    return if_bluff, if_true


@kernel
def _update_challenger(own: _Array, claim: int, gain: Bundle, step: float) -> None:
    """One place's answer to one claim, where challenging beats accepting by `gain`."""
    latest, average = own[_LATEST, claim], own[_AVERAGE, claim]
    for_challenging, against_accepting = (1 - latest) * gain, latest * gain
    doubts = larger(own[_REGRET, claim] + for_challenging, 0)
    trusts = larger(own[_REGRET_OF_ACCEPTING, claim] - against_accepting, 0)
    own[_REGRET, claim], own[_REGRET_OF_ACCEPTING, claim] = doubts, trusts
    doubt = larger(doubts + for_challenging, 0)
    latest = doubt / (doubt + larger(trusts - against_accepting, 0) + _TINY)
    own[_LATEST, claim], own[_AVERAGE, claim] = latest, average + step * (latest - average)


@kernel
def _update_announcer(own: _Array, claims: _Array, face: int, step: float) -> None:
    """The probability of each claim with one face."""
    expected = own[_LATEST, 0] * claims[int(face == 1), 0]
    for claim in range(1, CLAIMS):
        expected = expected + own[_LATEST, claim] * claims[int(face == claim + 1), claim]
    for claim in range(CLAIMS):
        gain = claims[int(face == claim + 1), claim] - expected
        regret = own[_REGRET, claim] = larger(own[_REGRET, claim] + gain, 0)
        own[_LATEST, claim] = larger(regret + gain, 0) + _TINY
    total = own[_LATEST, 0]
    for claim in range(1, CLAIMS):
        total = total + own[_LATEST, claim]
    scale = (1 - CLAIMS * _TREMBLE) / total
    for claim in range(CLAIMS):
        latest, average = own[_LATEST, claim] * scale + _TREMBLE, own[_AVERAGE, claim]
        own[_LATEST, claim], own[_AVERAGE, claim] = latest, average + step * (latest - average)


@kernel
def _play_rounds(work: _Workspace, players: int, rounds: int, die: Die) -> None:
    payoffs, claims = bundles(work.payoffs), bundles(work.claims)
    announce, challenge = bundles(work.announce), bundles(work.challenge)
    for done in range(rounds):
        step = _RECENCY / (done + _RECENCY)
        for place in range(players - 1, 0, -1):
            for claim in range(CLAIMS):
                bluff = die[0] * announce[0, _LATEST, claim]
                for face in range(1, KINDS_OF_FACE):
                    if face != claim + 1:
                        bluff = bluff + die[face] * announce[face, _LATEST, claim]
                truth = die[claim + 1] * announce[claim + 1, _LATEST, claim]
                if_bluff, if_true = _claim_values(payoffs, challenge, players, claim, place)
                on_bluffs = bluff * (payoffs[place, caught_by(place), claim] - if_bluff)
                gain = on_bluffs + truth * (payoffs[place, doubted_by(place), claim] - if_true)
                _update_challenger(challenge[place], claim, gain, step)
        for claim in range(CLAIMS):
            claims[0, claim], claims[1, claim] = _claim_values(
                payoffs, challenge, players, claim, 0
            )
        for face in range(KINDS_OF_FACE):
            _update_announcer(announce[face], claims, face, step)


@kernel
def _solve(
    payoffs: _Array, asked: Flags, rounds: int, die: Die, work: _Workspace, solved: Strategy
) -> None:
    turns, players, _, outcomes = payoffs.shape
    width = work.payoffs.shape[-1]
    for first in range(0, turns, width):
        count = min(width, turns - first)
        for i in range(count):
            for place in range(players):
                # A place with nothing at stake never challenges, just as if it were not asked.
                takes_part = place == 0 or asked[first + i, place]
                for claim in range(CLAIMS):
                    for outcome in range(outcomes):
                        value = payoffs[first + i, place, claim, outcome]
                        work.payoffs[place, outcome, claim, i] = value if takes_part else 0
        work.announce.fill(0)
        work.challenge.fill(0)
        for face in range(KINDS_OF_FACE):
            work.announce[face, _LATEST].fill(1 / CLAIMS)
        _play_rounds(work, players, rounds, die)
        for i in range(count):
            for claim in range(CLAIMS):
                for face in range(KINDS_OF_FACE):
                    solved.announce[first + i, face, claim] = work.announce[
                        face, _AVERAGE, claim, i
                    ]
                for place in range(players):
                    doubt = work.challenge[place, _AVERAGE, claim, i]
                    solved.challenge[first + i, place, claim] = doubt


def _bundled(dtype: np.dtype[Any], *shape: int) -> _Array:
    """Zeros that begin at the start of a cache line, so that no bundle straddles two."""
    room = np.zeros((int(np.prod(shape)) + 1) * BUNDLE_BYTES, np.uint8)
    first = -room.ctypes.data % BUNDLE_BYTES
    return room[first : first - BUNDLE_BYTES].view(dtype).reshape(*shape, -1)


def solve_turns(
    payoffs: _Array, asked: Flags, rounds: int, die: Die = FACE_PROBABILITIES
) -> Strategy:
    """How to play each turn, given the payoffs [state, place, claim, outcome].

    It works to the precision of `payoffs`. Float32 is twice as fast as float64.
    """
    players, outcomes = payoffs.shape[1], payoffs.shape[3]
    shapes = (players, outcomes), (KINDS_OF_FACE, _RECORDS), (players, _RECORDS), (2,)
    work = _Workspace(*(_bundled(payoffs.dtype, *shape, CLAIMS) for shape in shapes))
    solved = Strategy.blank(*asked.shape)
    _solve(np.ascontiguousarray(payoffs), asked, rounds, die, work, solved)
    return solved
