"""Bluffs and challenges in a recorded game, for the report."""

import numpy as np
from numpy.typing import NDArray

from ...envs._game import Json
from ...envs.ciao_ciao._rules import ACCEPT, CHALLENGE, CLAIM, CROSS, DIE
from ...evaluation.records._replay import Replay

HABITS = {
    "bluffs": "bluffs, of all claims",
    "bluffs_by_choice": "bluffs, with no cross",
    "challenges": "challenges, when asked",
    "right_challenges": "challenges that were right",
}
MOVE_COLUMNS = ("positions", "die", "claim", "bluff")


def habits(game: Replay) -> NDArray[np.bool_]:
    """[habit, shown or could have been shown, move], in the order of `HABITS`."""
    actions, dice, claimed = _turns(game)
    bluffs, claims, challenges = claimed != dice, actions < ACCEPT, actions == CHALLENGE
    occasions = np.array([claims, claims & (dice != CROSS), ~claims, challenges])
    return np.stack([occasions & [bluffs, bluffs, challenges, bluffs], occasions], axis=1)


def move_details(game: Replay) -> list[Json]:
    """For each move, the positions before it, and the die and the claim of its turn."""
    view, (_, dice, claims) = game.record.game.view, _turns(game)
    return [
        {
            "positions": view(state, None)["positions"],
            "die": die,
            "claim": claim,
            "bluff": claim != die,
        }
        for state, die, claim in zip(game.states, dice.tolist(), claims.tolist(), strict=False)
    ]


def _turns(game: Replay) -> tuple[NDArray[np.int64], NDArray[np.int32], NDArray[np.int64]]:
    """Each move's action, the die of its turn, and the claim that it makes or answers."""
    before = game.states[:-1]
    actions = np.array([move.action for move in game.record.moves], np.int64)
    return actions, before[:, DIE], np.where(actions < ACCEPT, actions + 1, before[:, CLAIM])
