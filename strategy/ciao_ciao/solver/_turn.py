"""One turn of Ciao Ciao as a small signalling game, for any number of players.

A *place* is a seat counted from the announcer, who is at place 0. For each claim a turn has these
*outcomes*: everyone accepts, or one of the others challenges and finds a bluff or the truth. A
seat's *payoffs* are [claim, outcome]: its value of the state that each outcome leads to.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ....envs._game import AnyGame
from ....envs._kernel import kernel
from ....envs._state import (
    DICE_DUE,
    PLAYERS,
    TO_ACT,
    Floats,
    GameState,
    Rules,
    copy_state,
    seen_from,
)
from ....envs.ciao_ciao import _rules as game_rules
from ....envs.ciao_ciao._rules import (
    ACCEPT,
    ANNOUNCER,
    CHALLENGE,
    CLAIM,
    CLAIMS,
    CROSS,
    DIE,
    NO_CLAIM,
)
from ....solvers._state_graph import Policy, Values, from_movers_seat
from ....solvers._state_index import distinct

Flags = NDArray[np.bool_]
Die = tuple[float, ...]  # The probability of each face.

KINDS_OF_FACE = CLAIMS + 1
ACCEPTED = 0


class Strategy(NamedTuple):
    """How a turn is played at each of some states. Index c stands for the claim c + 1."""

    announce: Values  # [states, face, claim]
    challenge: Values  # [states, place, claim], 0 for the announcer and for seats not asked

    @classmethod
    def blank(cls, states: int, players: int) -> "Strategy":
        return cls(np.zeros((states, KINDS_OF_FACE, CLAIMS)), np.zeros((states, players, CLAIMS)))

    def take(self, states: NDArray[Any]) -> "Strategy":
        return Strategy(self.announce.take(states, 0), self.challenge.take(states, 0))


def face_probabilities(game: AnyGame) -> Die:
    return tuple(game.faces.count(face) / len(game.faces) for face in range(KINDS_OF_FACE))


@kernel
def caught_by(place: int) -> int:
    """The outcome in which this place challenges a bluff."""
    return 2 * place - 1


@kernel
def doubted_by(place: int) -> int:
    """The outcome in which this place challenges the truth."""
    return 2 * place


@kernel
def _play_until_asked(state: GameState, rules: Rules, face: int, claim: int, place: int) -> bool:
    """Announce, and let everyone accept until `place` is asked. False if it never is."""
    game_rules.apply_die(state, rules, face)
    action = claim
    while True:  # With `apply` in one place, it is compiled once.
        game_rules.apply(state, rules, action)
        if state[CLAIM] == NO_CLAIM:
            return False
        if seen_from(rules, state[ANNOUNCER], state[TO_ACT]) == place:
            return True
        action = ACCEPT


@kernel
def _write_successors(states: GameState, rules: Rules, after: GameState, asked: Flags) -> None:
    for i in range(len(states)):
        for claim in range(CLAIMS):
            for outcome in range(2 * rules[PLAYERS] - 1):
                place, state = (outcome + 1) // 2, after[i, claim, outcome]
                face = claim + 1 if outcome == doubted_by(place) else CROSS
                copy_state(states[i], state)
                asked[i, place] = _play_until_asked(state, rules, face, claim, place)
                if asked[i, place]:
                    game_rules.apply(state, rules, CHALLENGE)


def successors(game: AnyGame, states: GameState) -> tuple[GameState, Flags]:
    """The state after each [state, claim, outcome], and whether each [state, place] is asked."""
    outcomes = 2 * game.num_players - 1
    after = np.empty((len(states), CLAIMS, outcomes, game.state_size), np.int32)
    asked = np.empty((len(states), game.num_players), np.bool_)
    _write_successors(states, game.rules, after, asked)
    return after, asked


@kernel
def _write_decisions(
    states: GameState, rules: Rules, rolled: GameState, asking: GameState, asked: Flags
) -> None:
    for i in range(len(states)):
        for face in range(KINDS_OF_FACE):
            copy_state(states[i], rolled[i, face])
            game_rules.apply_die(rolled[i, face], rules, face)
        for place in range(1, rules[PLAYERS]):
            for claim in range(CLAIMS):
                state = asking[i, place, claim]
                copy_state(states[i], state)
                asked[i, place] = _play_until_asked(state, rules, CROSS, claim, place)


def tabulate(game: AnyGame, states: GameState, policy: Policy) -> Strategy:
    """Ask a policy about every decision of the turn at each state, in every seat."""
    strategy, chunk = Strategy.blank(len(states), game.num_players), 2048
    for first in range(0, len(states), chunk):
        some = states[first : first + chunk]
        rolled = np.empty((len(some), KINDS_OF_FACE, game.state_size), np.int32)
        asking = np.empty((len(some), game.num_players, CLAIMS, game.state_size), np.int32)
        asked = np.zeros((len(some), game.num_players), np.bool_)
        _write_decisions(some, game.rules, rolled, asking, asked)
        decisions = np.concatenate(
            [part.reshape(-1, game.state_size) for part in (rolled, asking[asked])]
        )
        answers = policy.probabilities(*game.observe_states(decisions))
        claims, replies = np.split(answers, [len(some) * KINDS_OF_FACE])
        strategy.announce[first : first + chunk] = claims[:, :CLAIMS].reshape(len(some), -1, CLAIMS)
        strategy.challenge[first : first + chunk][asked] = replies[:, CHALLENGE].reshape(-1, CLAIMS)
    return strategy


class TurnDecisions:
    """Observations, each traced back to the start of its turn.

    Attributes:
        states: The start of each one's turn, with the announcer in seat 0.
    """

    def __init__(self, game: AnyGame, observations: Floats) -> None:
        states = game.recall_states(observations)
        self._face, self._claim = states[:, DIE].copy(), states[:, CLAIM].copy()
        self._place = -states[:, ANNOUNCER] % game.num_players
        states[:, TO_ACT] = states[:, ANNOUNCER]
        states[:, CLAIM], states[:, DIE], states[:, DICE_DUE] = NO_CLAIM, CROSS, 1
        different, which = distinct(states)
        self.states = from_movers_seat(game, different).take(which, axis=0)

    def probabilities(self, strategy: Strategy, rows: NDArray[np.int32]) -> Values:
        """What `strategy` does at each decision, whose state is the strategy's `rows`."""
        announcing = self._claim == NO_CLAIM
        challenge = strategy.challenge[rows, self._place, self._claim - 1]
        result = np.empty((len(rows), game_rules.ACTIONS))
        result[:, :CLAIMS] = strategy.announce[rows, self._face] * announcing[:, None]
        result[:, ACCEPT] = (1 - challenge) * ~announcing
        result[:, CHALLENGE] = challenge * ~announcing
        return result


