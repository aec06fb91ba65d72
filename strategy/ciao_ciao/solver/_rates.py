"""How often claims are bluffs, and how often they are challenged, over many turns."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ....envs._game import AnyGame, Json
from ....envs._state import GameState
from ....envs.ciao_ciao._rules import POSITION
from ....solvers._state_graph import Values
from ._turn import Strategy, face_probabilities
from ._two_players import ANNOUNCING, ANSWERING, IS_TRUE, CiaoCiaoSolver


class PlayedTurns(NamedTuple):
    states: GameState  # With the announcer in seat 0.
    visits: Values  # In one game, on average.
    play: Strategy


def turns_between(
    solver: CiaoCiaoSolver, ours: Strategy, theirs: Strategy, visits: Values
) -> tuple[PlayedTurns, PlayedTurns]:
    """The turns in which we announce, and those in which we answer."""
    states = solver.graph.states
    return (
        PlayedTurns(states, visits[:, ANNOUNCING], Strategy(ours.announce, theirs.challenge)),
        PlayedTurns(states, visits[:, ANSWERING], Strategy(theirs.announce, ours.challenge)),
    )


def rates(game: AnyGame, parts: Sequence[PlayedTurns]) -> Json:
    """The rates as JSON data, with None for a situation that never occurs.

    With several others at the table, "the other's" position is that of the one furthest on.
    """
    size, die = game.settings.planks + 1, np.array(face_probabilities(game))
    by_position, by_claim, by_face = np.zeros((3, size * size)), np.zeros(1), np.zeros(1)
    for part in parts:
        (some,) = np.nonzero(part.visits)
        states, (announce, challenge) = part.states[some], part.play.take(some)
        announced = part.visits[some, None, None] * die[:, None] * announce
        claims, bluffs = (
            np.einsum("sfc->sc", announced),
            np.einsum("sfc,fc->sc", announced, ~IS_TRUE),
        )
        counts = np.stack([claims, bluffs, claims * (1 - (1 - challenge).prod(axis=1))])
        others = states[:, POSITION + 1 : POSITION + game.num_players].max(axis=1)
        cells = states[:, POSITION] * size + others
        by_position += [np.bincount(cells, count.sum(axis=1), size * size) for count in counts]
        by_claim, by_face = by_claim + counts.sum(axis=1), by_face + announced.sum(axis=0)
    by_position, (turns, bluffs, challenges) = by_position.reshape(3, size, size), by_claim.sum(1)
    return {
        "turns": float(turns),
        "bluff": float(bluffs / turns),
        "challenge": float(challenges / turns),
        "bluff_by_position": _ratios(by_position[1], by_position[0]),
        "challenge_by_position": _ratios(by_position[2], by_position[0]),
        "bluff_by_plank": _ratios(by_position[1].sum(axis=1), by_position[0].sum(axis=1)),
        "challenge_by_plank": _ratios(by_position[2].sum(axis=0), by_position[0].sum(axis=0)),
        "claim_by_face": _ratios(by_face, by_face.sum(axis=1, keepdims=True)),
        "bluff_by_claim": _ratios(by_claim[1], by_claim[0]),
        "challenge_by_claim": _ratios(by_claim[2], by_claim[0]),
    }


def _ratios(counts: NDArray[Any], totals: NDArray[Any]) -> list[Any]:
    ratios: NDArray[Any] = (counts / np.where(totals > 0, totals, 1)).clip(0, 1).astype(object)
    ratios[np.broadcast_to(totals <= 0, ratios.shape)] = None
    return ratios.tolist()
