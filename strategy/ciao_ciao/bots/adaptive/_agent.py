"""The agent `adaptive`: it learns its opponent, and answers it within a promised worst case.

Each of its decisions is in a turn of its own. So it learns from the turn of its last decision,
takes up the promise that it made for that outcome, and plans the turn under way.
"""

from functools import lru_cache
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ciaogiro._errors import InputError, OutOfReach

from .....bots._agent import StatefulBot, map_state
from .....bots._bot import Masks, State
from .....envs._game import AnyGame
from .....envs._kernel import routine
from .....envs._state import NOBODY, Floats, GameState, Rules
from .....envs.ciao_ciao._rules import CLAIMS, ON_PODIUM, PAWNS
from .....solvers._state_graph import Values
from .....solvers._state_index import ABSENT, Ids
from ...solver._turn import ACCEPTED, Flags, Strategy, TurnDecisions, face_probabilities
from ...solver._two_players import ANNOUNCING, ANSWERING, shared_solver
from .._exact import nash
from .._past_turns import UNSEEN, PastTurns
from ._beliefs import faded, learn, predict, visible_events
from ._cues import PRIOR_COVARIANCE, PRIOR_MEAN, announcing_cues, answering_cues
from ._notes import noticed
from ._safe_response import CAUGHT, DOUBTED, LINKS, OUTCOMES, plan_turn, reach_of, reaches_with

WORST_CASE = 0.1
_START = 0  # The solver's number for the first state.
# The value of keeping a budget for later. With these shares of all that could still be lost, it
# expects these shares of what a best response adds to `nash`. An empty budget has some value too,
# since the opponent's mistakes will refill it. Fitted to the crowd's members 0 to 199.
_BUDGETS = np.array([0, 0.03, 0.1, 0.25, 0.6])
_GAINS = np.array([0.35, 0.62, 0.82, 0.95, 1])


class Memory(NamedTuple):
    """The agent's state, with one row for each seat. The last four are about its last decision."""

    mean: Values  # [the opponent's role, cue]
    covariance: Values  # [the opponent's role, cue, cue]
    answers: NDArray[np.int64]  # How many of its claims were accepted, and how many challenged.
    node: Ids  # The game's state, by its number in the solver's graph. Or ABSENT.
    role: NDArray[np.int64]
    stung: Flags  # Whether the opponent had lately been caught.
    promises: Values  # [outcome]


class _Solution(NamedTuple):
    """The solved game, by the nodes of its graph. Values are [node, role]."""

    states: GameState
    rules: Rules
    next: Ids
    passes: Flags
    payoff: NDArray[np.int8]
    events: tuple[Values, Values, Values]
    reaches: tuple[Values, Values]
    perfect: tuple[Values, Values]  # For each role, [node, situation, option].
    safe: Values  # The equilibrium's.
    modest: Values  # The equilibrium's against the opponent of the prior.
    greedy: Values  # A best response's against that opponent.


@routine
def _cues_at(solved: _Solution, node: Any, role: Any, stung: Any) -> Values:
    perfect = solved.perfect[role][node]
    if role == ANNOUNCING:
        return announcing_cues(solved.states[node], solved.rules, stung, perfect)
    return answering_cues(solved.states[node], solved.rules, stung, perfect)


@routine
def _expected_play(solved: _Solution, role: int, weights: Values) -> Values:
    play = np.empty_like(solved.perfect[role])
    for node in range(len(play)):
        _copy(predict(_cues_at(solved, node, role, np.bool_(False)), weights), play[node])
    return play


@routine
def _copy(source: Values, target: Values) -> None:
    """Numba takes seconds to compile an assignment to a slice."""
    for row in range(source.shape[0]):
        for column in range(source.shape[1]):
            target[row, column] = source[row, column]


def _as_strategy(announce: Values, answer: Values) -> Strategy:
    return Strategy(announce, np.stack([np.zeros_like(answer[..., 1]), answer[..., 1]], axis=1))


@lru_cache(maxsize=4)
def _solution_of(game: AnyGame) -> _Solution:
    solver = shared_solver(game)
    graph, (perfect, safe) = solver.graph, solver.equilibrium
    answer = np.stack([1 - perfect.challenge[:, 1], perfect.challenge[:, 1]], axis=-1)
    links = graph.next, graph.passes, graph.payoff
    die = face_probabilities(game)
    rules = graph.states, game.rules, *links, visible_events(die), reaches_with(die)
    solved = _Solution(*rules, (perfect.announce, answer), *[safe] * 3)
    usual = _as_strategy(*(_expected_play(solved, *prior) for prior in enumerate(PRIOR_MEAN)))
    modest, greedy = solver.match(perfect, usual), solver.best_response(usual)[1]
    return solved._replace(modest=modest, greedy=greedy)


