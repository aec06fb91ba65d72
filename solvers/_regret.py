"""An approximate equilibrium of one Ciao Ciao turn for any number of players.

The method is predictive regret matching+ (Farina, Kroer and Sandholm, 2021) with alternating
updates. It needs no zero sum and no temperature. The average of its strategies, weighted towards
the later ones, changes smoothly with the payoffs where a linear program's answer would jump.
"""

import numpy as np

from ..envs._kernel import kernel, routine
from ..envs.ciao_ciao._rules import CLAIMS
from ._graph import Values
from ._turn import KINDS_OF_FACE, Flags, Strategy, challenge_gain, claim_worth

_TREMBLE = 1e-7  # Keeps every claim possible, so that there is a belief to answer it with.
_RECENCY = 8  # Round t weighs about t to the power of one less than this.


@kernel
def _update_announcer(worth: Values, announce: Values, challenge: Values, regret: Values) -> None:
    claims = (
        claim_worth(worth, challenge, 0, 0),
        claim_worth(worth, challenge, 1, 0),
        claim_worth(worth, challenge, 2, 0),
        claim_worth(worth, challenge, 3, 0),
    )
    for face in range(KINDS_OF_FACE):
        expected = total = 0.0
        for claim in range(CLAIMS):
            expected += announce[face, claim] * claims[claim][int(face == claim + 1)]
        for claim in range(CLAIMS):
            latest = claims[claim][int(face == claim + 1)] - expected
            regret[face, claim] = max(regret[face, claim] + latest, 0.0)
            announce[face, claim] = max(regret[face, claim] + latest, 0.0) + 1e-30
            total += announce[face, claim]
        scale = (1 - CLAIMS * _TREMBLE) / total
        for claim in range(CLAIMS):
            announce[face, claim] = announce[face, claim] * scale + _TREMBLE


@kernel
def _update_challenger(
    worth: Values, announce: Values, challenge: Values, place: int, regret: Values
) -> None:
    for claim in range(CLAIMS):
        gain = challenge_gain(worth, announce, challenge, claim, place)
        for_challenging = (1 - challenge[place, claim]) * gain
        for_accepting = -challenge[place, claim] * gain
        regret[0, claim] = max(regret[0, claim] + for_challenging, 0.0)
        regret[1, claim] = max(regret[1, claim] + for_accepting, 0.0)
        doubt = max(regret[0, claim] + for_challenging, 0.0)
        trust = max(regret[1, claim] + for_accepting, 0.0) + 1e-30
        challenge[place, claim] = doubt / (doubt + trust)


@kernel
def _move_towards(average: Values, latest: Values, step: float) -> None:
    for row in range(len(average)):
        for claim in range(CLAIMS):
            average[row, claim] += step * (latest[row, claim] - average[row, claim])


@kernel
def _solve_turn(
    worth: Values,
    asked: Flags,
    rounds: int,
    latest: tuple[Values, Values],
    regret: tuple[Values, Values],
    average: tuple[Values, Values],
) -> None:
    announce, challenge = latest
    for done in range(rounds):
        for place in range(len(asked) - 1, 0, -1):
            if asked[place]:
                _update_challenger(worth[place], announce, challenge, place, regret[1][place])
        _update_announcer(worth[0], announce, challenge, regret[0])
        step = _RECENCY / (done + _RECENCY)
        _move_towards(average[0], announce, step)
        _move_towards(average[1], challenge, step)


@routine
def _solve(worth: Values, asked: Flags, rounds: int, announces: Values, challenges: Values) -> None:
    players = asked.shape[1]
    announce, announce_regret = np.empty((2, KINDS_OF_FACE, CLAIMS))
    challenge, challenge_regret = np.empty((players, CLAIMS)), np.empty((players, 2, CLAIMS))
    for i in range(len(worth)):
        announce[:] = 1 / CLAIMS
        announce_regret[:] = challenge[:] = challenge_regret[:] = 0
        _solve_turn(
            worth[i],
            asked[i],
            rounds,
            (announce, challenge),
            (announce_regret, challenge_regret),
            (announces[i], challenges[i]),
        )


def solve_turns(worth: Values, asked: Flags, rounds: int) -> Strategy:
    """How to play each turn, given what each [table, place, claim, outcome] is worth."""
    strategy = Strategy.blank(*asked.shape)
    _solve(worth, asked, rounds, *strategy)
    return strategy
