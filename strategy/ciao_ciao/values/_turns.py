"""Recorded moves gathered into turns, and the ways in which those might be played."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ....bots._bot import Bot
from ....envs._game import AnyGame
from ....envs._state import DICE_DUE, TO_ACT, GameState
from ....envs.ciao_ciao._rules import ANNOUNCER, CLAIM, CLAIMS, CROSS, DIE, NO_CLAIM
from ....evaluation.records._moves import NOT_MADE, Moves, Numbers
from ....solvers._state_graph import Values
from ..solver._turn import Flags, Strategy


class Turns(NamedTuple):
    """Every turn whose die was rolled. A place is a seat counted from the announcer."""

    games: Numbers
    states: GameState  # At the start of the turn.
    seat: Numbers  # The player's.
    place: Numbers  # The player's.
    face: Numbers
    actions: Numbers  # [turn, place], or NOT_MADE.
    surprise: Values  # [turn, place, action]
    claims_drawn_from: Values  # [turn, claim]
    seated: Numbers  # [turn, place]: an index into `bots`, or NOBODY.
    bots: Sequence[Bot]

    def take(self, rows: Numbers) -> "Turns":
        return Turns._make([*(array.take(rows, 0) for array in self[:-1]), self.bots])  # type: ignore


def turns_of(game: AnyGame, moves: Moves) -> Turns:
    states, players = moves.states, game.num_players
    is_claim = states[:, CLAIM] == NO_CLAIM
    begins, places = np.flatnonzero(is_claim), (states[:, TO_ACT] - states[:, ANNOUNCER]) % players
    at = (np.cumsum(is_claim) - 1) * players + places
    games, starts = moves.games[begins], states.take(begins, 0)
    actions = np.full((len(starts), players), NOT_MADE)
    surprise = np.zeros((*actions.shape, game.num_actions))
    actions.reshape(-1)[at], surprise.reshape(-1, game.num_actions)[at] = (
        moves.actions,
        moves.surprise,
    )
    face, seat = starts[:, DIE].astype(np.intp), moves.player[games]
    starts[:, DIE], starts[:, DICE_DUE] = CROSS, 1
    place = (seat - starts[:, ANNOUNCER]) % players
    seated = moves.seated[games[:, None], seats_by_place(game, starts)]
    claims = moves.drawn_from[begins, :CLAIMS]
    return Turns(games, starts, seat, place, face, actions, surprise, claims, seated, moves.bots)


def seats_by_place(game: AnyGame, states: GameState) -> Numbers:
    return (states[:, ANNOUNCER, None] + np.arange(game.num_players)) % game.num_players


def merged(first: Flags, yes: Strategy, no: Strategy) -> Strategy:
    """One strategy at the [turn, place] that are marked, and the other elsewhere."""
    announce = np.where(first[:, :1, None], yes.announce, no.announce)
    return Strategy(announce, np.where(first[..., None], yes.challenge, no.challenge))


class TurnModel(NamedTuple):
    """One way in which some turns might be played, and what they would lead to."""

    payoffs: Values  # [turn, claim, outcome]: the player's value afterwards.
    play: Strategy
