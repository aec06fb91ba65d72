"""Judging Ciao Ciao at any table size, turn by turn, from the values of the states that follow."""

from contextlib import suppress
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import logit

from ciaogiro._errors import OutOfReach

from ....envs._game import AnyGame, Json
from ....envs._kernel import kernel
from ....envs._state import DICE_DUE, NOBODY, RUNNING, STATUS, TO_ACT, GameState
from ....envs.ciao_ciao._rules import (
    ACCEPT,
    ANNOUNCER,
    CHALLENGE,
    CLAIM,
    CLAIMS,
    CROSS,
    DIE,
    NO_CLAIM,
    ON_PODIUM,
    PAWNS,
    POSITION,
)
from ....evaluation.aivat._judge import Appraisal, TableJudge
from ....evaluation.aivat._values import HANDICAPS, Estimate, chances_of, shipped_estimate, worth_of
from ....evaluation.records._moves import NOT_MADE, Moves, Numbers
from ....evaluation.records._replay import Replay
from ....solvers._state_graph import Values
from ..bots._heuristic import CiaoCiaoHeuristic
from ..bots._lookahead import ROUNDS_IN_PLAY
from ..solver._multiplayer import QUICK_STATES, shared_multiplayer_solver
from ..solver._turn import (
    Flags,
    Strategy,
    caught_by,
    claim_chances,
    claim_worth,
    doubted_by,
    face_worth,
    following,
    respond_best,
    tabulate,
    turn_worth,
)
from ..solver._turn_regret_matching import solve_turns
from ..solver._two_players import shared_solver
from ._model_players import HABITS, with_habits
from ._two_players import SAME_BOT

_PATIENT_TABLES = 3_000_000  # Some seconds of solving.
_TRACE = 1e-12  # Stands for a claim that is never made: it says nothing of the die.

# Against a far weaker bot, the values among equals are far out: above all, pawns run short. So each
# row gives other log odds of winning, and so does its mirror image, for the weaker side. The rows
# were picked on matches of `best` against `random`.
_LOPSIDED = np.array(
    [
        # The log odds among equals, 1, the share of the game left, own pawns, the rivals' pawns.
        [1.0, 1, 0, 2, 0],
        [1.0, -3, 0, 6, -2],
        [0.5, 1, 0, 4, 4],
        [0.5, 0, 3, 4, -4],
        [1.0, 2, 0, 0, 0],
    ]
)
_LOPSIDED = np.concatenate([_LOPSIDED, _LOPSIDED[:, [0, 1, 2, 4, 3]] * [1, -1, -1, -1, -1]])


class _Turns(NamedTuple):
    """Every turn whose die was rolled. Place 0 announces, and the others answer."""

    games: Numbers
    first_move: Numbers
    states: GameState  # At the start of the turn.
    face: Numbers
    actions: Numbers  # [turn, place], or NOT_MADE.
    surprise: Values  # [turn, place, action]


@kernel
def _chance_of_truth(announce: Values, claim: int) -> float:
    bluff, truth = claim_chances(announce, claim)
    return (truth + _TRACE) / (bluff + truth + 6 * _TRACE)


@kernel
def _if_passed(worth: Values, challenge: Values, claim: int, place: int, true: float) -> float:
    """A claim's worth once it is past this place, where `true` is the chance that it is true."""
    if_bluff, if_true = claim_worth(worth, challenge, claim, place)
    return if_bluff + true * (if_true - if_bluff)


@kernel
def _if_challenged(worth: Values, claim: int, place: int, true: float) -> float:
    caught = worth[claim, caught_by(place)]
    return caught + true * (worth[claim, doubted_by(place)] - caught)


@kernel
def _write_luck(worths: Values, play: Strategy, turns: _Turns, as_seen: Flags, out: Values) -> None:
    """What each draw of a turn gave, if the rest of the turn would go as `play` says.

    Nobody answers with sight of the die, so it may as well be drawn after the answers, given the
    claim. That also takes out the luck of guessing right. It needs the announcer's true play on
    every face, so it is done only where `as_seen`.
    """
    for i in range(len(out)):
        worth, announce, challenge = worths[i], play.announce[i], play.challenge[i]
        face, claim, luck = turns.face[i], turns.actions[i, 0], 0.0
        really = true = 1.0 * (face == claim + 1)
        if as_seen[i]:
            true = _chance_of_truth(announce, claim)
            luck += _if_passed(worth, challenge, claim, 0, true)
        else:
            luck += face_worth(worth, announce, challenge, face)
            for other in range(CLAIMS):
                value = _if_passed(worth, challenge, other, 0, 1.0 * (face == other + 1))
                luck += turns.surprise[i, 0, other] * value
        for place in range(1, len(challenge)):
            if turns.actions[i, place] != NOT_MADE:
                shown = _if_challenged(worth, claim, place, true)
                at_stake = shown - _if_passed(worth, challenge, claim, place, true)
                luck += turns.surprise[i, place, CHALLENGE] * at_stake
                if turns.actions[i, place] == CHALLENGE:
                    luck += _if_challenged(worth, claim, place, really) - shown
        out[i] = luck - turn_worth(worth, announce, challenge)