@routine
def _learn_turns(
    solved: _Solution, memory: Memory, rows: NDArray[np.intp], links: Any, dice: Any
) -> None:
    which_claim, which_face, which_answer = solved.events
    for row in rows:
        node, role = np.int64(memory.node[row]), 1 - memory.role[row]
        claim, challenged = links[row] // OUTCOMES, np.int64(links[row] % OUTCOMES != ACCEPTED)
        cues = _cues_at(solved, node, role, memory.stung[row])
        mean, covariance = memory.mean[row, role], memory.covariance[row, role]
        if role == ANNOUNCING:
            learn(cues, which_claim, claim, mean, covariance)
            if dice[row] != UNSEEN:
                learn(cues, which_face[claim], dice[row], mean, covariance)
        elif solved.states[node, PAWNS + 1] + solved.states[node, ON_PODIUM + 1] > 0:  # Is asked.
            learn(cues, which_answer[claim], challenged, mean, covariance)
            memory.answers[row, challenged] += 1


@routine
def _prospects(solved: _Solution, node: Any, role: Any) -> tuple[Values, Values, Values]:
    """For each outcome: its equilibrium value, some budgets, and what each of those may win."""
    safe, budgets = np.empty(LINKS), np.empty((LINKS, len(_BUDGETS)))
    hopes = np.empty_like(budgets)
    for link in range(LINKS):
        after = solved.next[node, link], role ^ solved.passes[node, link]
        if after[0] == ABSENT:
            safe[link] = low = high = solved.payoff[node, link] * (1.0 - 2 * role)
        else:
            safe[link], low, high = solved.safe[after], solved.modest[after], solved.greedy[after]
        for level in range(len(_BUDGETS)):
            budgets[link, level] = _BUDGETS[level] * (1 + safe[link])
            hopes[link, level] = low + _GAINS[level] * (high - low)
    return safe, budgets, hopes


@routine
def _plan_turns(
    solved: _Solution, memory: Memory, promises: Values, plans: tuple[Values, Values]
) -> None:
    reaches = solved.reaches
    for row in range(len(promises)):
        node, role = np.int64(memory.node[row]), memory.role[row]
        if node == ABSENT:
            continue
        ours, theirs, perfect = reaches[role], reaches[1 - role], solved.perfect[role][node]
        cues = _cues_at(solved, node, 1 - role, memory.stung[row])
        believed = reach_of(theirs, predict(cues, memory.mean[row, 1 - role]))
        safe, budgets, hopes = _prospects(solved, node, role)
        plan, after = plan_turn(
            ours, theirs, believed, safe, budgets, hopes, promises[row], perfect
        )
        _copy(plan, plans[role][row])
        for link in range(LINKS):
            memory.promises[row, link] = after[link]


