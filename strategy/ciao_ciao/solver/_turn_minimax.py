"""The equilibrium of one two-player turn of Ciao Ciao, as a linear program for each side.

Each side is given two sets of payoffs: `safe`, against perfect play, and `hopeful`, against a
player who slips. Of the strategies that are safest by the first, it takes the best by the second.
"""

import numpy as np

from ....envs._kernel import kernel, routine
from ....envs.ciao_ciao._rules import CLAIMS, CROSS
from ....solvers._simplex import maximise
from ....solvers._state_graph import Values
from ._turn import ACCEPTED, KINDS_OF_FACE, Die, caught_by, claim_probabilities, doubted_by

# The player who slips moves at random half of the time. Otherwise it tells the truth when it can,
# and challenges three claims in ten.
SLIPPING_ANNOUNCE = np.full((KINDS_OF_FACE, CLAIMS), 1 / CLAIMS)
SLIPPING_ANNOUNCE[CROSS + 1 :] = (1 / CLAIMS + np.eye(CLAIMS)) / 2
SLIPPING_CHALLENGE = np.array([[0.0] * CLAIMS, [0.4] * CLAIMS])

_CHOICES = KINDS_OF_FACE * CLAIMS
_TIE = 1e-13
_MANNERS = 1e-8  # Where nothing is at stake, tell the truth, and on a cross hurry to the end.


@routine
def _positive(payoffs: Values) -> Values:
    """The same preferences between 1 and 2, where giving up any probability is a loss."""
    least, spread = payoffs.min(), payoffs.max() - payoffs.min()
    return (payoffs - least) * (1 / spread if spread > _TIE else 0) + 1


@kernel
def _if_challenged(payoffs: Values, face: int, claim: int) -> float:
    return payoffs[claim, doubted_by(1) if face == claim + 1 else caught_by(1)]


@routine
def announce_safely(safe: Values, hopeful: Values, announce: Values, die: Die) -> None:
    """Variables: each [face, claim]'s probability, then what each claim is sure to bring."""
    safe, hopeful = _positive(safe), _positive(hopeful)
    accepted, challenged, one_claim = 0, CLAIMS, 2 * CLAIMS  # Blocks of rows.
    tableau = np.zeros((one_claim + KINDS_OF_FACE + 2, _CHOICES + CLAIMS + 1))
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
    solution = maximise(tableau)
    for face in range(KINDS_OF_FACE):
        choices = solution[face * CLAIMS : (face + 1) * CLAIMS]
        total = choices.sum()
        for claim in range(CLAIMS):
            announce[face, claim] = choices[claim] / total if die[face] else 1 / CLAIMS


@routine
def challenge_safely(safe: Values, hopeful: Values, challenge: Values, die: Die) -> None:
    """Variables: each claim's probability of accept, of challenge, then what each face leaves."""
    safe, hopeful = _positive(safe), _positive(hopeful)
    accepts, challenges, sure = 0, CLAIMS, 2 * CLAIMS  # Blocks of columns.
    tableau = np.zeros((_CHOICES + CLAIMS + 2, sure + KINDS_OF_FACE + 1))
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
    solution = maximise(tableau)
    for claim in range(CLAIMS):
        doubt = solution[challenges + claim]
        challenge[1, claim] = doubt / (doubt + solution[accepts + claim])
