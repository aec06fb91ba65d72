"""The exact best response to a member of the crowd that reacts to being caught, for two players.

All that such a member remembers is for how many more turns it is stung. So the solver's way back
through the states serves, with that count beside the state.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ciaogiro._errors import OutOfReach

from .....bots._bot import Bot, Masks
from .....envs._game import AnyGame
from .....envs._kernel import routine
from .....envs._state import Floats
from .....envs.ciao_ciao._rules import CLAIMS
from .....solvers._state_graph import Values
from .....solvers._state_index import ABSENT
from ...solver._turn import (
    Die,
    Strategy,
    TurnDecisions,
    face_probabilities,
    respond_best,
    turn_value,
)
from ...solver._two_players import ANNOUNCING, ANSWERING, shared_solver
from .._past_turns import PastTurns
from ..adaptive._safe_response import CAUGHT, OUTCOMES
from ._habits import Habits, play


class _InOneMood(NamedTuple):
    game: AnyGame
    habits: Habits
    stung: bool

    def probabilities(self, observations: Floats, masks: Masks) -> Values:
        states = self.game.recall_states(observations)
        return play(self.game, self.habits, states, np.full(len(states), self.stung)) * masks


@routine
def _respond(links: Any, order: Any, ours: Strategy, theirs: Strategy, die: Die) -> Values:
    """Fill in our [turns stung, state] strategy against their [is stung, state] one."""
    nexts, passes, payoff = links
    longest = len(ours.announce) - 1
    values, payoffs = np.empty((longest + 1, len(order), 2)), np.empty((CLAIMS, OUTCOMES))
    for i in order:
        for left in range(longest + 1):
            for role in (ANNOUNCING, ANSWERING):
                for link in range(CLAIMS * OUTCOMES):
                    is_caught = role == ANSWERING and link % OUTCOMES == CAUGHT
                    then = longest if is_caught else max(left - 1, 0)
                    value = payoff[i, link] * (1.0 - 2 * role)
                    if nexts[i, link] != ABSENT:
                        value = values[then, nexts[i, link], role ^ passes[i, link]]
                    payoffs[link // OUTCOMES, link % OUTCOMES] = value
                if role == ANNOUNCING:
                    announce, challenge = ours.announce[left, i], theirs.challenge[min(left, 1), i]
                else:
                    announce, challenge = theirs.announce[min(left, 1), i], ours.challenge[left, i]
                respond_best(payoffs, announce, challenge, role, die)
                values[left, i, role] = turn_value(payoffs, announce, challenge, die)
    return values


class ResponseToMember(Bot):
    """Its `value` is what it wins over both seats, in a game that the member begins calm."""

    def __init__(self, game: AnyGame, habits: Habits, turns_stung: int) -> None:
        super().__init__(game, "best response")
        self.history = turns_stung
        solver = shared_solver(game)
        moods = [solver.tabulate(_InOneMood(game, habits, stung)) for stung in (False, True)]
        theirs = Strategy(*map(np.stack, zip(*moods, strict=True)))
        self._ours = Strategy(*(np.zeros((turns_stung + 1, *part.shape)) for part in moods[0]))
        values = _respond(
            solver._links, solver._order, self._ours, theirs, face_probabilities(game)
        )
        self.value = float(values[0, 0].mean())

    def _weights(self, observations: Floats, masks: Masks) -> NDArray[Any]:
        plain = np.ascontiguousarray(observations[:, : self.game.observation_size])
        decisions, graph = TurnDecisions(self.game, plain), shared_solver(self.game).graph
        states = graph.index.find(decisions.states)
        if (states == ABSENT).any():
            raise OutOfReach(f"this {self.name} knows only the states that can follow the start")
        caught = PastTurns.of(self.game, observations).caught(1)
        left = (caught * np.arange(self.history, 0, -1)).max(axis=1)
        chosen = Strategy(*(part[left, states] for part in self._ours))
        return decisions.probabilities(chosen, np.arange(len(states), dtype=np.int32))
