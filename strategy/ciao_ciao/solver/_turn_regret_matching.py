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

from ....envs._kernel import clear, kernel
from ....envs._kernel._bundles import BUNDLE_BYTES, Bundle, bundles, larger
from ....envs.ciao_ciao._rules import CLAIMS
from ._turn import ACCEPTED, KINDS_OF_FACE, Die, Flags, Strategy, caught_by, doubted_by

_TREMBLE = 1e-7  # Keeps every claim possible, so that there is a belief to answer it with.
_TINY = 1e-30
_RECENCY = 8  # Round t weighs about t to the power of one less than this.
_INERTIA = 7  # The first regrets, in units of the pull, so that play leaves the magnet gradually.
_LATEST, _AVERAGE, _REGRET, _REGRET_OF_ACCEPTING, _MAGNET, _RECORDS = range(6)

_Array = NDArray[Any]


class Pull(NamedTuple):
    """A quadratic penalty on each player's distance from some fixed play, the *magnet*."""

    strength: float
    announce: _Array  # [face, claim]
    challenge: float


_NO_PULL = Pull(0.0, np.full((KINDS_OF_FACE, CLAIMS), 1 / CLAIMS), 0.0)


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
def _action_value(own: _Array, claims: _Array, face: int, claim: int, pull: float) -> Bundle:
    value = claims[int(face == claim + 1), claim]
    return value - pull * (own[_LATEST, claim] - own[_MAGNET, claim]) if pull else value


@kernel
def _update_announcer(own: _Array, claims: _Array, face: int, step: float, pull: float) -> None:
    """The probability of each claim with one face."""
    expected = own[_LATEST, 0] * _action_value(own, claims, face, 0, pull)
    for claim in range(1, CLAIMS):
        expected = expected + own[_LATEST, claim] * _action_value(own, claims, face, claim, pull)
    for claim in range(CLAIMS):
        gain = _action_value(own, claims, face, claim, pull) - expected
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
def _play_rounds(work: _Workspace, players: int, rounds: int, die: Die, pull: float) -> None:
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
                own = challenge[place]
                if pull:
                    strayed = own[_LATEST, claim] - own[_MAGNET, claim]
                    gain = gain - 2 * pull * (bluff + truth) * strayed
                _update_challenger(own, claim, gain, step)
        for claim in range(CLAIMS):
            claims[0, claim], claims[1, claim] = _claim_values(
                payoffs, challenge, players, claim, 0
            )
        for face in range(KINDS_OF_FACE):
            _update_announcer(announce[face], claims, face, step, pull)


@kernel
def _begin_turn(work: _Workspace, lane: int, payoffs: _Array, asked: Flags, pull: Pull) -> None:
    """Put one turn in a lane, with everyone playing the magnet."""
    inertia = _INERTIA * pull.strength
    for claim in range(CLAIMS):
        for face in range(KINDS_OF_FACE):
            own, magnet = work.announce[face], pull.announce[face, claim]
            own[_LATEST, claim, lane] = own[_MAGNET, claim, lane] = magnet
            own[_REGRET, claim, lane] = inertia * magnet
        for place in range(len(asked)):
            # A place with nothing at stake never challenges, just as if it were not asked.
            takes_part = place == 0 or asked[place]
            for outcome in range(payoffs.shape[2]):
                value = payoffs[place, claim, outcome]
                work.payoffs[place, outcome, claim, lane] = value if takes_part else 0
            own, magnet = work.challenge[place], pull.challenge * (place > 0 and asked[place])
            own[_LATEST, claim, lane] = own[_MAGNET, claim, lane] = magnet
            own[_REGRET, claim, lane] = inertia * magnet / CLAIMS
            own[_REGRET_OF_ACCEPTING, claim, lane] = inertia * (1 - magnet) / CLAIMS


@kernel
def _solve(
    payoffs: _Array,
    asked: Flags,
    rounds: int,
    die: Die,
    pull: Pull,
    work: _Workspace,
    out: Strategy,
) -> None:
    (turns, players), width = asked.shape, work.payoffs.shape[-1]
    for first in range(0, turns, width):
        count = min(width, turns - first)
        clear(work.announce, work.announce.size)
        clear(work.challenge, work.challenge.size)
        for i in range(count):
            _begin_turn(work, i, payoffs[first + i], asked[first + i], pull)
        _play_rounds(work, players, rounds, die, pull.strength)
        for i in range(count):
            announce, challenge = out.announce[first + i], out.challenge[first + i]
            for claim in range(CLAIMS):
                for face in range(KINDS_OF_FACE):
                    announce[face, claim] = work.announce[face, _AVERAGE, claim, i]
                for place in range(players):
                    challenge[place, claim] = work.challenge[place, _AVERAGE, claim, i]


def _bundled(dtype: np.dtype[Any], *shape: int) -> _Array:
    """Zeros that begin at the start of a cache line, so that no register straddles two."""
    room = np.zeros((int(np.prod(shape)) + 1) * BUNDLE_BYTES, np.uint8)
    first = -room.ctypes.data % BUNDLE_BYTES
    return room[first : first - BUNDLE_BYTES].view(dtype).reshape(*shape, -1)


def solve_turns(
    payoffs: _Array, asked: Flags, rounds: int, die: Die, pull: Pull = _NO_PULL
) -> Strategy:
    """How to play each turn, given the payoffs [state, place, claim, outcome].

    It works to the precision of `payoffs`. Float32 is twice as fast as float64.
    """
    players, outcomes = payoffs.shape[1], payoffs.shape[3]
    shapes = (players, outcomes), (KINDS_OF_FACE, _RECORDS), (players, _RECORDS), (2,)
    work = _Workspace(*(_bundled(payoffs.dtype, *shape, CLAIMS) for shape in shapes))
    solved = Strategy.blank(*asked.shape)
    _solve(np.ascontiguousarray(payoffs), asked, rounds, die, pull, work, solved)
    return solved
