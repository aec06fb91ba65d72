"""What `solve` says of Giro as printed."""

from typing import Any

import numpy as np

from ...envs._game import Json
from ...envs.giro._game import Giro
from ._odds import Odds, exact_odds, race_graph, simulated_odds

SIMULATED_RACES = 100_000


def answers(game: Giro) -> Json:
    if game.num_players == 2:
        graph = race_graph(game)
        return _plain(exact_odds(game, graph)) | {"states": graph.count_with_seats()}
    odds, intervals = simulated_odds(game, SIMULATED_RACES, seed=0)
    return _plain(odds) | {"exact": False, "races": SIMULATED_RACES, "intervals": _plain(intervals)}


def _plain(odds: Odds | list[Any]) -> Json:
    return {name: np.asarray(odd).tolist() for name, odd in zip(Odds._fields, odds, strict=True)}


def in_words(game: Giro, result: Json) -> list[str]:
    how = "exactly" if result["exact"] else f"by simulation of {result['races']:,} races"
    return [f"{game}, {how}", *_odds(result)]


def _odds(result: dict[str, Any]) -> list[str]:
    def flat(odds: dict[str, Any]) -> list[Any]:
        return [*odds["win"], odds["draw"], odds["called_off"], odds["throws"]]

    labels = [f"Seat {seat} wins" for seat in range(len(result["win"]))]
    labels += ["Draw", "Called off", "Mean throws"]
    if result["exact"]:
        return [f"{label}: {odd:.10f}" for label, odd in zip(labels, flat(result), strict=True)]
    return [
        f"{label}: {odd:.4f} (95% interval {low:.4f} to {high:.4f})"
        for label, odd, (low, high) in zip(
            labels, flat(result), flat(result["intervals"]), strict=True
        )
    ]
