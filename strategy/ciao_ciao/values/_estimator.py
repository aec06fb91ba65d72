"""The luck of each turn of Ciao Ciao, and the value of each choice in it."""

from collections.abc import Mapping

import numpy as np

from ciaogiro._threads import in_threads

from ....bots._bot import Bot
from ....envs._game import AnyGame, Json
from ....envs._kernel import kernel
from ....envs._state import NOBODY
from ....envs.ciao_ciao._rules import ACCEPT, CHALLENGE, CLAIMS
from ....evaluation.aivat._estimator import Estimator, GameValues
from ....evaluation.records._moves import NOT_MADE, Moves, Numbers
from ....evaluation.records._replay import Replay
from ....solvers._state_graph import Values, distinct_from_movers_seat
from ....solvers._state_index import distinct
from ..solver._turn import (
    Die,
    Flags,
    Strategy,
    caught_by,
    claim_probabilities,
    claim_values,
    doubted_by,
    face_probabilities,
    respond_best,
    successors,
    tabulate,
    turn_value,
    value_given_face,
)
from ._against_bot import AgainstBot
from ._among_equals import AmongEquals
from ._noting_bot import NotingBot, noting
from ._turns import Turns, turns_of

_TRACE = 6e-12  # Stands for a claim that is never made: it says nothing of the die.
# How far, on average, a bot's probabilities may be from the recorded ones. Rounding alone moves a
# lookahead bot's by about 1e-4, since it can tip a near tie between claims.
_SAME_BOT = 3e-3
_KINDS_AT_ONCE = 1024


@kernel
def _probability_of_truth(announce: Values, claim: int, die: Die) -> float:
    bluff, truth = claim_probabilities(announce, claim, die)
    return (truth + _TRACE * die[claim + 1]) / (bluff + truth + _TRACE)


@kernel
def _if_passed(payoffs: Values, challenge: Values, claim: int, place: int, true: float) -> float:
    """A claim's value once it is past this place, where `true` is the probability of its truth."""
    if_bluff, if_true = claim_values(payoffs, challenge, claim, place)
    return if_bluff + true * (if_true - if_bluff)


@kernel
def _if_challenged(payoffs: Values, claim: int, place: int, true: float) -> float:
    caught = payoffs[claim, caught_by(place)]
    return caught + true * (payoffs[claim, doubted_by(place)] - caught)


@kernel
def _write_luck(
    all_payoffs: Values,
    play: Strategy,
    rows: Numbers,
    draws: tuple[Numbers, Numbers, Values],
    die: Die,
    die_last: Flags,
    out: Values,
) -> None:
    """What each draw of a turn gave, if the rest of the turn would go as `play` says.

    Nobody answers with sight of the die, so it may as well be drawn after the answers, given the
    claim. That also takes out the luck of guessing right. It needs the announcer's true play on
    every face, so it is done only where `die_last`. `rows` gives each turn's payoffs and play.
    """
    faces, actions, surprise = draws
    mean = 0.0
    for i in range(len(out)):
        row = rows[i]
        payoffs, announce, challenge = all_payoffs[row], play.announce[row], play.challenge[row]
        face, claim, luck = faces[i], actions[i, 0], 0.0
        really = true = 1.0 * (face == claim + 1)
        if die_last[i]:
            true = _probability_of_truth(announce, claim, die)
            luck += _if_passed(payoffs, challenge, claim, 0, true)
        else:
            luck += value_given_face(payoffs, announce, challenge, face)
            for other in range(CLAIMS):
                value = _if_passed(payoffs, challenge, other, 0, 1.0 * (face == other + 1))
                luck += surprise[i, 0, other] * value
        for place in range(1, len(challenge)):
            if actions[i, place] != NOT_MADE:
                shown = _if_challenged(payoffs, claim, place, true)
                at_stake = shown - _if_passed(payoffs, challenge, claim, place, true)
                luck += surprise[i, place, CHALLENGE] * at_stake
                if actions[i, place] == CHALLENGE:
                    luck += _if_challenged(payoffs, claim, place, really) - shown
        if i == 0 or row != rows[i - 1]:
            mean = turn_value(payoffs, announce, challenge, die)
        out[i] = luck - mean


