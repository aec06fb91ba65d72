"""Bots that look their moves up in an exact solution of Ciao Ciao."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ciaogiro._errors import OutOfReach

from ....bots._bot import Bot, Masks
from ....envs._game import AnyGame
from ....envs._state import Floats, GameState
from ....solvers._state_index import ABSENT, distinct
from ..solver._multiplayer import MultiplayerSolver, shared_multiplayer_solver
from ..solver._turn import Strategy, TurnDecisions, face_probabilities, tabulate
from ..solver._two_players import CiaoCiaoSolver, shared_solver
from ._lookahead import best_responses


class ExactBot(Bot):
    """Plays the strategy that `work_out` finds with the two-player solver."""

    def __init__(
        self, game: AnyGame, name: str, work_out: Callable[[CiaoCiaoSolver], Strategy]
    ) -> None:
        super().__init__(game, name)
        solver = shared_solver(game)
        self._work_out = work_out
        self._solution = solver, work_out(solver)

    def _weights(self, observations: Floats, masks: Masks) -> NDArray[Any]:
        decisions, (solver, strategy) = TurnDecisions(self._game, observations), self._solution
        rows = solver.graph.index.find(decisions.states)
        if (rows == ABSENT).any():  # A game was set up in a position that the start cannot reach.
            roots = np.concatenate([solver.roots[1:], decisions.states[rows == ABSENT]])
            solver = CiaoCiaoSolver(self._game, roots)
            strategy = self._work_out(solver)
            self._solution = solver, strategy
            rows = solver.graph.index.find(decisions.states)
        return decisions.probabilities(strategy, rows)


class MultiplayerBot(Bot):
    """Plays the equilibrium, or else the best response to `rival`, at three seats or four.

    It keeps only each state's values, and works its turn out from them as the solver did.
    """

    def __init__(self, game: AnyGame, name: str, rival: Bot | None = None) -> None:
        super().__init__(game, name)
        self._rival, self.thread_safe = rival, rival is None
        self._solutions = [self._solved(shared_multiplayer_solver(game))]

    def _solved(self, solver: MultiplayerSolver) -> tuple[MultiplayerSolver, NDArray[Any]]:
        if self._rival is None:
            return solver, solver.equilibrium.values
        return solver, solver.best_response(self._rival)

    def _turns(self, states: GameState) -> Strategy:
        for solver, values in self._solutions:
            if (located := solver.space.find(states)) is not None:
                payoffs, asked = solver.space.payoffs(values, located), solver.space.asked(located)
                if self._rival is None:
                    return solver.equilibrium_turns(payoffs, asked)
                rivals = tabulate(self.game, states, self._rival)
                return best_responses(payoffs, asked, rivals, face_probabilities(self.game))
        # A game was set up in a position that the start cannot reach.
        self._solutions[1:] = [self._solved(MultiplayerSolver(self.game, states))]
        return self._turns(states)

    def _weights(self, observations: Floats, masks: Masks) -> NDArray[Any]:
        decisions = TurnDecisions(self.game, observations)
        states, rows = distinct(decisions.states)
        return decisions.probabilities(self._turns(states), rows)


def nash(game: AnyGame, name: str) -> Bot:
    if game.num_players > 2:
        try:
            return MultiplayerBot(game, name)
        except OutOfReach as error:
            raise OutOfReach(f"there is no {name} bot, as {error} Or use the bot `best`.") from None
    bot = ExactBot(game, name, lambda solver: solver.equilibrium[0])
    bot.thread_safe = True
    return bot


def best_response(bot: Bot) -> Bot:
    if bot.game.num_players > 2:
        return MultiplayerBot(bot.game, "best response", bot)
    return ExactBot(
        bot.game, "best response", lambda solver: solver.best_response(solver.tabulate(bot))[0]
    )
