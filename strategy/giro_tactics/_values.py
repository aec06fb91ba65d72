"""Judging Giro with a die in the pocket at any table size, by the shipped value network."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...envs._game import AnyGame, Json
from ...envs._state import TO_ACT, GameState
from ...envs.giro._race import POSITION, THROWS
from ...envs.giro_tactics._rules import FIRST_ROLLED, HAND, POCKET, SECOND_ROLLED
from ...evaluation.aivat._judge import Appraisal, TableJudge
from ...evaluation.aivat._values import HANDICAPS, chances_of, shipped_estimate, worth_of
from ...evaluation.records._moves import Moves
from ...evaluation.records._replay import Replay
from ...solvers._state_graph import Values
from ..giro._throws import THROW_CHANCE, THROW_OF, following
from ._hands import KEPT, PLAYED, tabulate
from ._heuristic import GiroTacticsHeuristic

_SURE = 1e-9  # Keeps odds finite.
_OTHER_MODELS = 2


class GiroTacticsTableJudge(TableJudge):
    is_estimate = True

    def __init__(self, game: AnyGame, patient: bool) -> None:
        for_the_win = type(game)(
            game.num_players, game.settings.model_copy(update={"reward": "win"})
        )
        self._game, self._estimate = game, shipped_estimate(for_the_win)
        self._ordinary = GiroTacticsHeuristic(game, "heuristic")

    def held_dice(self, view: Json) -> list[int]:
        return view["hand"]

    def appraise(self, game: Replay) -> Appraisal:
        states, seat = game.states[:-1], game.record.seat
        rows, pockets = np.arange(len(states)), states[:, POCKET + seat] - 1
        chances = chances_of(self._game, states, self._estimate)[rows, seat, pockets]
        options = {}
        for move in np.flatnonzero(states[:, TO_ACT] == seat).tolist():
            hand = pockets[move], THROW_OF[states[move, FIRST_ROLLED], states[move, SECOND_ROLLED]]
            after = following(self._game, states[[move]], PLAYED[hand][None])[0]
            keeps = chances_of(self._game, after, self._estimate)[range(HAND), seat, KEPT[hand] - 1]
            options[move] = dict(zip(KEPT[hand].tolist(), worth_of(self._game, keeps), strict=True))
        return Appraisal(worth_of(self._game, chances).tolist(), options)

    def count_models(self, of_people: bool) -> int:
        return len(HANDICAPS) + _OTHER_MODELS

    def luck_in_piece(self, moves: Moves, of_people: bool) -> Values:
        game, states, rows = self._game, moves.states, np.arange(len(moves.games))
        mover, player = states[:, TO_ACT], moves.player[moves.games]
        pockets = states[:, POCKET : POCKET + game.num_players] - 1
        pocket, after = pockets[rows, mover], following(game, states)
        by_pocket = chances_of(game, after, self._estimate)  # [move, throw played, seat, pocket]
        # [move, throw rolled, die of the hand]
        choices = rows[:, None, None], PLAYED[pocket], KEPT[pocket] - 1
        chances = _with_pockets(by_pocket, pockets, mover, player)[choices]
        left = self._share_left(after)[choices[:2]]
        strong = np.eye(HAND)[by_pocket[rows, :, mover][choices].argmax(axis=-1)]
        bots, known = self._play_of_bots(moves, pocket + 1)
        ordinary = bots.copy()
        ordinary[~known] = tabulate(game, states[~known], pocket[~known] + 1, self._ordinary)
        worths = [worth_of(game, chances, handicap * left) for handicap in HANDICAPS]
        models = [(worth, ordinary) for worth in worths]
        models += [(worths[0], np.where(known[:, None, None], bots, m)) for m in (strong, 1 / HAND)]

        rolled = THROW_OF[states[:, FIRST_ROLLED], states[:, SECOND_ROLLED]]
        hands = KEPT[pocket, rolled]
        alike = (hands[:, :, None] == hands[:, None, :]).sum(axis=-1)
        surprise = np.take_along_axis(moves.surprise, hands, axis=1) / alike
        lucks = []
        for worth, keeps in models:
            rolls = np.einsum("mtd,mtd->mt", keeps, worth)
            of_draws = (surprise * worth[rows, rolled]).sum(axis=1)
            lucks.append(rolls[rows, rolled] - rolls @ THROW_CHANCE + of_draws)
        (firsts,) = np.nonzero(states[:, THROWS] == 0)
        of_pockets = np.zeros(len(rows))
        of_pockets[firsts] = self._luck_of_pockets(pockets[firsts], player[firsts])
        return moves.by_game(moves.games, [luck + of_pockets for luck in lucks])

    def _luck_of_pockets(self, pockets: GameState, player: NDArray[Any]) -> Values:
        """Of those dealt before the start. What one rider's gains, the others lose equally."""
        players, start = self._game.num_players, self._game.new_state()[None]
        worth = worth_of(self._game, chances_of(self._game, start, self._estimate)[0])
        gains = (worth - worth.mean(axis=1, keepdims=True))[np.arange(players), pockets]
        own = gains[np.arange(len(gains)), player]
        return own - (gains.sum(axis=1) - own) / (players - 1)

    def _play_of_bots(self, moves: Moves, pockets: GameState) -> tuple[Values, NDArray[Any]]:
        """How each hand is played where the mover is a bot that can be asked, and where that is."""
        movers = moves.seated[moves.games, moves.states[:, TO_ACT]]
        keeps = np.zeros((len(movers), len(THROW_CHANCE), HAND))
        for index, bot in enumerate(moves.bots):
            own = movers == index
            keeps[own] = tabulate(self._game, moves.states[own], pockets[own], bot)
        return keeps, movers >= 0

    def _share_left(self, states: GameState) -> Values:
        """About how much of the race is still to be run. A rider can fall back from anywhere."""
        squares = states[..., POSITION : POSITION + self._game.num_players]
        return 1 - squares.max(axis=-1) / self._game.settings.finish / 2


def _with_pockets(
    chances: Values, pockets: GameState, mover: NDArray[Any], player: NDArray[Any]
) -> Values:
    """The player's chance for each [move, throw played, die kept], given everyone's pocket.

    Each seat's own chance knows only its own pocket. So that pocket is taken to multiply the seat's
    strength as it does the seat's odds.
    """
    rows, chances = np.arange(len(chances)), chances.clip(_SURE, 1 - _SURE)
    strengths = chances / (1 - chances) * (1 - chances.mean(axis=-1, keepdims=True))
    held = np.take_along_axis(strengths, pockets[:, None, :, None], axis=3)
    moved = strengths[rows, :, mover]
    total = held.sum(axis=2) - held[rows, :, mover] + moved
    return np.where((mover == player)[:, None, None], moved, held[rows, :, player]) / total