@kernel
def claim_probabilities(announce: Values, claim: int, die: Die) -> tuple[float, float]:
    """The probability that this claim is made as a bluff, and as the truth."""
    bluff = 0.0
    for face in range(KINDS_OF_FACE):
        bluff += die[face] * announce[face, claim] * (face != claim + 1)
    return bluff, die[claim + 1] * announce[claim + 1, claim]


@kernel
def claim_values(
    payoffs: Values, challenge: Values, claim: int, passed: int
) -> tuple[float, float]:
    """The values of a bluff and of the truth, once every place up to `passed` has accepted."""
    if_bluff = if_true = payoffs[claim, ACCEPTED]
    for place in range(len(challenge) - 1, passed, -1):
        if_bluff += challenge[place, claim] * (payoffs[claim, caught_by(place)] - if_bluff)
        if_true += challenge[place, claim] * (payoffs[claim, doubted_by(place)] - if_true)
    return if_bluff, if_true


@kernel
def challenge_gain(
    payoffs: Values,
    announce: Values,
    challenge: Values,
    claim: int,
    place: int,
    die: Die,
) -> float:
    """The action value of challenging less that of accepting, times the claim's probability."""
    bluff, truth = claim_probabilities(announce, claim, die)
    if_bluff, if_true = claim_values(payoffs, challenge, claim, place)
    gain_on_bluffs = bluff * (payoffs[claim, caught_by(place)] - if_bluff)
    return gain_on_bluffs + truth * (payoffs[claim, doubted_by(place)] - if_true)


@kernel
def turn_value(payoffs: Values, announce: Values, challenge: Values, die: Die) -> float:
    total = 0.0
    for claim in range(CLAIMS):
        bluff, truth = claim_probabilities(announce, claim, die)
        if_bluff, if_true = claim_values(payoffs, challenge, claim, 0)
        total += bluff * if_bluff + truth * if_true
    return total


@kernel
def value_given_face(payoffs: Values, announce: Values, challenge: Values, face: int) -> float:
    """The value of the turn once this face is rolled."""
    total = 0.0
    for claim in range(CLAIMS):
        if_bluff, if_true = claim_values(payoffs, challenge, claim, 0)
        total += announce[face, claim] * (if_true if face == claim + 1 else if_bluff)
    return total


@kernel
def _best_claim(payoffs: Values, challenge: Values, face: int) -> tuple[int, float]:
    best, most = 0, -np.inf
    for claim in range(CLAIMS):
        if_bluff, if_true = claim_values(payoffs, challenge, claim, 0)
        value = if_true if face == claim + 1 else if_bluff
        if value > most:
            best, most = claim, value
    return best, most


@kernel
def response_value(
    payoffs: Values, announce: Values, challenge: Values, place: int, die: Die
) -> float:
    """The value of the turn to a place that takes part, if it responds best to the others."""
    if place > 0:
        total = turn_value(payoffs, announce, challenge, die)
        for claim in range(CLAIMS):
            gain = challenge_gain(payoffs, announce, challenge, claim, place, die)
            forgone = max(gain, 0) - challenge[place, claim] * gain
            for earlier in range(1, place):
                forgone *= 1 - challenge[earlier, claim]
            total += forgone
        return total
    total = 0.0
    for face in range(KINDS_OF_FACE):
        total += die[face] * _best_claim(payoffs, challenge, face)[1]
    return total


@kernel
def respond_best(
    payoffs: Values, announce: Values, challenge: Values, place: int, die: Die
) -> None:
    """Replace this place's part of the turn's strategy by its best response to the rest."""
    if place > 0:
        for claim in range(CLAIMS):
            gain = challenge_gain(payoffs, announce, challenge, claim, place, die)
            challenge[place, claim] = gain > 0
        return
    for face in range(KINDS_OF_FACE):
        best, _ = _best_claim(payoffs, challenge, face)
        for claim in range(CLAIMS):
            announce[face, claim] = claim == best
