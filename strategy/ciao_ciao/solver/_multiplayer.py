"""Ciao Ciao for three or four players, by backward induction over every state.

The only secret lasts one turn, so a game is a chain of small turns, each solved from the values of
the states that it leads to. Regret matching promises no equilibrium with more than two players.
So each seat's exact best response is carried along, and says how near the strategy found is to one.
"""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from functools import cached_property
from typing import Any, NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from ciaogiro._progress import progress as progress_bar
from ciaogiro._threads import in_threads, on_all_cores

from ....bots._lookahead import LookaheadBot
from ....envs._game import AnyGame
from ....envs._kernel import kernel
from ....envs._state import DICE_DUE, Floats, GameState
from ....envs.ciao_ciao._rules import CLAIMS
from ....solvers._cache import Arrays, cache_path, kept
from ....solvers._solver import Progress, solver_for
from ....solvers._state_graph import Policy, Values
from ....solvers._state_index import Ids
from ._state_space import Located, StateSpace
from ._turn import (
    KINDS_OF_FACE,
    Die,
    Flags,
    Strategy,
    face_probabilities,
    response_value,
    tabulate,
    turn_value,
)
from ._turn_regret_matching import solve_turns

ROUNDS = 200  # Of regret matching, in each turn.
QUICK_STATES = 200_000
_CACHE_VERSION = 1
_SPOT_CHECKS = 512

_Visit = Callable[[Located, list[NDArray[np.intp]]], None]  # Is given a run and its waves.


class Equilibrium(NamedTuple):
    values: Floats  # [row, seat]. The strategy is `equilibrium_turns` of these, bit for bit.
    exploitability: float


@kernel
def _normalise(announce: Values) -> None:
    for i in range(len(announce)):
        for face in range(KINDS_OF_FACE):
            total = announce[i, face].sum()
            for claim in range(CLAIMS):
                announce[i, face, claim] /= total


@kernel
def _write_values(
    payoffs: NDArray[Any],
    strategy: Strategy,
    responds: Flags,
    die: Die,
    rows: Ids,
    values: NDArray[Any],
) -> None:
    """Each turn's value to each place, which plays its best where it `responds`."""
    for i in range(len(rows)):
        announce, challenge = strategy.announce[i], strategy.challenge[i]
        for place in range(values.shape[1]):
            turn = payoffs[i, place], announce, challenge
            if responds[i, place]:
                values[rows[i], place] = response_value(*turn, place, die)
            else:
                values[rows[i], place] = turn_value(*turn, die)


