"""Exact values of Giro with a die in the pocket for two, against one bot or a strong stand-in."""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ....bots._bot import Bot, RandomBot
from ....envs._game import AnyGame
from ....envs._state import TO_ACT
from ....envs.giro._race import SIDES
from ....envs.giro_tactics._rules import HAND, POCKET
from ....evaluation.aivat._estimator import GameValues
from ....evaluation.records._moves import Moves, Numbers
from ....evaluation.records._replay import Replay
from ....solvers._state_graph import Values
from ...giro._throws import THROW_PROBABILITIES
from .._hands import KEPT, PLAYED, hands_at
from .._heuristic import GiroTacticsHeuristic
from .._solver import MOVING, WAITING, shared_solver
from ._among_equals import MOVES_AT_ONCE


class _Turns(NamedTuple):
    """Every turn whose dice were rolled. Pockets are faces less one."""

    state: Numbers
    role: Numbers  # The player's.
    pocket: Numbers  # The mover's.
    other: Numbers
    rolled: Numbers


class AgainstBot:
    is_estimate = False

    def __init__(self, game: AnyGame, bot: Bot | None) -> None:
        self._solver = solver = shared_solver(game)
        self._graph, self.knows_bot = solver.graph, bot is not None
        self._theirs = self._strong if bot is None else solver.tabulate(bot)

    @cached_property
    def _strong(self) -> Values:
        """The strategy that keeps what is best with open hands, averaged over the other pocket."""
        states = np.arange(len(self._graph))
        payoffs = self._payoffs(self._solver.open_hands, states, np.full_like(states, MOVING))
        return np.eye(HAND)[payoffs.mean(axis=-1)[:, PLAYED, KEPT - 1].argmax(axis=-1)]

    @cached_property
    def _best(self) -> Values:
        return self._solver.best_response(self._theirs)

    @cached_property
    def _riders(self) -> list[tuple[Values, Values]]:
        """An ordinary rider, a careless one and a strong one, each with its values."""
        solver = self._solver
        bots = GiroTacticsHeuristic(solver.game, "heuristic"), RandomBot(solver.game, "random")
        strategies = [*map(solver.tabulate, bots), self._strong]
        return [(strategy, solver.match(strategy, self._theirs)) for strategy in strategies]

    def values_in(self, game: Replay) -> GameValues:
        turns = self._turns(Moves.of([game]))
        after = self._payoffs(self._best, turns.state, turns.role)
        belief = np.full(SIDES, 1 / SIDES)  # About the bot's pocket.
        before_move, action_values = [], {}
        for i, (state, role, pocket, other, rolled) in enumerate(zip(*turns, strict=True)):
            throws = dict(zip(KEPT[pocket, rolled].tolist(), PLAYED[pocket, rolled], strict=True))
            values = self._best[state, role]
            if role == MOVING:
                before_move.append(values[pocket] @ belief)
                action_values[i] = {f: after[i, t, f - 1] @ belief for f, t in throws.items()}
            else:
                before_move.append(belief @ values[:, other])
                belief = self._revised(belief, state, throws[game.record.moves[i].action])
        return GameValues(before_move, action_values)

    def _revised(self, belief: Values, state: int, played: int) -> Values:
        """The probability of each face in the bot's pocket, once it is seen to play this throw."""
        # The trace stands for a throw that a stand-in never plays.
        joint = belief[:, None, None] * THROW_PROBABILITIES[:, None] * (self._theirs[state] + 1e-12)
        fits = np.equal(PLAYED, played)
        kept = np.bincount(KEPT[fits] - 1, joint[fits], SIDES)
        return kept / kept.sum()

    def pieces(self, moves: Moves) -> Iterator[Iterator[tuple[Values, Values, Values]]]:
        return map(self._models, moves.pieces(MOVES_AT_ONCE))

    def _models(self, moves: Moves) -> Iterator[tuple[Values, Values, Values]]:
        state, role, pocket, other, _ = self._turns(moves)
        rows, is_own = np.arange(len(state))[:, None, None], (role == MOVING)[:, None, None]
        choices = rows, PLAYED[pocket], KEPT[pocket] - 1, other[:, None, None]
        for rider, values in self._riders:
            keeps = np.where(is_own, rider[state, pocket], self._theirs[state, pocket])
            of_pockets = values[0, role, pocket, other] - values[0].mean(axis=(1, 2))[role]
            yield self._payoffs(values, state, role)[choices], keeps, of_pockets

    def _payoffs(self, values: Values, states: Numbers, roles: Numbers) -> Values:
        """[turn, throw played, die kept, other pocket]."""
        payoffs = self._graph.values_after(values, states, roles)
        passes = self._graph.passes[states]
        payoffs[passes] = payoffs[passes].swapaxes(-1, -2)
        return payoffs

    def _turns(self, moves: Moves) -> _Turns:
        states, mover, public = moves.states, moves.states[:, TO_ACT], moves.states.copy()
        public[:, POCKET:] = 0
        role = np.where(mover == moves.player[moves.games], MOVING, WAITING)
        other = states[np.arange(len(states)), POCKET + 1 - mover].astype(np.intp) - 1
        pocket, rolled = hands_at(states)
        return _Turns(self._graph.find(public).astype(np.intp), role, pocket, other, rolled)
