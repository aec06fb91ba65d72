"""Judging Giro as printed, where every throw is luck and nothing else happens."""

from contextlib import suppress

import numpy as np

from ciaogiro._errors import OutOfReach

from ...envs._game import AnyGame
from ...evaluation.aivat._judge import Appraisal, TableJudge
from ...evaluation.aivat._values import Estimate, chances_of, worth_of
from ...evaluation.records._moves import Moves
from ...evaluation.records._replay import Replay
from ...solvers._state_graph import Values
from ...solvers._state_index import ABSENT
from ._odds import MAX_SWEEPS, race_graph
from ._solo_race import SoloRace
from ._throws import THROW_CHANCE, following

_TOLERANCE = 1e-12


def _exact_estimate(game: AnyGame) -> Estimate:
    graph = race_graph(game)
    sign = np.where(graph.passes, -1, 1) * (graph.next != ABSENT)
    values = np.zeros(len(graph))  # The mover's.
    for _ in range(min(game.settings.max_turns, MAX_SWEEPS)):
        before, values = values, (graph.payoff + sign * values[graph.next]) @ THROW_CHANCE
        if np.abs(before - values).max() < _TOLERANCE:
            break
    by_place = np.column_stack([values, -values])[..., None]
    return lambda states: by_place[graph.find(states)]


class GiroJudge(TableJudge):
    knows_bot = True  # Every bot plays this game alike.

    def __init__(self, game: AnyGame, patient: bool) -> None:
        exact = None
        if game.num_players == 2:
            with suppress(OutOfReach):
                exact = _exact_estimate(game)
        self._game, self._estimate = game, exact or SoloRace(game)
        self.is_estimate = exact is None

    def appraise(self, game: Replay) -> Appraisal:
        chances = chances_of(self._game, game.states[:-1], self._estimate)[:, game.record.seat, 0]
        return Appraisal(worth_of(self._game, chances).tolist(), {})

    def count_models(self, of_people: bool) -> int:
        return 1

    def luck_in_piece(self, moves: Moves, of_people: bool) -> Values:
        game, own = self._game, (np.arange(len(moves.games)), moves.player[moves.games])
        throws = chances_of(game, following(game, moves.states), self._estimate)[..., 0]
        expected = throws[own[0], :, own[1]] @ THROW_CHANCE
        # The dice fall after the move, so where they led is the next state, or else the result.
        before = chances_of(game, moves.states, self._estimate)[..., 0][own]
        is_last = np.diff(moves.games, append=-1) != 0
        reached = np.where(is_last, moves.shares[moves.games], np.roll(before, -1))
        luck = worth_of(game, reached) - worth_of(game, expected)
        return moves.by_game(moves.games, [np.nan_to_num(luck)])
