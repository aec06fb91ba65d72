"""AIVAT for Giro as printed, where every throw is luck and nothing else happens."""

from collections.abc import Mapping
from contextlib import suppress

import numpy as np

from ciaogiro._errors import OutOfReach
from ciaogiro._threads import in_threads

from ...bots._bot import Bot
from ...envs._game import AnyGame
from ...envs._state import GameState
from ...envs.giro._race import LOW
from ...evaluation.aivat._estimator import Estimator, GameValues
from ...evaluation.aivat._value_functions import ValueFunction, value_of, win_shares
from ...evaluation.records._moves import Moves, Numbers
from ...evaluation.records._replay import Replay
from ...solvers._state_graph import Values
from ...solvers._state_index import ABSENT
from ._odds import MAX_SWEEPS, race_graph
from ._solo_race import SoloRace
from ._throws import THROW_PROBABILITIES, successors

_TOLERANCE = 1e-12


def _exact_value_function(game: AnyGame) -> ValueFunction:
    graph = race_graph(game)
    sign = np.where(graph.passes, -1, 1) * (graph.next != ABSENT)
    values = np.zeros(len(graph))  # The mover's.
    for _ in range(min(game.settings.max_turns, MAX_SWEEPS)):
        before, values = values, (graph.payoff + sign * values[graph.next]) @ THROW_PROBABILITIES
        if np.abs(before - values).max() < _TOLERANCE:
            break
    by_seat = np.column_stack([values, -values])[..., None]
    return lambda states: by_seat[graph.find(states)]


class RaceValues:
    knows_bot = True  # Every bot plays this game alike.

    def __init__(self, game: AnyGame) -> None:
        exact = None
        with suppress(OutOfReach):
            exact = _exact_value_function(game) if game.num_players == 2 else None
        self.value_function, self.is_estimate = exact or SoloRace(game), exact is None


class GiroEstimator(Estimator[RaceValues]):
    def _values(self, states: GameState) -> Values:
        """[..., seat]"""
        shares = win_shares(self.game, states, self.source.value_function)
        return value_of(self.game, shares[..., 0])

    def values_in(self, game: Replay, as_played: Mapping[int, Bot]) -> GameValues:
        return GameValues(self._values(game.states[:-1])[:, game.record.seat].tolist(), {})

    def luck_of_turns(self, moves: Moves) -> tuple[Numbers, list[Values]]:
        return moves.games, [np.concatenate([*in_threads(self._luck, moves.pieces(1024))])]

    def _luck(self, moves: Moves) -> Values:
        game, own = self.game, (np.arange(len(moves.games)), ..., moves.player[moves.games])
        after = successors(game, moves.states)
        after[..., LOW:] = 0  # Without the record of the dice, throws of one sum lead to one state.
        expected = self._values(after)[own] @ THROW_PROBABILITIES
        # The dice fall after the move, so where they led is the next state, or else the result.
        is_last = np.diff(moves.games, append=-1) != 0
        results = value_of(game, moves.shares[moves.games])
        reached = np.where(is_last, results, np.roll(self._values(moves.states)[own], -1))
        return np.nan_to_num(reached - expected)


def new_estimator(game: AnyGame, of_people: bool, bot: Bot | None) -> GiroEstimator:
    return GiroEstimator(game, RaceValues(game))
