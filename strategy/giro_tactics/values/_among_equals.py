"""Values of Giro with a die in the pocket among strong riders, by the shipped value network."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ....envs._game import AnyGame
from ....envs._state import TO_ACT, GameState
from ....envs.giro._race import POSITION
from ....envs.giro_tactics._rules import HAND, POCKET
from ....evaluation.aivat._estimator import GameValues
from ....evaluation.aivat._value_functions import HANDICAPS, ValueFunction, value_of, win_shares
from ....evaluation.records._moves import Moves
from ....evaluation.records._replay import Replay
from ....solvers._state_graph import Values
from ...giro._throws import THROW_PROBABILITIES, successors
from .._hands import KEPT, PLAYED, hands_at, tabulate
from .._heuristic import GiroTacticsHeuristic

_SURE = 1e-9  # Keeps odds finite.


class AmongEquals:
    knows_bot, is_estimate = False, True

    def __init__(self, game: AnyGame, value_function: ValueFunction) -> None:
        self._game, self._value_function = game, value_function
        self._ordinary = GiroTacticsHeuristic(game, "heuristic")

    def _shares(self, states: GameState) -> Values:
        return win_shares(self._game, states, self._value_function)

    def values_in(self, game: Replay) -> GameValues:
        states, seat, action_values = game.states[:-1], game.record.seat, {}
        shares = self._shares(states)[np.arange(len(states)), seat, states[:, POCKET + seat] - 1]
        for move, hand in enumerate(zip(*hands_at(states), strict=True)):
            if states[move, TO_ACT] == seat:
                after = successors(self._game, states[[move]], PLAYED[hand][None])[0]
                keeps = value_of(self._game, self._shares(after)[range(HAND), seat, KEPT[hand] - 1])
                action_values[move] = dict(zip(KEPT[hand].tolist(), keeps, strict=True))
        return GameValues(value_of(self._game, shares).tolist(), action_values)

    def models(self, moves: Moves) -> Iterator[tuple[Values, Values, Values]]:
        game, states, rows = self._game, moves.states, np.arange(len(moves.games))
        mover, player = states[:, TO_ACT], moves.player[moves.games]
        pockets = states[:, POCKET : POCKET + game.num_players] - 1
        pocket, after = pockets[rows, mover], successors(game, states)
        by_pocket = self._shares(after)  # [move, throw played, seat, pocket]
        # [move, throw rolled, die of the hand]
        choices = rows[:, None, None], PLAYED[pocket], KEPT[pocket] - 1
        shares = _with_pockets(by_pocket, pockets, mover, player)[choices]
        left = self._share_left(after)[choices[:2]]
        strong = np.eye(HAND)[by_pocket[rows, :, mover][choices].argmax(axis=-1)]
        bots, known = self._play_of_bots(moves, pocket + 1)
        ordinary = bots.copy()
        ordinary[~known] = tabulate(game, states[~known], pocket[~known] + 1, self._ordinary)
        of_pockets = self._luck_of_pockets(pockets, player)
        for handicap in HANDICAPS:
            yield value_of(game, shares, handicap * left), ordinary, of_pockets
        for rider in (strong, 1 / HAND):
            yield value_of(game, shares), np.where(known[:, None, None], bots, rider), of_pockets

    def _luck_of_pockets(self, pockets: GameState, player: NDArray[Any]) -> Values:
        """Of those dealt before the start. What one rider's gains, the others lose equally."""
        players, start = self._game.num_players, self._game.new_state()[None]
        values = value_of(self._game, self._shares(start)[0])
        gains = (values - values.mean(axis=1, keepdims=True))[np.arange(players), pockets]
        own = gains[np.arange(len(gains)), player]
        return own - (gains.sum(axis=1) - own) / (players - 1)

    def _play_of_bots(self, moves: Moves, pockets: GameState) -> tuple[Values, NDArray[Any]]:
        """How each hand is played where the mover is a bot that can be asked, and where that is."""
        movers = moves.seated[moves.games, moves.states[:, TO_ACT]]
        keeps = np.zeros((len(movers), len(THROW_PROBABILITIES), HAND))
        for index, bot in enumerate(moves.bots):
            own = movers == index
            keeps[own] = tabulate(self._game, moves.states[own], pockets[own], bot)
        return keeps, movers >= 0

    def _share_left(self, states: GameState) -> Values:
        """About how much of the race is still to be run. A rider can fall back from anywhere."""
        squares = states[..., POSITION : POSITION + self._game.num_players]
        return 1 - squares.max(axis=-1) / self._game.settings.finish / 2


def _with_pockets(
    shares: Values, pockets: GameState, mover: NDArray[Any], player: NDArray[Any]
) -> Values:
    """The player's share for each [move, throw played, die kept], given everyone's pocket.

    Each seat's own share knows only its own pocket. So that pocket is taken to multiply the seat's
    strength as it does the seat's odds.
    """
    rows, shares = np.arange(len(shares)), shares.clip(_SURE, 1 - _SURE)
    strengths = shares / (1 - shares) * (1 - shares.mean(axis=-1, keepdims=True))
    held = np.take_along_axis(strengths, pockets[:, None, :, None], axis=3)
    moved = strengths[rows, :, mover]
    total = held.sum(axis=2) - held[rows, :, mover] + moved
    return np.where((mover == player)[:, None, None], moved, held[rows, :, player]) / total
