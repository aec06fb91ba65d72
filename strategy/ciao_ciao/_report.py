"""Bluffs, challenges and positions in recorded games, for the report."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...envs._state import NOBODY, TO_ACT, GameState
from ...envs.ciao_ciao import _rules as k
from ...evaluation.records._columns import Column, Details, seat_columns, seat_details, spaced
from ...evaluation.records._habits import Habit
from ...evaluation.records._replay import Replay
from .solver._decisions import perfect_play

HABITS = {
    "bluffs": Habit("bluffs, of all claims", "the share of their claims that were false"),
    "bluffs_by_choice": Habit(
        "bluffs, by choice", "the share of their claims that were false when they held a number"
    ),
    "challenges": Habit(
        "challenges, when asked", "the share of the claims put to them that they challenged"
    ),
    "right_challenges": Habit(
        "challenges that were right", "the share of their challenges that caught a bluff"
    ),
}

_INTEGER, _BOOLEAN = "integer or missing", "boolean or missing"
MOVE_COLUMNS = {
    "positions": Column("text", "In Ciao Ciao, the plank of each seat's racing pawn."),
    "die": Column(_INTEGER, "The mover's own die, where 0 is a cross. Only in announcing."),
    "claim": Column(_INTEGER, "The number that the mover announced. Only in announcing."),
    "bluff": Column(_BOOLEAN, "Whether the mover's claim was false. Only in announcing."),
}
_OF_THE_TURN = {
    "bluff_by_choice": Column(_BOOLEAN, "As `bluff`, but missing on a cross, which forces one."),
    "role": Column("text", "`announcing` a claim, or `answering` one."),
    "challenge": Column(_BOOLEAN, "Whether the mover challenged. Only in answering."),
    "right_challenge": Column(_BOOLEAN, "Whether it caught a bluff. Only for a challenge."),
    "claim_faced": Column(_INTEGER, "The announcer's claim. Only in answering."),
    "die_faced": Column(_INTEGER, "The announcer's die, unseen by the mover. Only in answering."),
    "announcer": Column(_INTEGER, "The seat that announces in this turn."),
    "podium": Column(
        "text", "The seat on each podium space taken, with `x` for a pawn since lost."
    ),
    "lead": Column(
        _INTEGER,
        "The mover's progress less the best rival's, so it is negative when behind. Progress is "
        "the racing pawn's plank, plus `planks` + 1 for each pawn on the podium.",
    ),
}
_OF_A_SEAT = {
    "position": (k.POSITION, "The plank of the racing pawn of {}. The start is 0."),
    "pawns": (k.PAWNS, "The pawns of {} that race or wait to."),
    "on_podium": (k.ON_PODIUM, "The pawns of {} on the podium."),
    "points": (k.POINTS, "The podium points of {}."),
}


def position_columns(players: int) -> dict[str, Column]:
    meanings = {field: meaning for field, (_, meaning) in _OF_A_SEAT.items()}
    return _OF_THE_TURN | seat_columns(meanings, players)


def habits(game: Replay) -> NDArray[np.bool_]:
    """[habit, shown or could have been shown, move], in the order of `HABITS`."""
    return _habits(game.states[:-1], _actions([game]))


def move_details(games: Sequence[Replay]) -> Details:
    """Every column for each move of these games, which have the same rules."""
    game, actions = games[0].record.game, _actions(games)
    states = np.concatenate([each.states[:-1] for each in games])
    movers, announces = states[:, TO_ACT], actions < k.ACCEPT
    seats = {field: states[:, at:][:, : game.num_players] for field, (at, _) in _OF_A_SEAT.items()}
    progress = seats["position"] + (game.settings.planks + 1) * seats["on_podium"]
    is_own = np.arange(game.num_players) == movers[:, None]
    podiums = states[:, k.PODIUM :].tolist(), states[:, k.SPACES_TAKEN].tolist()
    shown = [_only(*habit) for habit in _habits(states, actions)]
    return {
        "positions": spaced(seats["position"].tolist()),
        "die": _only(states[:, k.DIE], announces),
        "claim": _only(actions + 1, announces),
        **dict(
            zip(("bluff", "bluff_by_choice", "challenge", "right_challenge"), shown, strict=True)
        ),
        "role": np.where(announces, "announcing", "answering"),
        "claim_faced": _only(states[:, k.CLAIM], ~announces),
        "die_faced": _only(states[:, k.DIE], ~announces),
        "announcer": states[:, k.ANNOUNCER],
        "podium": spaced(list(map(_owners, *podiums))),
        "lead": progress[is_own] - np.where(is_own, 0, progress).max(axis=1),
        **seat_details(seats, movers),
        **perfect_play(game, states, actions),
    }


def _actions(games: Sequence[Replay]) -> NDArray[np.int64]:
    return np.array([move.action for game in games for move in game.record.moves], np.int64)


def _habits(states: GameState, actions: NDArray[np.int64]) -> NDArray[np.bool_]:
    dice, claims, challenges = states[:, k.DIE], actions < k.ACCEPT, actions == k.CHALLENGE
    bluffs = np.where(claims, actions + 1, states[:, k.CLAIM]) != dice
    occasions = np.array([claims, claims & (dice != k.CROSS), ~claims, challenges])
    return np.stack([occasions & [bluffs, bluffs, challenges, bluffs], occasions], axis=1)


def _only(values: NDArray[Any], where: NDArray[np.bool_]) -> NDArray[Any]:
    return np.ma.masked_where(~where, values)


def _owners(podium: list[int], taken: int) -> list[int | str]:
    return ["x" if owner == NOBODY else owner for owner in podium[:taken]]
