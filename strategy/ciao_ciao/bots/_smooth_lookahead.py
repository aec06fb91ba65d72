"""Lookahead for three or four players, whose play changes smoothly with its values.

A turn with two rivals has equilibria that jump: a tiny change in the values moves the challenge
to another seat, or swings a player who has all but lost. The others' values jump with it, no
network fits them, and an attacker uses the misfit. So here each player is pulled a little towards
ordinary play. That costs something in every turn, but less than the misfit does.

The checkpoint kind `smooth_value` fixes all that is here, apart from `new_states`.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ....bots._lookahead import Valuer
from ....envs._kernel import kernel
from ....envs._state import PLAYERS, TO_ACT, Floats, GameState, Rules, seat_after
from ....envs.ciao_ciao import _rules as ciao
from ....envs.ciao_ciao._rules import CLAIMS
from ..solver._turn import ACCEPTED, Flags, Strategy
from ..solver._turn_regret_matching import Pull, solve_turns
from ._lookahead import CiaoCiaoPlanner

_ROUNDS = 100
_PULL = Pull(
    strength=0.07,  # Times the turn's stakes.
    announce=np.vstack([np.full(CLAIMS, 0.25), 0.1 + 0.6 * np.eye(CLAIMS)]),
    challenge=0.2,
)
_LEAST_STAKES = 0.01
_PER_SEAT, _PER_RIVAL = 4, 6  # Features.


@kernel
def _write_contests(states: GameState, rules: Rules, out: Floats) -> None:
    """Who has pawns to spare, and who would lead on points after the next arrivals or losses.

    Endings turn on these comparisons, which a network is slow to learn from the podium.
    """
    players = rules[PLAYERS]
    for i in range(len(states)):
        state, row, at = states[i], out[i], 0
        next_space = state[ciao.SPACES_TAKEN] + 1
        for relative in range(players):
            seat, lowest = seat_after(rules, state[TO_ACT], relative), 0
            for space in range(next_space - 1, 0, -1):
                lowest = space if state[ciao.PODIUM + space - 1] == seat else lowest
            pawns = state[ciao.PAWNS + seat]
            for spare in range(3):
                row[at + spare] = (
                    pawns + state[ciao.ON_PODIUM + seat] - spare >= rules[ciao.PAWNS_TO_WIN]
                )
            row[at + 3] = state[ciao.POSITION + seat] / rules[ciao.PLANKS]
            at += _PER_SEAT
            for ahead in range(1, players):
                rival = seat_after(rules, seat, ahead)
                lead = state[ciao.POINTS + seat] - state[ciao.POINTS + rival]
                row[at] = lead > 0
                row[at + 1] = np.sign(lead - lowest) * (lowest > 0)
                row[at + 2] = np.sign(lead + next_space) * (pawns > 0)
                row[at + 3] = np.sign(lead + next_space - lowest) * (pawns > 0)
                row[at + 4] = np.sign(lead + 2 * next_space + 1) * (pawns > 1)
                row[at + 5] = np.sign(lead - 1) * (min(pawns, state[ciao.PAWNS + rival]) > 0)
                at += _PER_RIVAL


def _stakes(payoffs: NDArray[Any], asked: Flags) -> NDArray[Any]:
    """By how much a challenge changes a seat's value in each turn, as a root mean square."""
    happens = np.repeat(asked[:, 1:], 2, axis=1)
    changes = (payoffs[..., 1:] - payoffs[..., ACCEPTED, None]) * happens[:, None, None]
    changes = changes.reshape(len(payoffs), -1)
    count = asked.shape[1] * CLAIMS * happens.sum(axis=1).clip(1)
    return np.sqrt(np.einsum("ij,ij->i", changes, changes) / count).astype(np.float32)


class SmoothPlanner(CiaoCiaoPlanner):
    def features(self, states: GameState) -> Floats:
        players = self.game.num_players
        size = players * (_PER_SEAT + (players - 1) * _PER_RIVAL)
        contests = np.empty((len(states), size), np.float32)
        _write_contests(states, self.game.rules, contests)
        return np.hstack([super().features(states), contests])

    def estimate(self, network: Valuer, states: GameState) -> NDArray[Any]:
        """The seats' values sum to zero, so whatever they do sum to is error."""
        values = super().estimate(network, states)
        return values - values @ np.full((self.outputs, 1), 1 / self.outputs, np.float32)

    def new_states(self, count: int, rng: np.random.Generator) -> GameState:
        """A quarter of them begin short of pawns, but with enough to win outright."""
        spare = self.game.settings.pawns - self.game.settings.pawns_to_win
        return self._short_of_pawns(count, max(spare, 0), 0.25, rng)

    def solve(self, payoffs: NDArray[Any], asked: Flags, in_training: bool = False) -> Strategy:
        """Alike in play and in training, so that the values learned are those of the play."""
        scale = _stakes(payoffs, asked) + _LEAST_STAKES
        return solve_turns(payoffs / scale[:, None, None, None], asked, _ROUNDS, self.die, _PULL)