class CiaoCiaoEstimator(Estimator[AgainstBot | AmongEquals]):
    """A source gives the `models` by which luck is measured, and `strong_play` for a review."""

    heeds_as_played = True

    def held_dice(self, view: Json) -> list[int]:
        return [] if view.get("die") is None else [view["die"]]

    def stand_in(self, bot: Bot) -> Bot:
        return noting(bot)

    def luck_of_turns(self, moves: Moves) -> tuple[Numbers, list[Values]]:
        """Each *kind* of turn is valued once: one state, with the same player in each place."""
        turns, die = turns_of(self.game, moves), face_probabilities(self.game)
        states, state_of = distinct_from_movers_seat(self.game, turns.states)
        for bot in turns.bots:
            if isinstance(bot, NotingBot):
                bot.prepare(states)
        seatings, seating_of = distinct(
            np.column_stack([turns.place, turns.seated]).astype(np.int32)
        )
        kind_of = state_of.astype(np.intp) * len(seatings) + seating_of
        order = np.argsort(
            kind_of * len(kind_of) + np.arange(len(kind_of))
        )  # Quicker than "stable".
        starts = np.flatnonzero(np.diff(kind_of[order], prepend=-1))

        def luck_of(some: Numbers) -> Values:
            firsts, rows = np.unique(kind_of[some], return_index=True, return_inverse=True)[1:]
            kinds, own = turns.take(some[firsts]), turns.take(some)
            kinds = kinds._replace(states=states[state_of[some[firsts]]], seat=kinds.place)
            draws, lucks, die_last = (own.face, own.actions, own.surprise), list[Values](), None
            for payoffs, play in self.source.models(kinds):
                die_last = _announces_as_recorded(own, play, rows) if die_last is None else die_last
                lucks.append(np.empty(len(some)))
                _write_luck(payoffs, play, rows, draws, die, die_last, lucks[-1])
            return np.array(lucks)

        pieces = np.split(order, starts[_KINDS_AT_ONCE::_KINDS_AT_ONCE])
        lucks = in_threads(luck_of, pieces, all(bot.thread_safe for bot in turns.bots))
        return turns.games[order], list(np.hstack([*lucks]))

    def values_in(self, game: Replay, as_played: Mapping[int, Bot]) -> GameValues:
        turns, found = turns_of(self.game, Moves.of([game])), GameValues([], {})
        payoffs, play = self.source.strong_play(turns)
        made = np.argwhere(turns.actions != NOT_MADE)  # Each move's turn and place.
        for move, bot in as_played.items():
            turn, place = made[move]
            really = tabulate(self.game, turns.states[[turn]], bot)
            play.challenge[turn, place] = really.challenge[0, place]
            if place == 0:
                play.announce[turn] = really.announce[0]
        asked, die = successors(self.game, turns.states)[1], face_probabilities(self.game)
        for i, own in enumerate(turns.place.tolist()):
            its = payoffs[i].copy(), play.announce[i], play.challenge[i]
            if own == 0 or asked[i, own]:
                respond_best(*its, own, die)
            _add_turn(found, own, *its, die, turns.face[i], turns.actions[i])
        return found


def new_estimator(game: AnyGame, of_people: bool, bot: Bot | None) -> CiaoCiaoEstimator:
    if of_people and game.num_players == 2:
        return CiaoCiaoEstimator(game, AgainstBot(game, bot))
    return CiaoCiaoEstimator(game, AmongEquals(game, of_people))


def _announces_as_recorded(turns: Turns, play: Strategy, rows: Numbers) -> Flags:
    """The claims of each bot that still answers with the probabilities in the records."""
    recorded = turns.claims_drawn_from
    gaps = np.abs(play.announce[rows, turns.face] - recorded).sum(axis=1)
    announcers = np.where(recorded.any(axis=1), turns.seated[:, 0], NOBODY)
    same = np.zeros(len(gaps), np.bool_)
    for index in range(len(turns.bots)):
        own = announcers == index
        same[own] = gaps[own].sum() <= _SAME_BOT * own.sum()
    return same


def _add_turn(
    found: GameValues,
    own: int,
    payoffs: Values,
    announce: Values,
    challenge: Values,
    die: Die,
    face: int,
    actions: Numbers,
) -> None:
    """Add the moves of one turn, in which the player has the place `own`."""
    claim, (before_move, action_values) = int(actions[0]), found
    if own == 0:
        action_values[len(before_move)] = {
            c: _if_passed(payoffs, challenge, c, 0, 1.0 * (face == c + 1)) for c in range(CLAIMS)
        }
    before_move.append(turn_value(payoffs, announce, challenge, die))
    true = 1.0 * (face == claim + 1) if own == 0 else _probability_of_truth(announce, claim, die)
    for place in np.flatnonzero(actions != NOT_MADE)[1:].tolist():
        if place == own:
            action_values[len(before_move)] = answers = {
                ACCEPT: _if_passed(payoffs, challenge, claim, place, true),
                CHALLENGE: _if_challenged(payoffs, claim, place, true),
            }
            before_move.append(max(answers.values()))
        else:
            before_move.append(_if_passed(payoffs, challenge, claim, place - 1, true))
