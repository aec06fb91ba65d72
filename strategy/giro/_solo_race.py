"""Estimated values of Giro for three riders or more, on any board.

Each rider is taken to race alone, except that it may be displaced at any time, as often and to the
same squares as the rivals' average play would have it. The first to finish wins.
"""

import numpy as np

from ...envs._game import AnyGame
from ...envs._kernel import bare, kernel
from ...envs._state import TO_ACT, GameState
from ...envs.giro._race import FINISH, POSITION, ROLE, TRAP, WAITS
from ...solvers._state_graph import Values
from ._throws import THROW_PROBABILITIES, successors

_ROUNDS = 96  # A race that is longer than this is taken to be anyone's.
_SETTLING_PASSES = 4


@kernel
def _write_shares(hazards: Values, squares: GameState, waits: GameState, shares: Values) -> None:
    """`hazards[square, n]` is the probability of finishing in round n, if still racing then."""
    for i in range(len(squares)):
        all_racing, at, missed, own = 1.0, bare(squares[i]), bare(waits[i]), bare(shares[i])
        for done in range(hazards.shape[1]):
            for rider in range(squares.shape[1]):
                if done >= missed[rider]:
                    finishes = all_racing * hazards[at[rider], done - missed[rider]]
                    own[rider] += finishes
                    all_racing -= finishes
            if all_racing < 1e-3:
                break
        for rider in range(squares.shape[1]):
            shares[i, rider] += all_racing / squares.shape[1]


class SoloRace:
    def __init__(self, game: AnyGame) -> None:
        self._game, finish = game, int(game.rules[FINISH])
        squares = np.arange(finish)
        alone = np.tile(game.new_state(), (finish, 1))
        alone[:, POSITION] = squares
        after = successors(game, alone)
        # One throw, as [square, turns to miss, square reached]. The finish leads nowhere.
        throw = np.zeros((finish + 1, after[..., WAITS].max() + 1, finish + 1))
        np.add.at(
            throw, (squares[:, None], after[..., WAITS], after[..., POSITION]), THROW_PROBABILITIES
        )
        (traps,) = np.nonzero(game.rules[ROLE : ROLE + finish] == TRAP)
        throw[traps] = 0
        moves, throw[traps, 0, traps] = throw.sum(axis=1), 1
        swaps = np.eye(finish + 1)
        visits = swaps[0]
        for _ in range(_SETTLING_PASSES):
            # Whoever lands on a square sends its rider to where they came from.
            swaps = (game.num_players - 1) * (visits[:, None] / visits.sum() * moves).T
            swaps[finish] = 0
            swaps /= np.maximum(swaps.sum(axis=1, keepdims=True), 1)
            swaps += np.diag(1 - swaps.sum(axis=1))
            where, a_round = np.eye(finish + 1)[0], throw.sum(axis=1) @ swaps
            visits = where.copy()
            for _ in range(_ROUNDS):
                where = where @ a_round
                visits += where * where[:finish].sum() ** (game.num_players - 1)
            visits[finish] = 0
        racing = np.ones((finish + 1, _ROUNDS + 1))  # The probability, after so many rounds.
        racing[finish] = 0
        for rounds in range(1, _ROUNDS + 1):
            later = racing[:, np.maximum(rounds - 1 - np.arange(throw.shape[1]), 0)]
            racing[:, rounds] = np.tensordot(throw, (swaps @ later).T, 2)
        self._hazards = 1 - racing[:, 1:] / np.maximum(racing[:, :-1], 1e-300)

    def __call__(self, states: GameState) -> Values:
        """[state, seat counted from the mover, 1]: each rider's expected `win` reward."""
        players, (loss, win) = self._game.num_players, self._game.win_bounds
        seats = (states[:, TO_ACT, None] + np.arange(players)) % players
        squares, waits = (np.take_along_axis(states, at + seats, 1) for at in (POSITION, WAITS))
        shares = np.zeros(seats.shape)
        _write_shares(self._hazards, squares, waits, shares)
        return loss + (win - loss) * shares[..., None]