def _exact_estimate(game: AnyGame, patient: bool) -> Estimate:
    if game.num_players == 2:
        duel = shared_solver(game)
        return lambda states: duel.equilibrium[1][duel.graph.find(states), :, None]
    solver = shared_multiplayer_solver(game)
    if solver.space.states > (_PATIENT_TABLES if patient else QUICK_STATES):
        raise OutOfReach(f"{game} takes long to solve")

    def look_up(states: GameState) -> NDArray[np.float32]:
        spots = solver.space.find(states)
        assert spots is not None
        return solver.equilibrium.values[spots.rows, :, None]

    return look_up


class CiaoCiaoTableJudge(TableJudge):
    def __init__(self, game: AnyGame, patient: bool) -> None:
        self._game, self._ordinary = game, CiaoCiaoHeuristic(game, "heuristic")
        estimate = None
        if game.num_players > 2:  # A shipped network is for settings that take long to solve.
            with suppress(OutOfReach):
                estimate = shipped_estimate(game)
        self.is_estimate = estimate is not None
        self._estimate = estimate or _exact_estimate(game, patient)

    def held_dice(self, view: Json) -> list[int]:
        return [] if view.get("die") is None else [view["die"]]

    def count_models(self, of_people: bool) -> int:
        return len(HANDICAPS) + (HABITS if of_people else len(_LOPSIDED))

    def luck_in_piece(self, moves: Moves, of_people: bool) -> Values:
        game, turns = self._game, self._turns(moves)
        rows, after = np.arange(len(turns.games)), following(game, turns.states)[0]
        player = moves.player[turns.games]
        chances = chances_of(game, after, self._estimate)[rows, :, :, player, 0]
        left = self._share_left(after)
        worths = [worth_of(game, chances, handicap * left) for handicap in HANDICAPS]
        bots, known = self._play_of_bots(moves, turns)
        as_seen = self._announces_as_recorded(moves, turns, bots)
        ordinary = bots if known.all() else tabulate(game, turns.states, self._ordinary)
        models = [(worth, ordinary) for worth in worths]
        if of_people:
            models += [(worths[1], habit) for habit in with_habits(ordinary)]
        else:
            models += [(w, ordinary) for w in self._lopsided(after, player, chances, left)]
        lucks = np.empty((len(models), len(rows)))
        for luck, (worth, model) in zip(lucks, models, strict=True):
            _write_luck(worth, _merged(known, bots, model), turns, as_seen, luck)
        return moves.by_game(turns.games, list(lucks))

    def appraise(self, game: Replay) -> Appraisal:
        moves, players = Moves.of([game]), self._game.num_players
        turns, seat = self._turns(moves), game.record.seat
        after, asked = following(self._game, turns.states)
        by_seat = worth_of(self._game, chances_of(self._game, after, self._estimate)[..., 0])
        announcers = turns.states[:, ANNOUNCER]
        seats = (announcers[:, None] + np.arange(players)) % players
        by_place = np.take_along_axis(by_seat.transpose(0, 3, 1, 2), seats[..., None, None], axis=1)
        bots, known = self._play_of_bots(moves, turns)
        play = _merged(known, bots, solve_turns(by_place, asked, ROUNDS_IN_PLAY))
        appraisal = Appraisal([], {})
        for i, own in enumerate(((seat - announcers) % players).tolist()):
            worth, announce, challenge = by_seat[i, ..., seat].copy(), *(part[i] for part in play)
            if own == 0 or asked[i, own]:
                respond_best(worth, announce, challenge, own)
            turn = worth, announce, challenge, turns.face[i], turns.actions[i]
            _appraise_turn(appraisal, own, *turn)
        return appraisal

    def _turns(self, moves: Moves) -> _Turns:
        states, players = moves.states, self._game.num_players
        begins = states[:, CLAIM] == NO_CLAIM
        at = np.cumsum(begins) - 1, (states[:, TO_ACT] - states[:, ANNOUNCER]) % players
        starts = states[begins]
        actions = np.full((len(starts), players), NOT_MADE)
        surprise = np.zeros((*actions.shape, self._game.num_actions))
        actions[at], surprise[at] = moves.actions, moves.surprise
        face = starts[:, DIE].astype(np.intp)
        starts[:, DIE], starts[:, DICE_DUE] = CROSS, 1
        return _Turns(moves.games[begins], np.flatnonzero(begins), starts, face, actions, surprise)

    def _seated(self, moves: Moves, turns: _Turns) -> Numbers:
        """[turn, place]: an index into the bots, or NOBODY."""
        players = self._game.num_players
        seats = (turns.states[:, ANNOUNCER, None] + np.arange(players)) % players
        return moves.seated[turns.games[:, None], seats]

    def _play_of_bots(self, moves: Moves, turns: _Turns) -> tuple[Strategy, Flags]:
        """How each turn is played at the places whose bots can be asked, and which those are."""
        seated = self._seated(moves, turns)
        play = Strategy.blank(*seated.shape)
        for index, bot in enumerate(moves.bots):
            (rows,) = np.nonzero((seated == index).any(axis=1))
            own = tabulate(self._game, turns.states[rows], bot)
            play.announce[rows], play.challenge[rows] = _merged(
                seated[rows] == index, own, play.take(rows)
            )
        return play, seated != NOBODY

    def _announces_as_recorded(self, moves: Moves, turns: _Turns, bots: Strategy) -> Flags:
        """The claims of each bot that still answers with the probabilities in the records."""
        recorded = moves.drawn_from[turns.first_move, :CLAIMS]
        gaps = np.abs(bots.announce[np.arange(len(recorded)), turns.face] - recorded).sum(axis=1)
        announcers = np.where(recorded.any(axis=1), self._seated(moves, turns)[:, 0], NOBODY)
        same = np.zeros(len(gaps), np.bool_)
        for index in range(len(moves.bots)):
            own = announcers == index
            same[own] = gaps[own].sum() <= SAME_BOT * own.sum()
        return same

    def _lopsided(self, after: GameState, player: Numbers, chances: Values, left: Values) -> Values:
        """[model, turn, claim, outcome]: the worth by each row of `_LOPSIDED`."""
        game, odds = self._game, logit(chances.clip(1e-4, 1 - 1e-4))
        pawns = after[..., PAWNS : PAWNS + game.num_players] / game.settings.pawns
        own = pawns[np.arange(len(player)), :, :, player]
        rivals = (pawns.sum(axis=-1) - own) / (game.num_players - 1)
        terms = np.stack([odds, np.ones_like(odds), left, own, rivals])
        shifted = 1 / (1 + np.exp(np.tensordot(-_LOPSIDED, terms, 1)))
        loss, win = game.win_bounds
        return loss + (win - loss) * np.where(after[..., STATUS] == RUNNING, shifted, chances)

    def _share_left(self, states: GameState) -> Values:
        """About how much of the game is still to be played, by how far the leader has come."""
        settings, players = self._game.settings, self._game.num_players
        arrived = states[..., ON_PODIUM : ON_PODIUM + players]
        come = arrived + states[..., POSITION : POSITION + players] / (settings.planks + 1)
        return 1 - come.max(axis=-1) / settings.pawns_to_win


