"""One two-player turn that wins most from a believed opponent, and keeps a promise against any.

The *promise* is a number that our reward must reach on average, whatever the opponent does. A turn
keeps it by choosing a strategy and a new promise for each outcome, so that the new promise is at
least the old one on average, against every reply. No promise is above the equilibrium value of its
state, and so the equilibrium can always keep it. At the end of a game that value is the reward.
By induction, the mean reward is at least the first promise. Beliefs play no part in that.

The *budget* is how far the promise lies below the equilibrium value. Leaving the equilibrium
spends it. An outcome that follows a mistake of the opponent's can be given more, at no risk.

Both roles are written in sequence form. A side has [situation, option] probabilities, which are
[face, claim] or [claim, answer]. Its *reach* of an outcome is linear in them, and the outcome's
probability is the product of the two sides' reaches.
"""

import numpy as np

from .....envs._kernel import kernel, routine
from .....envs.ciao_ciao._rules import CLAIMS
from .....solvers._simplex import maximise
from .....solvers._state_graph import Values
from ...solver._turn import ACCEPTED, KINDS_OF_FACE, Die

CAUGHT, DOUBTED, OUTCOMES = 1, 2, 3
LINKS = CLAIMS * OUTCOMES  # A turn's outcomes over all claims, in the order of the solver's graph.
_SHIFT = 2  # Makes all values positive, so that giving up any probability is a loss.
_ROUNDING = 1e-9


def reaches_with(die: Die) -> tuple[Values, Values]:
    """For each role, [situation, option, outcome]."""
    announcer = np.zeros((KINDS_OF_FACE, CLAIMS, CLAIMS, OUTCOMES))
    answerer = np.zeros((CLAIMS, 2, CLAIMS, OUTCOMES))
    for claim in range(CLAIMS):
        for face, probability in enumerate(die):
            shown = DOUBTED if face == claim + 1 else CAUGHT
            announcer[face, claim, claim, [ACCEPTED, shown]] = probability
        answerer[claim, 0, claim, ACCEPTED] = answerer[claim, 1, claim, [CAUGHT, DOUBTED]] = 1
    return announcer.reshape(KINDS_OF_FACE, CLAIMS, LINKS), answerer.reshape(CLAIMS, 2, LINKS)


@routine
def reach_of(reaches: Values, strategy: Values) -> Values:
    reach = np.zeros(LINKS)
    for situation in range(reaches.shape[0]):
        for option in range(reaches.shape[1]):
            for link in range(LINKS):
                reach[link] += strategy[situation, option] * reaches[situation, option, link]
    return reach


@kernel
def guarantee(our_reach: Values, theirs: Values, promises: Values) -> float:
    """The mean promise after the turn, if the opponent always takes the option worst for us."""
    total = 0.0
    for situation in range(theirs.shape[0]):
        least = np.inf
        for option in range(theirs.shape[1]):
            mean = 0.0
            for link in range(LINKS):
                mean += our_reach[link] * theirs[situation, option, link] * promises[link]
            least = min(least, mean)
        total += least
    return total


@routine
def _solve(
    ours: Values,
    theirs: Values,
    believed: Values,
    safe: Values,
    budgets: Values,
    hopes: Values,
    promise: float,
) -> Values:
    """The linear program. Its first objective is the promise, and its second the hope.

    Variables: our probabilities; the share of each outcome's reach that goes on with each budget
    but the first; what each of their situations is sure to bring; and the promise that is kept.
    """
    choices, levels = ours.shape[0] * ours.shape[1], budgets.shape[1] - 1
    replies = theirs.shape[0] * theirs.shape[1]
    sure = choices + LINKS * levels
    kept = sure + theirs.shape[0]
    within_reach, one_option = replies, replies + LINKS  # Blocks of rows, after their replies.
    tableau = np.zeros((one_option + ours.shape[0] + 4, kept + 2))
    our_rows, their_rows = ours.reshape(choices, LINKS), theirs.reshape(replies, LINKS)
    for link in range(LINKS):
        shares = choices + link * levels - 1
        for choice in range(choices):
            reach = our_rows[choice, link]
            if reach > 0:
                tableau[within_reach + link, choice] = -reach
                tableau[-1, choice] -= reach * believed[link] * (hopes[link, 0] + _SHIFT)
                for reply in range(replies):
                    tableau[reply, choice] -= (
                        reach * their_rows[reply, link] * (safe[link] + _SHIFT)
                    )
        for level in range(1, levels + 1):
            tableau[within_reach + link, shares + level] = 1
            tableau[-1, shares + level] = -believed[link] * (hopes[link, level] - hopes[link, 0])
            for reply in range(replies):
                tableau[reply, shares + level] = their_rows[reply, link] * budgets[link, level]
    for choice in range(choices):
        row = one_option + choice // ours.shape[1]
        tableau[row, choice] = tableau[row, -1] = 1
    for reply in range(replies):
        tableau[reply, sure + reply // theirs.shape[1]] = 1
    tableau[-4, sure:kept], tableau[-4, kept] = -1, 1
    tableau[-3, kept], tableau[-3, -1] = 1, promise + _SHIFT
    tableau[-2, kept] = -1
    return maximise(tableau)


@routine
def plan_turn(
    ours: Values,
    theirs: Values,
    believed: Values,
    safe: Values,
    budgets: Values,
    hopes: Values,
    promise: float,
    equilibrium: Values,
) -> tuple[Values, Values]:
    """Our [situation, option] probabilities, and the promise after each outcome.

    Args:
        ours, theirs: The reaches of the two roles.
        believed: The reach that we expect of the opponent.
        safe: The equilibrium value of each outcome, to us.
        budgets: [outcome, level]: some budgets to go on with. The first is 0.
        hopes: What we expect to win after the outcome with each of those.
        promise: At most the equilibrium value of this state.
        equilibrium: Our equilibrium strategy here.
    """
    solution = _solve(ours, theirs, believed, safe, budgets, hopes, promise)
    strategy, promises = equilibrium.copy(), safe.copy()
    situations, options = strategy.shape
    for situation in range(situations):
        chosen = solution[situation * options : (situation + 1) * options]
        for option in range(options if ours[situation].any() else 0):  # A die may have no cross.
            strategy[situation, option] = chosen[option] / chosen.sum()
    reach, levels = reach_of(ours, strategy), budgets.shape[1] - 1
    for link in range(LINKS):
        for level in range(levels if reach[link] > _ROUNDING else 0):
            share = solution[strategy.size + link * levels + level] / reach[link]
            promises[link] -= share * budgets[link, level + 1]
    # The proof rests on this check, and not on the simplex method. NaN fails it too.
    spare = guarantee(reach, theirs, promises) - promise
    if not (spare >= -_ROUNDING and np.isfinite(reach.sum())):
        strategy, promises = equilibrium, safe.copy()
        spare = guarantee(reach_of(ours, strategy), theirs, promises) - promise
    for link in range(LINKS):
        promises[link] -= max(spare, 0)
    return strategy, promises
