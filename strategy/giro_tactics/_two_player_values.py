"""Judging two-rider Giro with a die in the pocket, throw by throw."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...bots._bot import Bot, RandomBot
from ...envs._game import AnyGame, Json
from ...envs._state import DICE_DUE, RUNNING, STATUS, TO_ACT
from ...envs.giro._race import SIDES
from ...envs.giro_tactics._rules import FIRST_ROLLED, HAND, POCKET, SECOND_ROLLED
from ...evaluation.aivat._judge import Appraisal, Judge
from ...evaluation.records._replay import Replay
from ...solvers._state_graph import Values
from ...solvers._state_index import ABSENT
from ..giro._throws import THROW_CHANCE, THROW_OF
from ._hands import KEPT, PLAYED
from ._heuristic import GiroTacticsHeuristic
from ._solver import MOVING, WAITING, shared_solver

_Numbers = NDArray[np.intp]


class _Turns(NamedTuple):
    """Every turn of a game whose dice were rolled. Pockets are faces less one."""

    position: _Numbers
    role: _Numbers  # The player's.
    pocket: _Numbers  # The mover's.
    other: _Numbers
    rolled: _Numbers


class GiroTacticsJudge(Judge):
    def __init__(self, game: AnyGame, bot: Bot | None) -> None:
        for_the_win = type(game)(2, game.settings.model_copy(update={"reward": "win"}))
        solver = shared_solver(for_the_win)
        self._solver, self._graph = solver, solver.graph
        # For money a bot also looks at the antes, which the solver's positions leave out.
        known = bot if game == for_the_win else None
        self.knows_bot = known is not None
        self._theirs = self._strong if known is None else solver.tabulate(known)

    @cached_property
    def _strong(self) -> Values:
        """The strategy that keeps what is best with open hands, averaged over the other pocket."""
        everywhere = np.arange(len(self._graph))
        worth = self._worth(self._solver.open_hands, everywhere, np.full_like(everywhere, MOVING))
        return np.eye(HAND)[worth.mean(axis=-1)[:, PLAYED, KEPT - 1].argmax(axis=-1)]

    @cached_property
    def _best(self) -> Values:
        return self._solver.best_response(self._theirs)

    @cached_property
    def _models(self) -> list[tuple[Values, Values]]:
        """An ordinary rider, a careless one and a strong one, each with its values."""
        solver = self._solver
        bots = GiroTacticsHeuristic(solver.game, "heuristic"), RandomBot(solver.game, "random")
        strategies = [*map(solver.tabulate, bots), self._strong]
        return [(strategy, solver.match(strategy, self._theirs)) for strategy in strategies]

    def held_dice(self, view: Json) -> list[int]:
        return view["hand"]

    def appraise(self, game: Replay) -> Appraisal:
        turns = self._turns(game)
        after = self._worth(self._best, turns.position, turns.role)
        belief = np.full(SIDES, 1 / SIDES)  # About the bot's pocket.
        worth, options = [], {}
        for i, (position, role, pocket, other, rolled) in enumerate(zip(*turns, strict=True)):
            throws = dict(zip(KEPT[pocket, rolled].tolist(), PLAYED[pocket, rolled], strict=True))
            values = self._best[position, role]
            if role == MOVING:
                worth.append(values[pocket] @ belief)
                options[i] = {face: after[i, t, face - 1] @ belief for face, t in throws.items()}
            else:
                worth.append(belief @ values[:, other])
                belief = self._revised(belief, position, throws[game.record.moves[i].action])
        return Appraisal(worth, options)

    def _revised(self, belief: Values, position: int, played: int) -> Values:
        """The chance of each face in the bot's pocket, once it is seen to play this throw."""
        # The trace stands for a throw that a stand-in never plays.
        chances = belief[:, None, None] * THROW_CHANCE[:, None] * (self._theirs[position] + 1e-12)
        fits = np.equal(PLAYED, played)
        kept = np.bincount(KEPT[fits] - 1, chances[fits], SIDES)
        return kept / kept.sum()

    def luck(self, games: Sequence[Replay]) -> Values:
        return np.array([self._luck_of(game) for game in games])

    def _luck_of(self, game: Replay) -> list[float]:
        turns = self._turns(game)
        position, role, pocket, other, rolled = turns
        if not len(position):
            return [0.0] * len(self._models)
        i, hands = np.arange(len(position)), KEPT[pocket, rolled]
        surprise = np.zeros((len(position), self._solver.game.num_actions))
        for at, move in enumerate(game.record.moves):
            if move.probabilities is not None:
                surprise[at] -= move.probabilities
                surprise[at, move.action] += 1
        alike = (hands[:, :, None] == hands[:, None, :]).sum(axis=-1)
        surprise = surprise[i[:, None], hands] / alike
        is_own, lucks = (role == MOVING)[:, None, None], []
        for model, values in self._models:
            worth = self._worth(values, position, role)[i, :, :, other]
            keeps = worth[i[:, None, None], PLAYED[pocket], KEPT[pocket] - 1]
            strategy = np.where(is_own, model[position, pocket], self._theirs[position, pocket])
            rolls = (strategy * keeps).sum(axis=-1)
            start = values[0, role[0]]
            of_pockets = start[pocket[0], other[0]] - start.mean()
            of_rolls = (rolls[i, rolled] - rolls @ THROW_CHANCE).sum()
            lucks.append(of_pockets + of_rolls + (surprise * keeps[i, rolled]).sum())
        return lucks

    def _worth(self, values: Values, positions: _Numbers, roles: _Numbers) -> Values:
        """[turn, throw played, die kept, other pocket]."""
        graph, roles = self._graph, roles[:, None]
        nexts, passes = graph.next[positions], graph.passes[positions]
        worth = values[nexts, roles ^ passes]
        worth[passes] = worth[passes].swapaxes(-1, -2)
        ends, payoff = nexts == ABSENT, graph.payoff[positions] * np.where(roles == MOVING, 1, -1)
        worth[ends] = payoff[ends, None, None]
        return worth

    def _turns(self, game: Replay) -> _Turns:
        states = game.states[(game.states[:, STATUS] == RUNNING) & (game.states[:, DICE_DUE] == 0)]
        i, mover = np.arange(len(states)), states[:, TO_ACT]
        public = states.copy()
        public[:, POCKET:] = 0
        return _Turns(
            position=self._graph.find(public).astype(np.intp),
            role=np.where(mover == game.record.seat, MOVING, WAITING),
            pocket=states[i, POCKET + mover].astype(np.intp) - 1,
            other=states[i, POCKET + 1 - mover].astype(np.intp) - 1,
            rolled=THROW_OF[states[:, FIRST_ROLLED], states[:, SECOND_ROLLED]],
        )
