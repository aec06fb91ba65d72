"""The cues by which `adaptive` takes an opponent to choose, and what it expects of their weights.

The opponent chooses by a softmax: an option's logit is the sum of its cues, each times a weight.
The announcer has seat 0 in a state here, as in the solver's.
"""

import numpy as np

from .....envs._kernel import routine
from .....envs._state import GameState, Rules
from .....envs.ciao_ciao import _rules as ciao
from .....envs.ciao_ciao._rules import CLAIMS, CROSS
from .....solvers._state_graph import Values
from ...solver._turn import KINDS_OF_FACE
from ...solver._two_players import ANNOUNCING, ANSWERING

CUES = 21
# In both roles: how often perfect play takes the option, and then a cue for each claim.
PERFECT, NUMBER = 0, 1
# For an announcer: on a cross, where NUMBER applies; for the truth; for a lie, with each claim.
CROSS_HOME, CROSS_HIGH_STUNG, CROSS_HIGH_FAR = range(5, 8)
TRUTH, TRUTH_HIGH, TRUTH_FAR, TRUTH_OTHER_FAR, TRUTH_BEHIND, TRUTH_STUNG = range(8, 14)
LIE_LOWER, LIE_ONE_UP, LIE_HOME, LIE_NUMBER = range(14, 18)
# For a challenge.
DOUBT, DOUBT_HIGH, DOUBT_HOME, DOUBT_OTHER_FAR, DOUBT_FAR, DOUBT_AT_START = range(5, 11)
DOUBT_NO_SPARE, DOUBT_BEHIND, DOUBT_STUNG, DOUBT_WINNER = range(11, 15)

_MIDDLE_CLAIM = (1 + CLAIMS) / 2
_USUAL_PROGRESS, _USUAL_DOUBT = 0.4, 0.3  # Cues are centred, so that their weights are independent.
_BESIDE_THE_GAME = 0.3  # What the other cues still count for when a claim would win the game.


def _prior() -> tuple[Values, Values]:
    """Fitted to the crowd's members 0 to 199, with room for what none of them heeds."""
    mean, spread = np.zeros((2, CUES)), np.full((2, CUES), 0.55)
    for role, cues, usual, give_or_take in (
        (ANNOUNCING, PERFECT, 0.1, 0.7),
        (ANNOUNCING, slice(NUMBER, NUMBER + CLAIMS), 0, 0.8),
        (ANNOUNCING, CROSS_HOME, 0.2, 0.6),
        (ANNOUNCING, CROSS_HIGH_STUNG, -0.1, 0.4),
        (ANNOUNCING, CROSS_HIGH_FAR, 0, 0.4),
        (ANNOUNCING, TRUTH, 2.8, 1.1),
        (ANNOUNCING, TRUTH_HIGH, 0.4, 0.5),
        (ANNOUNCING, TRUTH_BEHIND, -0.2, 0.55),
        (ANNOUNCING, LIE_LOWER, -1.5, 0.65),
        (ANNOUNCING, LIE_ONE_UP, 0.2, 0.85),
        (ANNOUNCING, LIE_NUMBER + CLAIMS - 1, 0.1, 0.8),
        (ANSWERING, PERFECT, 0.1, 0.7),
        (ANSWERING, slice(NUMBER, NUMBER + CLAIMS), 0, 0.35),
        (ANSWERING, DOUBT, -1.3, 0.9),
        (ANSWERING, DOUBT_HIGH, 0.2, 0.25),
        (ANSWERING, DOUBT_HOME, 0.7, 0.6),
        (ANSWERING, DOUBT_OTHER_FAR, 0.5, 0.55),
        (ANSWERING, DOUBT_FAR, -0.9, 0.7),
        (ANSWERING, DOUBT_AT_START, 0, 0.4),
        (ANSWERING, DOUBT_NO_SPARE, -0.4, 0.45),
        (ANSWERING, DOUBT_BEHIND, 0, 0.3),
        (ANSWERING, DOUBT_STUNG, 0.2, 0.5),
        (ANSWERING, DOUBT_WINNER, 2.7, 1.4),
    ):
        mean[role, cues], spread[role, cues] = usual, give_or_take
    return mean, spread[..., None] ** 2 * np.eye(CUES)


PRIOR_MEAN, PRIOR_COVARIANCE = _prior()  # By the opponent's role.


@routine
def announcing_cues(state: GameState, rules: Rules, stung: bool, perfect: Values) -> Values:
    """[face, claim, cue]. `stung`: the announcer was lately caught bluffing."""
    cues, planks = np.zeros((KINDS_OF_FACE, CLAIMS, CUES)), rules[ciao.PLANKS]
    far = state[ciao.POSITION] / planks - _USUAL_PROGRESS
    for face in range(KINDS_OF_FACE):
        for claim in range(CLAIMS):
            cue, number = cues[face, claim], claim + 1
            arrives = state[ciao.POSITION] + number > planks
            cue[PERFECT] = perfect[face, claim]
            if face == CROSS:
                cue[NUMBER + claim] = 1
                cue[CROSS_HOME] = arrives
                cue[CROSS_HIGH_STUNG] = stung * (number - _MIDDLE_CLAIM)
                cue[CROSS_HIGH_FAR] = far * (number - _MIDDLE_CLAIM)
            elif face == number:
                cue[TRUTH] = 1
                cue[TRUTH_HIGH] = number - 2
                cue[TRUTH_FAR] = far
                cue[TRUTH_OTHER_FAR] = state[ciao.POSITION + 1] / planks - _USUAL_PROGRESS
                cue[TRUTH_BEHIND] = state[ciao.ON_PODIUM + 1] > state[ciao.ON_PODIUM]
                cue[TRUTH_STUNG] = stung
            else:
                cue[LIE_NUMBER + claim] = 1
                cue[LIE_LOWER] = number < face
                cue[LIE_ONE_UP] = number == face + 1
                cue[LIE_HOME] = arrives
    return cues


@routine
def answering_cues(state: GameState, rules: Rules, stung: bool, perfect: Values) -> Values:
    """[claim, answer, cue]. Accepting has none."""
    cues, planks = np.zeros((CLAIMS, 2, CUES)), rules[ciao.PLANKS]
    home, other_home = state[ciao.ON_PODIUM + 1], state[ciao.ON_PODIUM]
    for claim in range(CLAIMS):
        cue, number = cues[claim, 1], claim + 1
        arrives = state[ciao.POSITION] + number > planks
        cue[PERFECT] = perfect[claim, 1] - _USUAL_DOUBT
        cue[NUMBER + claim] = cue[DOUBT] = 1
        cue[DOUBT_HIGH] = number - _MIDDLE_CLAIM
        cue[DOUBT_HOME] = arrives
        cue[DOUBT_OTHER_FAR] = state[ciao.POSITION] / planks - _USUAL_PROGRESS
        cue[DOUBT_FAR] = state[ciao.POSITION + 1] / planks - _USUAL_PROGRESS
        cue[DOUBT_AT_START] = state[ciao.POSITION + 1] == 0
        cue[DOUBT_NO_SPARE] = state[ciao.PAWNS + 1] + home <= rules[ciao.PAWNS_TO_WIN]
        cue[DOUBT_BEHIND] = np.sign(other_home - home)
        cue[DOUBT_STUNG] = stung
        if arrives and other_home + 1 == rules[ciao.PAWNS_TO_WIN]:
            for each in range(CUES):
                cue[each] *= _BESIDE_THE_GAME
            cue[DOUBT_WINNER] = 1
    return cues
