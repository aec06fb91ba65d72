"""What `solve` says of Giro with a die in the pocket."""

from ...envs._game import AnyGame, Json
from ._solver import MOVING, shared_solver


def answers(game: AnyGame) -> Json:
    solver = shared_solver(game)
    value = solver.open_hands[0, MOVING].mean()
    return {"value": float(value), "states": solver.graph.count_with_seats()}


def in_words(game: AnyGame, result: Json) -> list[str]:
    return [
        f"{game}: {result['states']:,} states between turns",
        f"Seat 0's value with open hands and perfect play: {result['value']:+.12f}",
    ]