class MultiplayerSolver:
    """The states that can follow the start of the game, or else those that can follow `roots`."""

    is_exact = True

    def __init__(self, game: AnyGame, roots: GameState | None = None) -> None:
        self.game, self._is_whole_game = game, roots is None
        roots = game.new_state()[None] if roots is None else roots
        self.space, self._die = StateSpace(game, roots), face_probabilities(game)
        first = self.space.find(roots[:1])
        assert first is not None
        self.start = int(first.rows[0])
        self.is_quick = self.space.states <= QUICK_STATES

    def equilibrium_turns(self, payoffs: Floats | Values, asked: Flags) -> Strategy:
        strategy = solve_turns(payoffs, asked, ROUNDS, self._die)
        _normalise(strategy.announce)
        return strategy

    @cached_property
    def equilibrium(self) -> Equilibrium:
        if self._is_whole_game:
            arrays = kept(cache_path(self.game, _CACHE_VERSION), self._solve, self._is_right)
        else:
            arrays = self._solve()
        return Equilibrium(arrays["values"], float(arrays["exploitability"]))

    def best_response(self, policy: Policy, progress: Progress | None = None) -> Values:
        """[row, seat]: the most that the seat can expect while the policy plays all the others."""
        best, strategy_at = self.space.new_values(np.float64), self._tabulator(policy)

        def visit(run: Located, waves: list[NDArray[np.intp]]) -> None:
            strategy = strategy_at(run)
            for wave in waves:
                self._respond(best, run.take(wave), strategy.take(wave))

        # A user's policy is asked on the caller's thread alone.
        self._sweep(visit, getattr(policy, "thread_safe", False), "best response", progress)
        return best

    def exploitability(self, policy: Policy, progress: Progress | None = None) -> float:
        return float(self.best_response(policy, progress)[self.start].mean())

    def responses_by_seat(self, policies: Sequence[Policy]) -> Values:
        """[seat]: what a perfect player wins there, while each other seat plays its policy."""
        if len(set(policies)) == 1:
            return self.best_response(policies[0])[self.start]
        # A row does not say which seat moves, but the responder's seat and place together do.
        space, seats = self.space, np.arange(len(policies))
        best = [space.new_values(np.float64 if self.is_quick else np.float32) for _ in seats]

        def visit(run: Located, waves: list[NDArray[np.intp]]) -> None:
            plays = [tabulate(self.game, space.states_at(run), policy) for policy in policies]
            asked = np.stack([play.challenge for play in plays], axis=1)  # [state, seat, place]
            by_mover = [
                Strategy(play.announce, asked[:, np.roll(seats, -mover), seats])
                for mover, play in enumerate(plays)
            ]
            for wave in waves:
                located = run.take(wave)
                for responder, values in enumerate(best):
                    by_place = []
                    for place in seats:
                        self._respond(values, located, by_mover[responder - place].take(wave))
                        by_place.append(values[located.rows, place])
                    values[located.rows] = np.column_stack(by_place)

        is_safe = all(getattr(policy, "thread_safe", False) for policy in policies)
        self._sweep(visit, is_safe, "best responses", None)
        return np.array([best[seat][self.start, seat] for seat in seats], np.float64)

    def _tabulator(self, policy: Policy) -> Callable[[Located], Strategy]:
        """How the policy plays each run of a sweep."""
        space = self.space
        if not (isinstance(policy, LookaheadBot) and policy.planner.rival is None):
            return lambda run: tabulate(self.game, space.states_at(run), policy)
        # Asked turn by turn, a lookahead bot would value each state several times over.
        estimates, solve = space.new_values(np.float32), cast(Any, policy.planner).solve

        def solved(run: Located) -> Strategy:
            states = space.states_at(run)
            states[:, DICE_DUE] = 1
            estimates[run.rows] = policy.estimate(states)
            return solve(space.payoffs(estimates, run), space.asked(run))

        return solved

    def _solve(self) -> Arrays:
        values, best = self.space.new_values(np.float32), self.space.new_values(np.float32)

        def visit(run: Located, waves: list[NDArray[np.intp]]) -> None:
            for wave in map(run.take, waves):
                self._respond(best, wave, self._play(values, wave, wave.rows, values))

        self._sweep(visit, True, f"solving {self.game}", None)
        return {"values": values, "exploitability": best[self.start].mean(dtype=np.float64)}

    def _play(self, values: Floats, located: Located, rows: Ids, out: Floats) -> Strategy:
        """Solve these turns from the `values` of what follows, and write theirs to `out[rows]`."""
        payoffs, asked = self.space.payoffs(values, located), self.space.asked(located)
        strategy = self.equilibrium_turns(payoffs, asked)
        _write_values(payoffs, strategy, np.zeros_like(asked), self._die, rows, out)
        return strategy

    def _respond(self, best: NDArray[Any], located: Located, strategy: Strategy) -> None:
        takes_part = self.space.asked(located)
        takes_part[:, 0] = True
        _write_values(
            self.space.payoffs(best, located), strategy, takes_part, self._die, located.rows, best
        )

    def _is_right(self, arrays: Arrays) -> bool:
        """Whether this code on this machine finds a sample of the stored values again."""
        space, values = self.space, arrays["values"]
        if (values.shape, values.dtype) != ((space.size, self.game.num_players), np.float32):
            return False
        rows = np.linspace(space.size - space.states, space.size - 1, _SPOT_CHECKS)
        located = space.at_rows(rows.astype(np.int32))
        again = np.empty((_SPOT_CHECKS, self.game.num_players), np.float32)
        self._play(values, located, np.arange(_SPOT_CHECKS, dtype=np.int32), again)
        return np.array_equal(again, values[located.rows]) and "exploitability" in arrays

    def _sweep(self, visit: _Visit, is_safe: bool, title: str, progress: Progress | None) -> None:
        """Visit every state after all those that it leads to."""

        def work(rows: range) -> int:
            for run, waves in self.space.runs(rows):
                visit(run, waves)
            return len(rows)

        with ExitStack() as stack:
            if progress is None and not self.is_quick:
                progress = stack.enter_context(progress_bar(title))
            stack.enter_context(on_all_cores())
            done = 0
            for layer in self.space.layers():
                for count in in_threads(work, layer, is_safe and not self.is_quick):
                    done += count
                    if progress:
                        progress(done / self.space.states)


def shared_multiplayer_solver(game: AnyGame) -> MultiplayerSolver:
    solver = solver_for(game)
    assert isinstance(solver, MultiplayerSolver)
    return solver
