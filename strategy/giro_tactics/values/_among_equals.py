"""Values of Giro with a die in the pocket among strong riders, by the shipped value network."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ciaogiro._threads import slices

from ....envs._game import AnyGame
from ....envs._state import TO_ACT, GameState
from ....envs.giro._race import ANTES, POSITION, WAITS
from ....envs.giro_tactics._rules import HAND, POCKET
from ....evaluation.aivat._estimator import GameValues
from ....evaluation.aivat._value_functions import HANDICAPS, NetworkValues, value_of, win_shares
from ....evaluation.records._moves import Moves
from ....evaluation.records._replay import Replay
from ....solvers._state_graph import Values
from ....solvers._state_index import Ids, StateIndex
from ...giro._throws import THROW_PROBABILITIES, successors
from .._hands import KEPT, PLAYED, hands_at, tabulate
from .._heuristic import GiroTacticsHeuristic

_SURE = 1e-9  # Keeps odds finite.
_MOVES_AT_ONCE = 128


class AmongEquals:
    knows_bot, is_estimate = False, True

    def __init__(self, game: AnyGame, value_function: NetworkValues) -> None:
        self._game, self._value_function = game, value_function
        self._ordinary = GiroTacticsHeuristic(game, "heuristic")
        self._tabulate = partial(tabulate, game, states_at_once=_MOVES_AT_ONCE)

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
        game, rows = self._game, np.arange(len(moves.games))
        states, player = _from_movers_seat(game, moves.states), moves.player[moves.games]
        pockets = states[:, POCKET : POCKET + game.num_players] - 1
        pocket, (after, which) = pockets[:, 0], self._successors(states)
        by_pocket = self._shares(after)  # [successor, seat, pocket]
        place = (player - moves.states[:, TO_ACT]) % game.num_players
        # [move, throw rolled, die of the hand]
        choices = rows[:, None, None], PLAYED[pocket], KEPT[pocket] - 1
        shares = _with_pockets(by_pocket, which, pockets, place)[choices]
        chosen = which[choices[:2]]
        left = self._share_left(after)[chosen]
        strong = np.eye(HAND)[by_pocket[chosen, 0, choices[2]].argmax(axis=-1)]
        bots, known = self._play_of_bots(moves, pocket + 1, strong)
        ordinary = bots.copy()
        ordinary[~known] = self._tabulate(states[~known], pocket[~known] + 1, self._ordinary)
        of_pockets = self._luck_of_pockets(
            moves.states[:, POCKET : POCKET + game.num_players] - 1, player
        )
        for handicap in HANDICAPS:
            yield value_of(game, shares, handicap * left), ordinary, of_pockets
        for rider in (strong, 1 / HAND):
            yield value_of(game, shares), np.where(known[:, None, None], bots, rider), of_pockets

    def _successors(self, states: GameState) -> tuple[GameState, Ids]:
        """The different races that can follow, and which of them each [state, throw] leads to."""
        index, which = StateIndex(ANTES), []
        for some in slices(len(states), _MOVES_AT_ONCE):
            # The fields from ANTES on make no difference to a value.
            races = successors(self._game, states[some])[..., :ANTES]
            which.append(index.add(races.reshape(-1, ANTES).copy()).reshape(races.shape[:2]))
        blanks = (0, 0), (0, self._game.state_size - ANTES)
        return np.pad(index.states, blanks), np.concatenate(which)

    def _luck_of_pockets(self, pockets: GameState, player: NDArray[Any]) -> Values:
        """Of those dealt before the start. What one rider's gains, the others lose equally."""
        players, start = self._game.num_players, self._game.new_state()[None]
        values = value_of(self._game, self._shares(start)[0])
        gains = (values - values.mean(axis=1, keepdims=True))[np.arange(players), pockets]
        own = gains[np.arange(len(gains)), player]
        return own - (gains.sum(axis=1) - own) / (players - 1)

    def _play_of_bots(
        self, moves: Moves, pockets: GameState, strong: Values
    ) -> tuple[Values, NDArray[Any]]:
        """How each hand is played where the mover is a bot that can be asked, and where that is."""
        movers = moves.seated[moves.games, moves.states[:, TO_ACT]]
        keeps = np.zeros((len(movers), len(THROW_PROBABILITIES), HAND))
        for index, bot in enumerate(moves.bots):
            own = movers == index
            if self._value_function.are_those_of(bot):
                keeps[own] = strong[own]
            else:
                keeps[own] = self._tabulate(moves.states[own], pockets[own], bot)
        return keeps, movers >= 0

    def _share_left(self, states: GameState) -> Values:
        """About how much of the race is still to be run. A rider can fall back from anywhere."""
        squares = states[..., POSITION : POSITION + self._game.num_players]
        return 1 - squares.max(axis=-1) / self._game.settings.finish / 2


def _from_movers_seat(game: AnyGame, states: GameState) -> GameState:
    """The riders' squares, waits and pockets, with the mover's first."""
    turned, players = states.copy(), game.num_players
    seats = (states[:, TO_ACT, None] + np.arange(players)) % players
    for field in POSITION, WAITS, POCKET:
        turned[:, field : field + players] = np.take_along_axis(states, field + seats, axis=1)
    turned[:, TO_ACT] = 0
    return turned


def _with_pockets(shares: Values, which: Ids, pockets: GameState, player: NDArray[Any]) -> Values:
    """The player's share for each [move, throw played, die kept], given everyone's pocket.

    Each seat's own share knows only its own pocket. So that pocket is taken to multiply the seat's
    strength as it does the seat's odds. The mover has seat 0, and `which` gives the row of `shares`
    for each [move, throw played].
    """
    rows, shares = np.arange(len(which)), shares.clip(_SURE, 1 - _SURE)
    strengths = shares / (1 - shares) * (1 - shares.mean(axis=-1, keepdims=True))
    moved = strengths[which, 0]
    others = sum(
        strengths[which, seat, pockets[:, seat, None]] for seat in range(1, shares.shape[1])
    )
    held = strengths[which, player[:, None], pockets[rows, player, None]]
    own = np.where((player == 0)[:, None, None], moved, held[..., None])
    return own / (moved + np.expand_dims(others, -1))
