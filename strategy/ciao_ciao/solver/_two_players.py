"""Two-player Ciao Ciao, exactly: the equilibrium, best responses, and the value of a match.

All three go backwards through the states. Values are [state, role]: what one player gets from a
state in the role of its announcer, and in the role of the one who answers.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ciaogiro._errors import OutOfReach

from ....envs._game import AnyGame
from ....envs._kernel import kernel
from ....envs._state import DICE_DUE, TO_ACT, Floats, GameState
from ....envs.ciao_ciao._game import CiaoCiao
from ....envs.ciao_ciao._rules import CLAIM, CLAIMS, DIE, PAWNS, POSITION
from ....solvers._solver import Progress, solver_for
from ....solvers._state_graph import Policy, StateGraph, Values
from ....solvers._state_index import ABSENT
from ._multiplayer import MultiplayerSolver
from ._turn import (
    KINDS_OF_FACE,
    Die,
    Flags,
    Strategy,
    face_probabilities,
    respond_best,
    successors,
    tabulate,
    turn_value,
)
from ._turn_minimax import (
    OUTCOMES,
    SLIPPING_ANNOUNCE,
    SLIPPING_CHALLENGE,
    Workspace,
    announce_safely,
    challenge_safely,
    new_workspace,
)

ANNOUNCING, ANSWERING = 0, 1
IS_TRUE = np.arange(KINDS_OF_FACE)[:, None] == np.arange(1, CLAIMS + 1)  # [face, claim]
MAX_STATES = 1_000_000  # Mirror images counted once.
_MODEL_BRIDGES = (1, 4)  # The first is quick to count, and the second is nearer the mark.

_Links = tuple[NDArray[np.int32], NDArray[np.bool_], NDArray[np.int8]]
_Order = NDArray[np.intp]


@kernel
def _write_payoffs(links: _Links, values: Values, state: int, role: int, payoffs: Values) -> None:
    """The value of each [claim, outcome] of a state to the player in `role`."""
    nexts, passes, payoff = links
    for link in range(nexts.shape[1]):
        claim, outcome = link // OUTCOMES, link % OUTCOMES
        if nexts[state, link] == ABSENT:
            payoffs[claim, outcome] = payoff[state, link] * (1 if role == ANNOUNCING else -1)
        else:
            payoffs[claim, outcome] = values[nexts[state, link], role ^ passes[state, link]]


@kernel
def _equilibrium(
    links: _Links,
    order: _Order,
    play: Strategy,
    die: Die,
    work: Workspace,
    payoffs: tuple[Values, Values],
    both_values: tuple[Values, Values],
) -> None:
    (safe, hopeful), (values, against_slips), (announce, challenge) = payoffs, both_values, play
    for i in order:
        _write_payoffs(links, values, i, ANSWERING, safe)
        _write_payoffs(links, against_slips, i, ANSWERING, hopeful)
        challenge_safely(safe, hopeful, challenge[i], die, work)
        against_slips[i, ANSWERING] = turn_value(hopeful, SLIPPING_ANNOUNCE, challenge[i], die)
        _write_payoffs(links, values, i, ANNOUNCING, safe)
        _write_payoffs(links, against_slips, i, ANNOUNCING, hopeful)
        announce_safely(safe, hopeful, announce[i], die, work)
        against_slips[i, ANNOUNCING] = turn_value(hopeful, announce[i], SLIPPING_CHALLENGE, die)
        values[i, ANNOUNCING] = turn_value(safe, announce[i], challenge[i], die)
        values[i, ANSWERING] = -values[i, ANNOUNCING]


@kernel
def _match(
    links: _Links,
    order: _Order,
    ours: tuple[Values, ...],
    theirs: tuple[Values, ...],
    respond: bool,
    die: Die,
    payoffs: Values,
    values: Values,
) -> None:
    """Our values against theirs. With `respond`, ours is first overwritten by the best response."""
    for i in order:
        for role in (ANNOUNCING, ANSWERING):
            announce = (ours if role == ANNOUNCING else theirs)[0][i]
            challenge = (theirs if role == ANNOUNCING else ours)[1][i]
            _write_payoffs(links, values, i, role, payoffs)
            if respond:
                respond_best(payoffs, announce, challenge, role, die)
            values[i, role] = turn_value(payoffs, announce, challenge, die)


@kernel
def _pass_on(links: _Links, order: _Order, outcomes: Values, visits: Values) -> None:
    """Carry each state's visits forwards, by the probabilities of its [state, role, link]."""
    nexts, passes, _ = links
    for i in order[::-1]:
        for link in range(nexts.shape[1]):
            if nexts[i, link] != ABSENT:
                for role in (ANNOUNCING, ANSWERING):
                    flow = visits[i, role] * outcomes[i, role, link]
                    visits[nexts[i, link], role ^ passes[i, link]] += flow


