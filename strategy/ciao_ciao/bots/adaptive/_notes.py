"""What `adaptive` believes about its opponent, in words for that opponent."""

from typing import NamedTuple

import numpy as np

from ciaogiro._language import N_, _

from .....envs.ciao_ciao._rules import CLAIMS
from .....solvers._state_graph import Values
from ...solver._two_players import ANNOUNCING, ANSWERING
from . import _cues as cues

_SURE = 1.3  # Standard deviations, which is a probability of about 0.9.
_LEARNED = 0.4  # The prior's standard deviations by which a belief must have moved.
_MOST_HABITS = 4
_FEWEST_ANSWERS = 5


class _Habit(NamedTuple):
    """A weighted sum of cues' weights, with what it means to be above `usual` and below it."""

    role: int
    mix: dict[int, float]
    above: str | None
    below: str | None
    usual: float = 0
    claim: int | None = None


def _each_claim(first: int, weights: Values) -> dict[int, float]:
    return {first + claim: float(weight) for claim, weight in enumerate(weights)}


_EVENLY = np.full(CLAIMS, 1 / CLAIMS)
_HABITS = (
    _Habit(
        ANSWERING,
        {cues.DOUBT: 1, cues.DOUBT_AT_START: 0.4} | _each_claim(cues.NUMBER, _EVENLY),
        N_("You are quick to challenge, so it pays to tell you the truth."),
        N_("You are slow to challenge, so it pays to bluff against you."),
        usual=-1,
    ),
    _Habit(
        ANSWERING,
        {cues.DOUBT_HIGH: 2} | _each_claim(cues.NUMBER, np.array([-0.5, -0.5, 0.5, 0.5])),
        N_("You seem to challenge high claims more than low ones."),
        N_("You seem to challenge low claims more than high ones."),
    ),
    _Habit(
        ANSWERING,
        {cues.DOUBT_HOME: 1},
        N_("You seem to challenge more when a claim would take a pawn home."),
        N_("You seem to challenge less when a claim would take a pawn home."),
    ),
    _Habit(
        ANSWERING,
        {cues.DOUBT_FAR: 0.75, cues.DOUBT_AT_START: -1},
        N_("You seem to challenge more when your own pawn is far along."),
        N_("You seem to challenge less when your own pawn is far along."),
    ),
    _Habit(
        ANSWERING,
        {cues.DOUBT_WINNER: 1},
        None,
        N_("You sometimes accept a claim that wins the game."),
        usual=2.7,
    ),
    _Habit(
        ANSWERING,
        {cues.DOUBT_STUNG: 1},
        N_("You seem to challenge more just after you have been caught."),
        N_("You seem to challenge less just after you have been caught."),
    ),
    _Habit(
        ANNOUNCING,
        {cues.TRUTH: 1, cues.LIE_ONE_UP: -0.3} | _each_claim(cues.LIE_NUMBER, -_EVENLY),
        N_("When you roll a number, you seem to tell the truth nearly every time."),
        N_("You seem to bluff even when you have rolled a number, so it pays to challenge you."),
        usual=2.6,
    ),
    *(
        _Habit(
            ANNOUNCING,
            _each_claim(cues.NUMBER, np.eye(CLAIMS)[claim] - _EVENLY),
            N_("On a cross, you seem to like claiming {claim}."),
            N_("On a cross, you seem to avoid claiming {claim}."),
            claim=claim + 1,
        )
        for claim in range(CLAIMS)
    ),
    _Habit(
        ANNOUNCING,
        {cues.CROSS_HOME: 1},
        N_("On a cross, you seem to like a claim that would take your pawn home."),
        N_("On a cross, you seem to avoid a claim that would take your pawn home."),
    ),
    _Habit(
        ANNOUNCING,
        {cues.TRUTH_STUNG: 1},
        N_("You seem to bluff less just after you have been caught."),
        N_("You seem to bluff more just after you have been caught."),
    ),
)


def noticed(mean: Values, covariance: Values, accepted: int, challenged: int) -> list[str]:
    """The habits that it is surest of. What it assumes of everybody is left out."""
    found = []
    for habit in _HABITS:
        mix = np.zeros(cues.CUES)
        mix[list(habit.mix)] = list(habit.mix.values())
        believed = mix @ mean[habit.role]
        sureness = (believed - habit.usual) / np.sqrt(mix @ covariance[habit.role] @ mix)
        moved = believed - mix @ cues.PRIOR_MEAN[habit.role]
        moved /= np.sqrt(mix @ cues.PRIOR_COVARIANCE[habit.role] @ mix)
        sentence = habit.above if sureness > 0 else habit.below
        if sentence and abs(sureness) >= _SURE and moved * np.sign(sureness) >= _LEARNED:
            found.append((abs(sureness), _(sentence, claim=habit.claim)))
    habits = [sentence for _sureness, sentence in sorted(found, reverse=True)[:_MOST_HABITS]]
    rate = [_rate(accepted, challenged)] if accepted + challenged >= _FEWEST_ANSWERS else []
    return rate + (habits or [_("It is not yet sure of any habit of yours.")])


def _rate(accepted: int, challenged: int) -> str:
    tenths = round(10 * challenged / (accepted + challenged))
    if tenths == 0:
        return _("So far you have challenged hardly any of its claims.")
    if tenths == 10:
        return _("So far you have challenged nearly all of its claims.")
    return _("So far you have challenged about {tenths} in 10 of its claims.", tenths=tenths)