def _merged(first: Flags, yes: Strategy, no: Strategy) -> Strategy:
    """One strategy at the [turn, place] that are marked, and the other elsewhere."""
    announce = np.where(first[:, :1, None], yes.announce, no.announce)
    return Strategy(announce, np.where(first[..., None], yes.challenge, no.challenge))


def _appraise_turn(
    appraisal: Appraisal,
    own: int,
    worth: Values,
    announce: Values,
    challenge: Values,
    face: int,
    actions: Numbers,
) -> None:
    """Add the moves of one turn, in which the player has the place `own`."""
    claim = int(actions[0])
    if own == 0:
        claims = [_if_passed(worth, challenge, c, 0, 1.0 * (face == c + 1)) for c in range(CLAIMS)]
        appraisal.options[len(appraisal.worth)] = dict(enumerate(claims))
    appraisal.worth.append(turn_worth(worth, announce, challenge))
    true = 1.0 * (face == claim + 1) if own == 0 else _chance_of_truth(announce, claim)
    for place in np.flatnonzero(actions != NOT_MADE)[1:].tolist():
        if place == own:
            appraisal.options[len(appraisal.worth)] = {
                ACCEPT: _if_passed(worth, challenge, claim, place, true),
                CHALLENGE: _if_challenged(worth, claim, place, true),
            }
            appraisal.worth.append(max(appraisal.options[len(appraisal.worth)].values()))
        else:
            appraisal.worth.append(_if_passed(worth, challenge, claim, place - 1, true))