class Adaptive(StatefulBot):
    """`adaptive`, or `adaptive-N` with a worst case of N hundredths."""

    history = 4  # One turn to learn from, and two rounds to tell whether the opponent is stung.
    _settable = ("name", "worst_case")

    def __init__(self, game: AnyGame, name: str) -> None:
        super().__init__(game, name)
        if game.num_players != 2:
            raise OutOfReach(f"{name} plays two-player Ciao Ciao, not {game}. Use the bot `best`.")
        hundredths = name.partition("-")[2]
        self.worst_case = int(hundredths) / 100 if hundredths else WORST_CASE
        self._nash = nash(game, name)
        # All compiling is done here, and not while a person waits for the first move.
        seen, masks = game.observe_states(game.new_state()[None])
        no_turns = (0, 0), (0, self.history * game.turn_size)
        self._step(np.pad(seen, no_turns), masks, self.initial_state(1))

    @property
    def worst_case(self) -> float:
        """The most that any opponent can expect to win in a game. A change holds from the next."""
        return self._worst_case

    @worst_case.setter
    def worst_case(self, most: float) -> None:
        if isinstance(most, bool) or not isinstance(most, Real) or not 0 <= float(most) <= 1:
            raise InputError(f"{self.name}'s worst_case must be a number from 0 to 1, not {most!r}")
        self._worst_case = float(most)

    def initial_state(self, count: int) -> Memory:
        return Memory(
            mean=np.tile(PRIOR_MEAN, (count, 1, 1)),
            covariance=np.tile(PRIOR_COVARIANCE, (count, 1, 1, 1)),
            answers=np.zeros((count, 2), np.int64),
            node=np.full(count, ABSENT, np.int32),
            role=np.zeros(count, np.int64),
            stung=np.zeros(count, np.bool_),
            promises=np.zeros((count, LINKS)),
        )

    def noticed(self, state: State) -> list[str]:
        """What it has noticed, in sentences that address the opponent. `state` has one row."""
        memory = self._memory(self._rows(state, 1, f"the state given to {self.name}"))
        return noticed(memory.mean[0], memory.covariance[0], *memory.answers[0].tolist())

    def _memory(self, state: State) -> Memory:
        """A copy of the state. Compiled code checks no bounds, so it is checked here."""
        blank, nodes = self.initial_state(0), len(_solution_of(self.game).states)
        forms = [(a.shape[1:], a.dtype) for a in state] if isinstance(state, tuple) else None
        if forms == [(array.shape[1:], array.dtype) for array in blank]:
            memory = map_state(np.ndarray.copy, Memory(*state))
            if ((memory.node >= ABSENT) & (memory.node < nodes) & (memory.role >> 1 == 0)).all():
                return memory
        raise InputError(f"the state given to {self.name} is not one that it made for {self.game}")

    def _step(self, observations: Floats, masks: Masks, state: State) -> tuple[NDArray[Any], State]:
        game, solved, memory = self.game, _solution_of(self.game), self._memory(state)
        plain = np.ascontiguousarray(observations[:, : game.observation_size])
        decisions, past = TurnDecisions(game, plain), PastTurns.of(game, observations)
        nodes = shared_solver(game).graph.index.find(decisions.states)
        roles = np.where(masks[:, 0], ANNOUNCING, ANSWERING)

        links, is_known = _last_outcomes(solved, memory, past, nodes, roles)
        _learn_turns(solved, memory, np.flatnonzero(is_known), links, past.die[:, 0].copy())
        promises = self._promises(solved, memory, nodes, roles, links, is_known)
        anew = nodes == _START
        memory.mean[anew], memory.covariance[anew] = faded(
            memory.mean[anew], memory.covariance[anew]
        )

        memory = memory._replace(node=nodes, role=roles, stung=past.caught(1).any(axis=1))
        announce, answer = (np.zeros((len(nodes), *side.shape[:2])) for side in solved.reaches)
        _plan_turns(solved, memory, promises, (announce, answer))
        rows = np.arange(len(nodes), dtype=np.int32)
        weights = decisions.probabilities(_as_strategy(announce, answer), rows)
        if (unsolved := nodes == ABSENT).any():  # Set up in a position that no game reaches.
            weights[unsolved] = self._nash.probabilities(plain[unsolved], masks[unsolved])
        return weights, memory

    def _promises(
        self,
        solved: _Solution,
        memory: Memory,
        nodes: Ids,
        roles: Any,
        links: Any,
        is_known: Flags,
    ) -> Values:
        """What it must keep in this turn. Where it has lost the thread, that is the whole value."""
        safe, most = solved.safe[nodes, roles], self.worst_case
        promises = np.where(is_known, memory.promises[np.arange(len(nodes)), links], safe)
        promises = np.where(memory.node == ABSENT, safe - most, promises)
        # The better seat gets more of the budget, so that the worst case holds in each if it can.
        promises = np.where(nodes == _START, safe - most - safe.clip(-most, most), promises)
        return np.clip(promises, -1, safe)


def _last_outcomes(
    solved: _Solution, memory: Memory, past: PastTurns, nodes: Ids, roles: NDArray[np.int64]
) -> tuple[NDArray[np.int64], Flags]:
    """The newest turn's outcome, and whether that leads from the last decision to this one."""
    announcer, claim, challenger, die = (part[:, 0] for part in past)
    outcomes = np.where(challenger == NOBODY, ACCEPTED, np.where(die == claim, DOUBTED, CAUGHT))
    links = (claim - 1) % CLAIMS * OUTCOMES + outcomes
    after, passes = solved.next[memory.node, links], solved.passes[memory.node, links]
    goes_on = (after == nodes) & (roles == memory.role ^ passes)
    fits = np.where(nodes == _START, after == ABSENT, goes_on)
    return links, fits & (memory.node != ABSENT) & (announcer == memory.role)
