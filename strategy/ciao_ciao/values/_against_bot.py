"""Exact values of two-player Ciao Ciao against one bot, or else against the equilibrium."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from ....bots._bot import Bot
from ....envs._game import AnyGame
from ....solvers._state_graph import Values
from ..bots._heuristic import CiaoCiaoHeuristic
from ..solver._turn import Strategy
from ..solver._two_players import shared_solver
from ._habits import with_habits
from ._turns import TurnModel, Turns, merged


class AgainstBot:
    is_estimate = False

    def __init__(self, game: AnyGame, bot: Bot | None) -> None:
        self._solver = solver = shared_solver(game)
        self.knows_bot = bot is not None
        self._theirs = solver.equilibrium[0] if bot is None else solver.tabulate(bot)

    @cached_property
    def _best(self) -> tuple[Strategy, Values]:
        return self._solver.best_response(self._theirs)

    @cached_property
    def _ordinary(self) -> Strategy:
        return self._solver.tabulate(CiaoCiaoHeuristic(self._solver.game, "heuristic"))

    @cached_property
    def _values(self) -> list[Values]:
        players = self.model_players(self._ordinary, self._best[0])
        return [self._solver.match(player, self._theirs) for player in players]

    def model_players(self, ordinary: Strategy, best: Strategy) -> Iterator[Strategy]:
        """A mix of their values comes close to those of anyone who has a little of each habit."""
        yield ordinary
        yield from with_habits(ordinary)
        yield best

    def models(self, turns: Turns) -> Iterator[TurnModel]:
        rows = self._solver.graph.find(turns.states)
        is_own, theirs = turns.place[:, None] == np.arange(2), self._theirs.take(rows)
        players = self.model_players(self._ordinary.take(rows), self._best[0].take(rows))
        for player, values in zip(players, self._values, strict=True):
            payoffs = self._solver.payoffs(values, rows, turns.place)
            yield TurnModel(payoffs, merged(is_own, player, theirs))

    def strong_play(self, turns: Turns) -> TurnModel:
        rows = self._solver.graph.find(turns.states)
        payoffs = self._solver.payoffs(self._best[1], rows, turns.place)
        return TurnModel(payoffs, self._theirs.take(rows))
