"""The solver and the answers for a game."""

from functools import lru_cache
from typing import Any

import numpy as np

from ..envs._game import AnyGame
from ..envs.giro._game import Giro
from ..envs.giro_tactics._game import GiroTactics
from ._ciao_ciao import ANNOUNCING, CiaoCiaoSolver
from ._giro import Odds, exact_odds, race_graph, simulated_odds
from ._giro_tactics import MOVING, GiroTacticsSolver
from ._graph import OutOfReach

SIMULATED_RACES = 100_000


@lru_cache(maxsize=4)
def solver_for(game: AnyGame) -> CiaoCiaoSolver | GiroTacticsSolver:
    """The shared solver of a two-player game with choices. Others raise `OutOfReach`."""
    if not game.has_choices:
        raise OutOfReach(f"{game.name} has no choices, so no strategy. `solve` gives its odds.")
    return GiroTacticsSolver(game) if isinstance(game, GiroTactics) else CiaoCiaoSolver(game)


def answers(game: AnyGame) -> dict[str, Any]:
    known = {"game": game.full_name, "players": game.num_players, "exact": True}
    if isinstance(game, Giro) and not game.has_choices:
        return known | _race_answers(game)
    solver = solver_for(game)
    if isinstance(solver, CiaoCiaoSolver):
        value = solver.equilibrium[1][0, ANNOUNCING]
    else:
        value = solver.open_hands[0, MOVING].mean()
    return known | {"value": float(value), "states": solver.graph.count_with_seats()}


def _race_answers(game: Giro) -> dict[str, Any]:
    if game.num_players == 2:
        graph = race_graph(game)
        return _plain(exact_odds(game, graph)) | {"states": graph.count_with_seats()}
    odds, intervals = simulated_odds(game, SIMULATED_RACES, seed=0)
    return _plain(odds) | {"exact": False, "races": SIMULATED_RACES, "intervals": _plain(intervals)}


def _plain(odds: Odds | list[Any]) -> dict[str, Any]:
    return {name: np.asarray(odd).tolist() for name, odd in zip(Odds._fields, odds, strict=True)}
