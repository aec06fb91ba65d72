"""An approximate equilibrium of one Ciao Ciao turn for any number of players.

The method is predictive regret matching+ (Farina, Kroer and Sandholm, 2021) with alternating
updates. It needs no zero sum and no temperature. The answer is the average of its strategies,
weighted towards the later ones.

Each round waits on the last, so turns are solved side by side: every number here is a bundle, with
an entry for each of several turns. What a turn gets does not depend on which others are beside it.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ....envs._kernel import kernel
from ....envs._kernel._bundles import BUNDLE_BYTES, Bundle, bundles, larger
from ....envs.ciao_ciao._rules import CLAIMS
from ._turn import ACCEPTED, CHANCE, KINDS_OF_FACE, Flags, Strategy, caught_by, doubted_by

_TREMBLE = 1e-7  # Keeps every claim possible, so that there is a belief to answer it with.
_TINY = 1e-30
_RECENCY = 8  # Round t weighs about t to the power of one less than this.
_LATEST, _AVERAGE, _REGRET, _REGRET_OF_ACCEPTING, _RECORDS = range(5)

_Array = NDArray[Any]


class _Workspace(NamedTuple):
    """Room for one bundle of turns, which is the last axis of each array."""

    worth: _Array  # [place, outcome, claim]
    announce: _Array  # [face, record, claim]
    challenge: _Array  # [place, record, claim]
    claims: _Array  # [bluff or truth, claim]: what it is worth to the announcer


@kernel
def _claim_worth(
    worth: _Array, challenge: _Array, players: int, claim: int, place: int
) -> tuple[Bundle, Bundle]:
    """What a bluff and the truth are worth to a place, once it has let them by."""
    if_bluff = if_true = worth[place, ACCEPTED, claim]
    for later in range(players - 1, place, -1):
        doubt = challenge[later, _LATEST, claim]
        if_bluff = if_bluff + doubt * (worth[place, caught_by(later), claim] - if_bluff)
        if_true = if_true + doubt * (worth[place, doubted_by(later), claim] - if_true)
    return if_bluff, if_true


@kernel
def _update_challenger(own: _Array, claim: int, gain: Bundle, step: float) -> None:
    """One place's answer to one claim, where challenging is worth `gain` more than accepting."""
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
    """The chance of each claim with one face."""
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
def _play_rounds(desk: _Workspace, players: int, rounds: int) -> None:
    worth, claims = bundles(desk.worth), bundles(desk.claims)
    announce, challenge = bundles(desk.announce), bundles(desk.challenge)
    for done in range(rounds):
        step = _RECENCY / (done + _RECENCY)
        for place in range(players - 1, 0, -1):
            for claim in range(CLAIMS):
                bluff = CHANCE[0] * announce[0, _LATEST, claim]
                for face in range(1, KINDS_OF_FACE):
                    if face != claim + 1:
                        bluff = bluff + CHANCE[face] * announce[face, _LATEST, claim]
                truth = CHANCE[claim + 1] * announce[claim + 1, _LATEST, claim]
                if_bluff, if_true = _claim_worth(worth, challenge, players, claim, place)
                on_bluffs = bluff * (worth[place, caught_by(place), claim] - if_bluff)
                gain = on_bluffs + truth * (worth[place, doubted_by(place), claim] - if_true)
                _update_challenger(challenge[place], claim, gain, step)
        for claim in range(CLAIMS):
            claims[0, claim], claims[1, claim] = _claim_worth(worth, challenge, players, claim, 0)
        for face in range(KINDS_OF_FACE):
            _update_announcer(announce[face], claims, face, step)


@kernel
def _solve(worth: _Array, asked: Flags, rounds: int, desk: _Workspace, solved: Strategy) -> None:
    turns, players, _, outcomes = worth.shape
    width = desk.worth.shape[-1]
    for first in range(0, turns, width):
        count = min(width, turns - first)
        for i in range(count):
            for place in range(players):
                # A place with nothing at stake never challenges, just as if it were not asked.
                takes_part = place == 0 or asked[first + i, place]
                for claim in range(CLAIMS):
                    for outcome in range(outcomes):
                        value = worth[first + i, place, claim, outcome]
                        desk.worth[place, outcome, claim, i] = value if takes_part else 0
        desk.announce.fill(0)
        desk.challenge.fill(0)
        for face in range(KINDS_OF_FACE):
            desk.announce[face, _LATEST].fill(1 / CLAIMS)
        _play_rounds(desk, players, rounds)
        for i in range(count):
            for claim in range(CLAIMS):
                for face in range(KINDS_OF_FACE):
                    solved.announce[first + i, face, claim] = desk.announce[
                        face, _AVERAGE, claim, i
                    ]
                for place in range(players):
                    doubt = desk.challenge[place, _AVERAGE, claim, i]
                    solved.challenge[first + i, place, claim] = doubt


def _bundled(dtype: np.dtype[Any], *shape: int) -> _Array:
    """Zeros that begin at the start of a cache line, so that no bundle straddles two."""
    room = np.zeros((int(np.prod(shape)) + 1) * BUNDLE_BYTES, np.uint8)
    first = -room.ctypes.data % BUNDLE_BYTES
    return room[first : first - BUNDLE_BYTES].view(dtype).reshape(*shape, -1)


def solve_turns(worth: _Array, asked: Flags, rounds: int) -> Strategy:
    """How to play each turn, given what each [state, place, claim, outcome] is worth.

    It works to the precision of `worth`. Float32 is twice as fast as float64.
    """
    players, outcomes = worth.shape[1], worth.shape[3]
    shapes = (players, outcomes), (KINDS_OF_FACE, _RECORDS), (players, _RECORDS), (2,)
    desk = _Workspace(*(_bundled(worth.dtype, *shape, CLAIMS) for shape in shapes))
    solved = Strategy.blank(*asked.shape)
    _solve(np.ascontiguousarray(worth), asked, rounds, desk, solved)
    return solved
