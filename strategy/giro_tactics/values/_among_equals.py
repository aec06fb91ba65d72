"""Values of Giro with a die in the pocket among strong riders, by the shipped value network."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ciaogiro._threads import in_threads, slices

from ....envs._game import AnyGame
from ....envs._kernel import kernel
from ....envs._state import TO_ACT, Floats, GameState
from ....envs.giro._race import ANTES, POSITION, SIDES, WAITS
from ....envs.giro_tactics._rules import HAND, POCKET
from ....evaluation.aivat._estimator import GameValues
from ....evaluation.aivat._value_functions import HANDICAPS, NetworkValues, value_of, win_shares
from ....evaluation.records._moves import Moves, Numbers
from ....evaluation.records._replay import Replay
from ....solvers._state_graph import Values
from ....solvers._state_index import Ids, StateIndex
from ...giro._throws import THROW_PROBABILITIES, successors
from .._hands import KEPT, PLAYED, hands_at, tabulate
from .._heuristic import GiroTacticsHeuristic

_SURE = 1e-9  # Keeps odds finite.
MOVES_AT_ONCE, _RACES_AT_ONCE = 512, 4096


class AmongEquals:
    knows_bot, is_estimate = False, True

    def __init__(self, game: AnyGame, value_function: NetworkValues) -> None:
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

    def pieces(self, moves: Moves) -> Iterator[Iterator[tuple[Values, Values, Values]]]:
        """Each race that can follow any of the moves is valued once."""
        game, index, which = self._game, StateIndex(ANTES), list[Ids]()
        pieces = [*moves.pieces(MOVES_AT_ONCE)]
        for piece in pieces:
            # The fields from ANTES on make no difference to a value.
            races = successors(game, _from_movers_seat(game, piece.states))[..., :ANTES]
            which.append(index.add(races.reshape(-1, ANTES).copy()).reshape(races.shape[:2]))
        shares = np.empty((len(index), game.num_players, SIDES), np.float32)

        def value(some: slice) -> None:
            races = np.pad(index.states[some], ((0, 0), (0, game.state_size - ANTES)))
            shares[some] = self._shares(races)

        list(in_threads(value, slices(len(index), _RACES_AT_ONCE)))
        left = self._share_left(index.states)
        return (self._models(*each, shares, left) for each in zip(pieces, which, strict=True))

    def _models(
        self, moves: Moves, which: Ids, by_pocket: Floats, left: Values
    ) -> Iterator[tuple[Values, Values, Values]]:
        """`which` gives each [move, throw played] its row of the other two."""
        game, states, rows = self._game, moves.states, np.arange(len(moves.games))
        mover, player = states[:, TO_ACT], moves.player[moves.games]
        pockets = states[:, POCKET : POCKET + game.num_players] - 1
        pocket, by_throw = pockets[rows, mover], np.empty((*which.shape, SIDES))
        _write_shares(by_pocket, which, pockets, mover.copy(), player, by_throw)
        # [move, throw rolled, die of the hand]
        played, kept = PLAYED[pocket] + which.shape[1] * rows[:, None, None], KEPT[pocket] - 1
        shares, chosen = by_throw.take(played * SIDES + kept), which.take(played)
        strong = np.eye(HAND).take(by_pocket[chosen, 0, kept].argmax(axis=-1), 0)
        bots, known = self._play_of_bots(moves, pocket + 1, strong)
        ordinary = bots.copy()
        ordinary[~known] = tabulate(game, states[~known], pocket[~known] + 1, self._ordinary)
        of_pockets, left = self._luck_of_pockets(pockets, player), left.take(chosen)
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
                keeps[own] = tabulate(self._game, moves.states[own], pockets[own], bot)
        return keeps, movers >= 0

    def _share_left(self, states: GameState) -> Values:
        """About how much of the race is still to be run. A rider can fall back from anywhere."""
        squares = states[..., POSITION : POSITION + self._game.num_players]
        return 1 - squares.max(axis=-1) / self._game.settings.finish / 2


def _from_movers_seat(game: AnyGame, states: GameState) -> GameState:
    """The riders' squares and waits, with the mover's first."""
    turned, players = states.copy(), game.num_players
    seats = (states[:, TO_ACT, None] + np.arange(players)) % players
    for field in POSITION, WAITS:
        turned[:, field : field + players] = np.take_along_axis(states, field + seats, axis=1)
    turned[:, TO_ACT] = 0
    return turned


@kernel
def _write_shares(
    shares: Floats, which: Ids, pockets: GameState, mover: Ids, player: Numbers, out: Values
) -> None:
    """The player's share for each [move, throw played, die kept], given everyone's pocket.

    Each seat's own share knows only its own pocket. So that pocket is taken to multiply the seat's
    strength as it does the seat's odds. `shares` is [race, seat counted from the mover, pocket].
    """
    players = pockets.shape[1]
    for i in range(len(which)):
        for throw in range(which.shape[1]):
            race, others, own = shares[which[i, throw]], 0.0, 0.0
            for relative in range(1, players):
                seat = (mover[i] + relative) % players
                strength = _odds(race[relative, pockets[i, seat]]) * _weakness(race[relative])
                others += strength
                own = strength if seat == player[i] else own
            weakness = _weakness(race[0])
            for kept in range(SIDES):
                moved = _odds(race[0, kept]) * weakness
                out[i, throw, kept] = (moved if mover[i] == player[i] else own) / (moved + others)


@kernel
def _odds(share: float) -> float:
    unsure = min(max(share, _SURE), 1 - _SURE)
    return unsure / (1 - unsure)


@kernel
def _weakness(by_pocket: Floats) -> float:
    """One less a seat's mean share."""
    total = 0.0
    for pocket in range(SIDES):
        total += min(max(by_pocket[pocket], _SURE), 1 - _SURE)
    return 1 - total / SIDES
