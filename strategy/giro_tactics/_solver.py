"""Two-rider Giro with a die in the pocket, by value iteration with both pockets in view.

Values are [state, role, mover's pocket - 1, other pocket - 1]: what one player gets before the
mover rolls, in the role of the mover and in the role of the one who waits. A strategy is
[state, pocket - 1, throw rolled, die of the hand]: the probability of keeping that die.
"""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ciaogiro._errors import OutOfReach

from ...envs._game import AnyGame
from ...envs._kernel import routine
from ...envs.giro._race import FACES, SIDES
from ...envs.giro_tactics._game import GiroTactics
from ...envs.giro_tactics._rules import HAND
from ...solvers._solver import Progress, solver_for
from ...solvers._state_graph import Policy, Values
from ...solvers._state_index import ABSENT
from ..giro._odds import MAX_SWEEPS, race_graph
from ..giro._throws import THROW_PROBABILITIES, THROWS
from ._hands import KEPT, PLAYED, tabulate

MOVING, WAITING = 0, 1
MAX_STATES = 15_000  # Mirror images counted once.
_TOLERANCE = 1e-11
_BEST = np.zeros((0, SIDES, len(THROWS), HAND))  # In place of a strategy: choose what is best.

_Links = tuple[NDArray[np.int32], NDArray[np.bool_], NDArray[np.int8]]


@routine
def _sweep(links: _Links, old: Values, new: Values, role: int, strategy: Values) -> None:
    """Look one throw further in one role, where the mover follows `strategy` or else does best."""
    nexts, passes, payoff = links
    payoffs = np.empty((len(THROWS), SIDES, SIDES))  # [throw played, kept, other pocket]
    total = np.empty(SIDES)
    for i in range(len(nexts)):
        for played in range(len(THROWS)):
            after = nexts[i, played]
            for kept in range(SIDES):
                for other in range(SIDES):
                    if after == ABSENT:
                        value = payoff[i, played] * (1.0 if role == MOVING else -1.0)
                    elif passes[i, played]:
                        value = old[after, 1 - role, other, kept]
                    else:
                        value = old[after, role, kept, other]
                    payoffs[played, kept, other] = value
        for pocket in range(SIDES):
            total[:] = 0
            for rolled in range(len(THROWS)):
                played, kept = PLAYED[pocket, rolled], KEPT[pocket, rolled]
                low = payoffs[played[0], kept[0] - 1]
                middle = payoffs[played[1], kept[1] - 1]
                high = payoffs[played[2], kept[2] - 1]
                weight = THROW_PROBABILITIES[rolled]
                if len(strategy):
                    keeps = strategy[i, pocket, rolled]
                    a, b, c = weight * keeps[0], weight * keeps[1], weight * keeps[2]
                    for other in range(SIDES):
                        total[other] += a * low[other] + b * middle[other] + c * high[other]
                else:
                    for other in range(SIDES):
                        total[other] += weight * max(low[other], middle[other], high[other])
            for other in range(SIDES):
                new[i, role, pocket, other] = total[other]


class GiroTacticsSolver:
    """The public states that can follow the start, which is state 0."""

    is_exact, is_quick = False, True

    def __init__(self, game: AnyGame) -> None:
        if not isinstance(game, GiroTactics) or game.num_players != 2:
            cause = f"{game} has no exact solution here: giro_tactics is solved for 2 players"
        elif game.settings.reward != "win":
            cause = "giro_tactics is solved under the `win` reward only"
        else:
            self.game = game
            self.graph = race_graph(game, MAX_STATES)
            return
        raise OutOfReach(
            f"{cause}. For a lower bound on a bot's exploitability, use `ciaogiro eval --attack`."
        )

    @cached_property
    def open_hands(self) -> Values:
        """The values when both play perfectly and see each other's pocket."""
        return self._iterate(_BEST, None)

    def tabulate(self, policy: Policy) -> Values:
        states, chunk = self.graph.states, 128
        parts = []
        for first in range(0, len(states), chunk):
            some = np.repeat(states[first : first + chunk], SIDES, axis=0)
            parts.append(tabulate(self.game, some, np.resize(FACES, len(some)), policy))
        return np.concatenate(parts).reshape(len(states), SIDES, len(THROWS), HAND)

    def best_response(self, theirs: Values) -> Values:
        """The values of a perfect opponent who knows this strategy and sees its pocket."""
        return self._iterate(_BEST, theirs)

    def match(self, ours: Values, theirs: Values) -> Values:
        return self._iterate(ours, theirs)

    def exploitability(self, policy: Policy, progress: Progress | None = None) -> float:
        """An upper bound: no opponent who cannot see the pocket wins more."""
        return float(self.best_response(self.tabulate(policy))[0].mean())

    def responses_by_seat(self, policies: Sequence[Policy]) -> Values:
        first, second = (self.best_response(self.tabulate(policy))[0] for policy in policies)
        return np.array([second[MOVING].mean(), first[WAITING].mean()])

    def _iterate(self, ours: Values, theirs: Values | None) -> Values:
        """Sweep k gives the values with k throws left, so `max_turns` is honoured exactly."""
        links = (self.graph.next, self.graph.passes, self.graph.payoff)
        old, new = np.zeros((2, len(self.graph), 2, SIDES, SIDES))
        for sweeps in range(self.game.settings.max_turns):
            if sweeps == MAX_SWEEPS:
                raise OutOfReach(
                    f"races on this board can outlast {MAX_SWEEPS:,} throws: lower max_turns"
                )
            _sweep(links, old, new, MOVING, ours)
            if theirs is None:
                new[:, WAITING] = -new[:, MOVING]
            else:
                _sweep(links, old, new, WAITING, theirs)
            old, new = new, old
            if np.abs(old - new).max() < _TOLERANCE:
                break
        return old


def shared_solver(game: AnyGame) -> GiroTacticsSolver:
    solver = solver_for(game)
    assert isinstance(solver, GiroTacticsSolver)
    return solver
