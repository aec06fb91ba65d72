"""Values of Ciao Ciao among strong players, at any table size: the solver's, or a network's."""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np
from numpy.typing import NDArray

from ciaogiro._errors import OutOfReach

from ....envs._game import AnyGame
from ....envs._state import NOBODY, RUNNING, STATUS, GameState
from ....envs.ciao_ciao._rules import ON_PODIUM, PAWNS, POSITION
from ....evaluation.aivat._value_functions import (
    HANDICAPS,
    NetworkValues,
    ValueFunction,
    shipped_value_function,
    value_of,
    win_shares,
)
from ....evaluation.records._moves import Numbers
from ....solvers._state_graph import Values
from ....solvers._state_index import distinct
from ..bots._heuristic import CiaoCiaoHeuristic
from ..bots._lookahead import ROUNDS_IN_PLAY
from ..solver._multiplayer import QUICK_STATES, shared_multiplayer_solver
from ..solver._turn import Strategy, face_probabilities, successors, tabulate
from ..solver._turn_regret_matching import solve_turns
from ..solver._two_players import shared_solver
from ._habits import with_habits
from ._noting_bot import NotingBot
from ._turns import TurnModel, Turns, merged, seats_by_place

_STATES_FOR_PEOPLE = 3_000_000  # Some seconds of solving.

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


def _exact_value_function(game: AnyGame, most_states: int) -> ValueFunction:
    if game.num_players == 2:
        duel = shared_solver(game)
        values = duel.equilibrium[1]
        return lambda states: values[duel.graph.find(states), :, None]
    solver = shared_multiplayer_solver(game)
    if solver.space.states > most_states:
        raise OutOfReach(f"{game} takes long to solve")
    values = solver.equilibrium.values

    def look_up(states: GameState) -> NDArray[np.float32]:
        spots = solver.space.find(states)
        assert spots is not None
        return values[spots.rows, :, None]

    return look_up


class AmongEquals:
    knows_bot = False

    def __init__(self, game: AnyGame, of_people: bool) -> None:
        self._game, self._of_people = game, of_people
        self._ordinary, network = CiaoCiaoHeuristic(game, "heuristic"), None
        if game.num_players > 2:  # A shipped network is for settings that take long to solve.
            with suppress(OutOfReach):
                network = shipped_value_function(game)
        self.is_estimate = network is not None
        most_states = _STATES_FOR_PEOPLE if of_people else QUICK_STATES
        self.value_function = network or _exact_value_function(game, most_states)

    def models(self, turns: Turns) -> Iterator[TurnModel]:
        game, after = self._game, successors(self._game, turns.states)[0]
        shares, left = self._shares(turns, after), self._share_left(after)
        bots, known = self._play_of_bots(turns), turns.seated != NOBODY
        ordinary = bots if known.all() else tabulate(game, turns.states, self._ordinary)
        play = merged(known, bots, ordinary)
        payoffs = [value_of(game, shares, handicap * left) for handicap in HANDICAPS]
        yield from (TurnModel(each, play) for each in payoffs)
        if self._of_people:
            for habits in with_habits(ordinary):
                yield TurnModel(payoffs[1], merged(known, bots, habits))
        else:
            yield from (TurnModel(p, play) for p in self._lopsided(after, turns.seat, shares, left))

    def _shares(self, turns: Turns, after: GameState) -> Values:
        """[turn, claim, outcome]: the player's expected share of the win."""
        rows, function = np.arange(len(after)), self.value_function
        noted = [
            bot
            for bot in turns.bots
            if isinstance(bot, NotingBot) and isinstance(function, NetworkValues)
            if function.are_those_of(bot.bot)
        ]
        if noted:
            values = noted[0].payoffs(turns.states)[rows, turns.place].astype(np.float64)
        elif self._game.num_players == 2:
            duel = shared_solver(self._game)
            values = duel.payoffs(duel.equilibrium[1], duel.graph.find(turns.states), turns.place)
        else:
            return win_shares(self._game, after, function)[rows, ..., turns.seat, 0]
        loss, win = self._game.win_bounds
        return ((values - loss) / (win - loss)).clip(0, 1)

    def strong_play(self, turns: Turns) -> TurnModel:
        game, rows = self._game, np.arange(len(turns.games))
        after, asked = successors(game, turns.states)
        by_seat = value_of(game, win_shares(game, after, self.value_function)[..., 0])
        by_place = by_seat[rows[:, None], ..., seats_by_place(game, turns.states)].copy()
        strong = solve_turns(by_place, asked, ROUNDS_IN_PLAY, face_probabilities(game))
        play = merged(turns.seated != NOBODY, self._play_of_bots(turns), strong)
        return TurnModel(by_place[rows, turns.place], play)

    def _play_of_bots(self, turns: Turns) -> Strategy:
        """How each turn is played at the places whose bots can be asked."""
        play = Strategy.blank(*turns.seated.shape)
        for index, bot in enumerate(turns.bots):
            (rows,) = np.nonzero((turns.seated == index).any(axis=1))
            states, which = distinct(turns.states.take(rows, 0))
            is_noted = isinstance(bot, NotingBot)
            own = bot.strategy(states) if is_noted else tabulate(self._game, states, bot)
            play.announce[rows], play.challenge[rows] = merged(
                turns.seated[rows] == index, own.take(which), play.take(rows)
            )
        return play

    def _lopsided(self, after: GameState, player: Numbers, shares: Values, left: Values) -> Values:
        """[model, turn, claim, outcome]: the payoffs by each row of `_LOPSIDED`."""
        clipped = shares.clip(1e-4, 1 - 1e-4)
        game, odds = self._game, np.log(clipped / (1 - clipped))
        pawns = after[..., PAWNS : PAWNS + game.num_players] / game.settings.pawns
        own = pawns[np.arange(len(player)), :, :, player]
        rivals = (pawns.sum(axis=-1) - own) / (game.num_players - 1)
        terms = np.stack([odds, np.ones_like(odds), left, own, rivals])
        shifted = 1 / (1 + np.exp(np.tensordot(-_LOPSIDED, terms, 1)))
        loss, win = game.win_bounds
        return loss + (win - loss) * np.where(after[..., STATUS] == RUNNING, shifted, shares)

    def _share_left(self, states: GameState) -> Values:
        """About how much of the game is still to be played, by how far the leader has come."""
        settings, players = self._game.settings, self._game.num_players
        arrived = states[..., ON_PODIUM : ON_PODIUM + players]
        come = arrived + states[..., POSITION : POSITION + players] / (settings.planks + 1)
        return 1 - come.max(axis=-1) / settings.pawns_to_win