def _graph_of(game: CiaoCiao, roots: GameState, limit: int) -> StateGraph:
    return StateGraph(game, roots, lambda states: successors(game, states)[0], limit)


def foretell_states(game: AnyGame, limit: int) -> None:
    """Raise `OutOfReach` where there will be more states than `limit`, without listing them.

    The count grows with the square of the bridge, so short bridges foretell it.
    """
    planks = game.settings.planks
    for short in (length for length in _MODEL_BRIDGES if length < planks):
        model = CiaoCiao(2, game.settings.model_copy(update={"planks": short}))
        _graph_of(model, model.new_state()[None], limit * (short + 1) ** 2 // (planks + 1) ** 2)


class CiaoCiaoSolver:
    """The states that can follow the start, which is state 0, and any `extra_roots`."""

    is_exact = is_quick = True

    def __init__(self, game: AnyGame, extra_roots: GameState | None = None) -> None:
        if not isinstance(game, CiaoCiao) or game.num_players != 2:
            raise OutOfReach(f"this needs two-player ciao_ciao, not {game}")
        self.game, self._die = game, face_probabilities(game)
        self.die = np.array(self._die)
        self.roots = game.new_state()[None]
        if extra_roots is not None:
            self.roots = np.concatenate([self.roots, extra_roots])
        self.graph = self._explore(game)
        self._links = (self.graph.next, self.graph.passes, self.graph.payoff)
        # Every turn takes a pawn out of the race or else moves one forward, so there is no cycle.
        states = self.graph.states
        racing, advanced = (states[:, field : field + 2].sum(axis=1) for field in (PAWNS, POSITION))
        self._order = np.lexsort((-advanced, racing))

    def _explore(self, game: CiaoCiao) -> StateGraph:
        try:
            foretell_states(game, MAX_STATES)
            return _graph_of(game, self.roots, MAX_STATES)
        except OutOfReach:
            raise OutOfReach(
                f"with these settings Ciao Ciao has more states than the solver's limit of "
                f"{2 * MAX_STATES:,}. Lower planks, pawns or pawns_to_win; or, for a lower bound "
                "on a bot's exploitability, use `ciaogiro eval --attack`."
            ) from None

    @cached_property
    def equilibrium(self) -> tuple[Strategy, Values]:
        strategy = Strategy.blank(len(self.graph), 2)
        payoffs, values = np.empty((2, CLAIMS, OUTCOMES)), np.empty((2, len(self.graph), 2))
        work = new_workspace(), (payoffs[0], payoffs[1]), (values[0], values[1])
        _equilibrium(self._links, self._order, strategy, self._die, *work)
        return strategy, values[0].copy()

    @cached_property
    def equilibrium_visits(self) -> Values:
        """As `visits`, for the first mover in one game of perfect play."""
        return self.visits(self.equilibrium[0], self.equilibrium[0], (1, 0))

    @cached_property
    def is_answered(self) -> Flags:
        """[state]: whether the other may challenge."""
        return successors(self.game, self.graph.states)[1][:, 1]

    def tabulate(self, policy: Policy) -> Strategy:
        return tabulate(self.game, self.graph.states, policy)

    def best_response(self, theirs: Strategy) -> tuple[Strategy, Values]:
        ours = Strategy.blank(len(self.graph), 2)
        return ours, self.match(ours, theirs, respond=True)

    def match(self, ours: Strategy, theirs: Strategy, respond: bool = False) -> Values:
        payoffs, values = np.empty((CLAIMS, OUTCOMES)), np.empty((len(self.graph), 2))
        _match(self._links, self._order, (*ours,), (*theirs,), respond, self._die, payoffs, values)
        return values

    def payoffs(self, values: Values, states: NDArray[Any], roles: ArrayLike) -> Values:
        """[state, claim, outcome]: the value after the turn, to the player in each one's role."""
        return self.graph.values_after(values, states, roles).reshape(-1, CLAIMS, OUTCOMES)

    def answered(self, values: Values, states: NDArray[Any], role: int) -> tuple[Values, Values]:
        """[state, face, claim]: the value if the claim is accepted, and if it is challenged."""
        accepted, caught, doubted = np.moveaxis(self.payoffs(values, states, role)[:, None], -1, 0)
        return accepted, np.where(IS_TRUE, doubted, caught)

    def outcomes(self, announce: Values, challenge: Values) -> Values:
        """[state, link]: the probability that the turn leads along each of the graph's links."""
        bluff, truth = np.einsum("sfc,kfc->ksc", announce, self.die[:, None] * [~IS_TRUE, IS_TRUE])
        doubt = challenge[:, 1]
        each = (bluff + truth) * (1 - doubt), bluff * doubt, truth * doubt
        return np.stack(each, axis=-1).reshape(len(announce), -1)

    def visits(self, ours: Strategy, theirs: Strategy, starts: tuple[float, float]) -> Values:
        """[state, our role]: how often play comes there, in `starts` games begun in each role."""
        pairs = (ours.announce, theirs.challenge), (theirs.announce, ours.challenge)
        outcomes = np.stack([self.outcomes(*pair) for pair in pairs], axis=1)
        visits = np.zeros((len(self.graph), 2))
        visits[0] = starts
        _pass_on(self._links, self._order, outcomes, visits)
        return visits

    def questions(self) -> tuple[Floats, NDArray[np.int8], Flags]:
        """The observation and mask of every decision, and which [state, face or claim] has one."""
        states = np.repeat(self.graph.states[:, None], KINDS_OF_FACE + CLAIMS, axis=1)
        rolled, claimed = states[:, :KINDS_OF_FACE], states[:, KINDS_OF_FACE:]
        states[..., DICE_DUE], rolled[..., DIE] = 0, range(KINDS_OF_FACE)
        claimed[..., TO_ACT], claimed[..., CLAIM] = 1, range(1, CLAIMS + 1)
        exists = np.empty(states.shape[:2], np.bool_)
        exists[:, :KINDS_OF_FACE] = self.die > 0
        exists[:, KINDS_OF_FACE:] = self.is_answered[:, None]
        return *self.game.observe_states(states[exists]), exists

    def exploitability(self, policy: Policy, progress: Progress | None = None) -> float:
        return float(self.best_response(self.tabulate(policy))[1][0].mean())

    def responses_by_seat(self, policies: Sequence[Policy]) -> Values:
        best = {policy: self.best_response(self.tabulate(policy))[1] for policy in set(policies)}
        return np.array([best[policies[1]][0, ANNOUNCING], best[policies[0]][0, ANSWERING]])


def new_solver(game: AnyGame) -> CiaoCiaoSolver | MultiplayerSolver:
    return CiaoCiaoSolver(game) if game.num_players == 2 else MultiplayerSolver(game)


def shared_solver(game: AnyGame) -> CiaoCiaoSolver:
    solver = solver_for(game) if game.num_players == 2 else CiaoCiaoSolver(game)
    assert isinstance(solver, CiaoCiaoSolver)
    return solver
