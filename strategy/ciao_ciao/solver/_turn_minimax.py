"""The equilibrium of one two-player turn of Ciao Ciao, as a linear program for each side.

Each side is given two sets of payoffs: `safe`, against perfect play, and `hopeful`, against a
player who slips. Of the strategies that are safest by the first, it takes the best by the second.
"""

from typing import NamedTuple

import numpy as np

from ....envs._kernel import clear, kernel
from ....envs.ciao_ciao._rules import CLAIMS, CROSS
from ....solvers._simplex import Program, blank_program, solve
from ....solvers._state_graph import Values
from ._turn import ACCEPTED, KINDS_OF_FACE, Die, caught_by, claim_probabilities, doubted_by

# The player who slips moves at random half of the time. Otherwise it tells the truth when it can,
# and challenges three claims in ten.
SLIPPING_ANNOUNCE = np.full((KINDS_OF_FACE, CLAIMS), 1 / CLAIMS)
SLIPPING_ANNOUNCE[CROSS + 1 :] = (1 / CLAIMS + np.eye(CLAIMS)) / 2
SLIPPING_CHALLENGE = np.array([[0.0] * CLAIMS, [0.4] * CLAIMS])

OUTCOMES = 3
_CHOICES = KINDS_OF_FACE * CLAIMS
_TIE = 1e-13
_MANNERS = 1e-8  # Where nothing is at stake, tell the truth, and on a cross hurry to the end.


class Workspace(NamedTuple):
    """Working arrays. Allocating them in a kernel would double the time that compiling takes."""

    announcing: Program
    challenging: Program
    safe: Values
    hopeful: Values


def new_workspace() -> Workspace:
    sizes = 2 * CLAIMS + KINDS_OF_FACE, _CHOICES + CLAIMS
    payoffs = np.empty((2, CLAIMS, OUTCOMES))
    return Workspace(blank_program(*sizes), blank_program(*sizes[::-1]), *payoffs)


@kernel
def _write_positive(payoffs: Values, out: Values) -> None:
    """The same preferences between 1 and 2, where giving up any probability is a loss."""
    least, most = np.inf, -np.inf
    for claim in range(CLAIMS):
        for outcome in range(OUTCOMES):
            least, most = min(least, payoffs[claim, outcome]), max(most, payoffs[claim, outcome])
    scale = 1 / (most - least) if most - least > _TIE else 0
    for claim in range(CLAIMS):
        for outcome in range(OUTCOMES):
            out[claim, outcome] = (payoffs[claim, outcome] - least) * scale + 1


@kernel
def _if_challenged(payoffs: Values, face: int, claim: int) -> float:
    return payoffs[claim, doubted_by(1) if face == claim + 1 else caught_by(1)]


@kernel
def announce_safely(
    safe: Values, hopeful: Values, announce: Values, die: Die, work: Workspace
) -> None:
    """Variables: each [face, claim]'s probability, then what each claim is sure to bring."""
    _write_positive(safe, work.safe)
    _write_positive(hopeful, work.hopeful)
    safe, hopeful = work.safe, work.hopeful
    accepted, challenged, one_claim = 0, CLAIMS, 2 * CLAIMS  # Blocks of rows.
    tableau, solution = work.announcing.tableau, work.announcing.solution
    clear(tableau, tableau.size)
    for claim in range(CLAIMS):
        sure = _CHOICES + claim
        tableau[accepted + claim, sure] = tableau[challenged + claim, sure] = 1
        tableau[-2, sure] = -1
        doubt = SLIPPING_CHALLENGE[1, claim]
        for face in range(KINDS_OF_FACE):
            choice, rolled = face * CLAIMS + claim, die[face]
            tableau[accepted + claim, choice] = -rolled * safe[claim, ACCEPTED]
            tableau[challenged + claim, choice] = -rolled * _if_challenged(safe, face, claim)
            tableau[one_claim + face, choice] = tableau[one_claim + face, -1] = 1
            hope = doubt * _if_challenged(hopeful, face, claim)
            hope += (1 - doubt) * hopeful[claim, ACCEPTED]
            manners = CLAIMS if face == claim + 1 else claim
            tableau[-1, choice] = -rolled * (hope + _MANNERS * manners)
    solve(work.announcing)
    for face in range(KINDS_OF_FACE):
        total = 0.0
        for claim in range(CLAIMS):
            total += solution[face * CLAIMS + claim]
        for claim in range(CLAIMS):
            chosen = solution[face * CLAIMS + claim]
            announce[face, claim] = chosen / total if die[face] else 1 / CLAIMS


@kernel
def challenge_safely(
    safe: Values, hopeful: Values, challenge: Values, die: Die, work: Workspace
) -> None:
    """Variables: each claim's probability of accept, of challenge, then what each face leaves."""
    _write_positive(safe, work.safe)
    _write_positive(hopeful, work.hopeful)
    safe, hopeful = work.safe, work.hopeful
    accepts, challenges, sure = 0, CLAIMS, 2 * CLAIMS  # Blocks of columns.
    tableau, solution = work.challenging.tableau, work.challenging.solution
    clear(tableau, tableau.size)
    for claim in range(CLAIMS):
        accept, doubt, one_answer = accepts + claim, challenges + claim, _CHOICES + claim
        tableau[one_answer, accept] = tableau[one_answer, doubt] = tableau[one_answer, -1] = 1
        bluff, truth = claim_probabilities(SLIPPING_ANNOUNCE, claim, die)
        hope = bluff * hopeful[claim, caught_by(1)] + truth * hopeful[claim, doubted_by(1)]
        tableau[-1, doubt] = -hope
        tableau[-1, accept] = -(bluff + truth) * hopeful[claim, ACCEPTED]
        for face in range(KINDS_OF_FACE):
            choice = face * CLAIMS + claim
            tableau[choice, sure + face] = 1
            tableau[choice, accept] = -safe[claim, ACCEPTED]
            tableau[choice, doubt] = -_if_challenged(safe, face, claim)
            tableau[-2, sure + face] = -die[face]
    solve(work.challenging)
    for claim in range(CLAIMS):
        doubt = solution[challenges + claim]
        challenge[1, claim] = doubt / (doubt + solution[accepts + claim])
