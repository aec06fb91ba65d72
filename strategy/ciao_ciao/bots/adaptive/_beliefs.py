"""What `adaptive` believes about its opponent, and how a finished turn changes that.

For each role, the belief is a Gaussian over the weights of the opponent's cues. An extended Kalman
filter updates it: the covariance by the Fisher information, and then the mean by the score. A claim
that nobody challenged counts too, with its likelihood summed over the faces that it could hide.
"""

from typing import Any

import numpy as np

from .....envs._kernel import routine
from .....envs.ciao_ciao._rules import CLAIMS
from .....solvers._state_graph import Values
from ...solver._turn import KINDS_OF_FACE, Die
from ._cues import CUES, PRIOR_COVARIANCE, PRIOR_MEAN

_KEPT = 0.99  # Of a belief from one game to the next, since players change.
_LOGIT_LIMIT = 30  # No event is ever thought impossible.


def visible_events(die: Die) -> tuple[Values, Values, Values]:
    """Which claim is made; and for each claim, which face it hid and which answer it got.

    Each is a set of events that exclude each other. An event is a [situation, option] array, and
    its probability is the sum of its products with the opponent's probabilities.
    """
    claim = np.einsum("f,ec->efc", die, np.eye(CLAIMS), order="C")
    face = np.einsum("cfo,ef->cefo", claim, np.eye(KINDS_OF_FACE), order="C")
    return claim, face, np.eye(2 * CLAIMS).reshape(CLAIMS, 2, CLAIMS, 2)


@routine
def predict(cues: Values, weights: Values) -> Values:
    """The opponent's [situation, option] probabilities."""
    play = np.empty((cues.shape[0], cues.shape[1]))
    for situation in range(play.shape[0]):
        total = 0.0
        for option in range(play.shape[1]):
            logit = 0.0
            for cue in range(CUES):
                logit += cues[situation, option, cue] * weights[cue]
            play[situation, option] = np.exp(min(max(logit, -_LOGIT_LIMIT), _LOGIT_LIMIT))
            total += play[situation, option]
        for option in range(play.shape[1]):
            play[situation, option] /= total
    return play


@routine
def _event_probabilities(cues: Values, play: Values, events: Values) -> tuple[Values, Values]:
    """Each event's probability, and its [event, cue] gradient."""
    probabilities, gradients = np.zeros(len(events)), np.zeros((len(events), CUES))
    for event in range(len(events)):
        for situation in range(play.shape[0]):
            within = 0.0
            for option in range(play.shape[1]):
                within += events[event, situation, option] * play[situation, option]
            probabilities[event] += within
            for option in range(play.shape[1] if within > 0 else 0):
                share = play[situation, option] * (events[event, situation, option] - within)
                for cue in range(CUES):
                    gradients[event, cue] += share * cues[situation, option, cue]
    return probabilities, gradients


@routine
def _times(symmetric: Values, vector: Values) -> Values:
    product = np.zeros(CUES)
    for i in range(CUES):
        for j in range(CUES):
            product[j] += symmetric[i, j] * vector[i]
    return product


@routine
def learn(cues: Values, events: Values, happened: Any, mean: Values, covariance: Values) -> None:
    """Update a belief in place, given that one of `events` was bound to happen."""
    probabilities, scores = _event_probabilities(cues, predict(cues, mean), events)
    total = probabilities.sum()
    (possible,) = np.nonzero(probabilities)  # A die may have no cross.
    for cue in range(CUES):
        of_all = scores[:, cue].sum() / total
        for event in possible:
            scores[event, cue] = scores[event, cue] / probabilities[event] - of_all
    for event in possible:  # The Sherman-Morrison formula, for each event's information.
        along, spread = _times(covariance, scores[event]), total / probabilities[event]
        for i in range(CUES):
            spread += along[i] * scores[event, i]
        for i in range(CUES):
            for j in range(CUES):
                covariance[i, j] -= along[i] * along[j] / spread
    step = _times(covariance, scores[happened])
    for cue in range(CUES):
        mean[cue] += step[cue]


def faded(mean: Values, covariance: Values) -> tuple[Values, Values]:
    """Beliefs a game later, when the weights have drifted a little towards the prior."""
    return (
        _KEPT * mean + (1 - _KEPT) * PRIOR_MEAN,
        _KEPT**2 * covariance + (1 - _KEPT**2) * PRIOR_COVARIANCE,
    )
