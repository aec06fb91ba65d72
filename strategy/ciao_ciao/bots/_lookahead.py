"""Lookahead in Ciao Ciao: value every way that the turn can end, and solve the turn."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ....bots._bot import sample
from ....bots._lookahead import Planner, ValueFunction
from ....envs._kernel import kernel
from ....envs._state import Floats, GameState
from ....envs.ciao_ciao._rules import CLAIMS, PAWNS
from ....solvers._state_graph import Values
from ....solvers._state_index import distinct
from ..solver._turn import (
    ACCEPTED,
    Die,
    Flags,
    Strategy,
    TurnDecisions,
    caught_by,
    claim_probabilities,
    doubted_by,
    face_probabilities,
    respond_best,
    successors,
    tabulate,
)
from ..solver._turn_regret_matching import solve_turns

# Rounds of regret matching. A stored bot plays by the first, in float64: its format fixes both.
ROUNDS_IN_PLAY = 300
ROUNDS_IN_TRAINING = 100


@kernel
def _write_outcome_probabilities(
    announce: Values, challenge: Values, die: Die, probabilities: Values
) -> None:
    """How likely each [state, claim, outcome] is."""
    for i in range(len(probabilities)):
        for claim in range(CLAIMS):
            bluff, truth = claim_probabilities(announce[i], claim, die)
            unchallenged = 1.0
            for place in range(1, challenge.shape[1]):
                challenges = unchallenged * challenge[i, place, claim]
                probabilities[i, claim, caught_by(place)] = bluff * challenges
                probabilities[i, claim, doubted_by(place)] = truth * challenges
                unchallenged -= challenges
            probabilities[i, claim, ACCEPTED] = (bluff + truth) * unchallenged


@kernel
def _respond_at(
    payoffs: Values, asked: Flags, place: int, die: Die, announce: Values, challenge: Values
) -> None:
    for i in range(len(payoffs)):
        if place == 0 or asked[i, place]:
            respond_best(payoffs[i, place], announce[i], challenge[i], place, die)


def _outcome_probabilities(strategy: Strategy, die: Die) -> Values:
    states, players, _ = strategy.challenge.shape
    probabilities = np.empty((states, CLAIMS, 2 * players - 1))
    _write_outcome_probabilities(*strategy, die, probabilities)
    return probabilities


def _best_response(
    payoffs: Values, asked: Flags, place: int, rivals: Strategy, die: Die
) -> Strategy:
    strategy = Strategy(rivals.announce.copy(), rivals.challenge.copy())
    _respond_at(payoffs, asked, place, die, *strategy)
    return strategy


def best_responses(payoffs: Values, asked: Flags, rivals: Strategy, die: Die) -> Strategy:
    """At each place, the best response to the rivals at all the others."""
    strategy = _best_response(payoffs, asked, 0, rivals, die)
    for place in range(1, asked.shape[1]):
        response = _best_response(payoffs, asked, place, rivals, die)
        strategy.challenge[:, place] = response.challenge[:, place]
    return strategy


class CiaoCiaoPlanner(Planner):
    values_per_seat, can_search = 1, True

    @cached_property
    def die(self) -> Die:
        return face_probabilities(self.game)

    def smoothed(self) -> Planner:
        from ._smooth_lookahead import SmoothPlanner  # It builds on this module.

        return SmoothPlanner(self.game, self.rival)

    def new_states(self, count: int, rng: np.random.Generator) -> GameState:
        """Half of them begin short of pawns: good play seldom is, but an attacker steers there."""
        return self._short_of_pawns(count, self.game.settings.pawns - 1, 0.5, rng)

    def _short_of_pawns(
        self, count: int, most: int, share: float, rng: np.random.Generator
    ) -> GameState:
        states, players = np.tile(self.game.new_state(), (count, 1)), self.game.num_players
        lost = rng.integers(most + 1, size=(count, players), dtype=np.int32)
        states[:, PAWNS : PAWNS + players] -= lost * (rng.random((count, 1)) < share)
        return states

    def solve(self, payoffs: NDArray[Any], asked: Flags, in_training: bool = False) -> Strategy:
        """How each turn is played in self-play, given its payoffs."""
        if in_training:
            return solve_turns(payoffs, asked, ROUNDS_IN_TRAINING, self.die)
        return solve_turns(payoffs.astype(np.float64), asked, ROUNDS_IN_PLAY, self.die)

    def back_up(
        self, estimate: ValueFunction, states: GameState, explore: float, rng: np.random.Generator
    ) -> tuple[NDArray[Any], GameState]:
        after, asked, payoffs = self.look(estimate, states)
        die = self.die
        if self.rival is None:
            strategies = [self.solve(payoffs, asked, in_training=True)]
        else:
            rivals, places = tabulate(self.game, states, self.rival), range(asked.shape[1])
            strategies = [_best_response(payoffs, asked, place, rivals, die) for place in places]
        probabilities = np.stack([_outcome_probabilities(each, die) for each in strategies], axis=1)
        played = probabilities.mean(axis=1).reshape(len(states), -1)
        outcomes = sample((1 - explore) * played + explore / played.shape[1], rng)
        return (payoffs * probabilities).sum(axis=(2, 3)), after[np.arange(len(states)), outcomes]

    def decide(
        self, estimate: ValueFunction, observations: Floats, notes: list[Any] | None = None
    ) -> NDArray[Any]:
        """`notes` gains the turns' states, who is asked, and the payoffs."""
        decisions = TurnDecisions(self.game, observations)
        states, rows = distinct(decisions.states)
        _, asked, payoffs = self.look(estimate, states)
        if notes is not None:
            notes.append((states.copy(), asked, payoffs))
        if self.rival is None:
            strategy = self.solve(payoffs, asked)
        else:
            rivals = tabulate(self.game, states, self.rival)
            strategy = best_responses(payoffs, asked, rivals, self.die)
        return decisions.probabilities(strategy, rows)

    def look(
        self, estimate: ValueFunction, states: GameState
    ) -> tuple[GameState, Flags, NDArray[Any]]:
        """The states that can follow, who is asked, and each [state, place, claim, outcome]."""
        after, asked = successors(self.game, states)
        after = after.reshape(len(states), -1, self.game.state_size)
        payoffs = self.values(estimate, states, after)[..., 0].transpose(0, 2, 1)
        return after, asked, np.ascontiguousarray(payoffs).reshape(*asked.shape, CLAIMS, -1)
