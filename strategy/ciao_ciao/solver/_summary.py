"""What `solve` says of Ciao Ciao."""

from ....envs._game import AnyGame, Json
from ._multiplayer import shared_multiplayer_solver
from ._two_players import ANNOUNCING, shared_solver


def answers(game: AnyGame) -> Json:
    if game.num_players == 2:
        solver = shared_solver(game)
        value = solver.equilibrium[1][0, ANNOUNCING]
        return {"value": float(value), "states": solver.graph.count_with_seats()}
    solver = shared_multiplayer_solver(game)
    values = solver.equilibrium.values[solver.start].tolist()
    return {
        "value": values[0],
        "values": values,
        "exploitability": solver.equilibrium.exploitability,
        "states": solver.space.states,
    }


def in_words(game: AnyGame, result: Json) -> list[str]:
    size = f"{game}: {result['states']:,} states between turns"
    if game.num_players == 2:
        return [size, f"Seat 0's value with perfect play: {result['value']:+.12f}"]
    values = ", ".join(f"{value:+.4f}" for value in result["values"])
    return [
        f"{size}, counted from the mover",
        f"Each seat's value in the equilibrium found: {values}",
        f"Its exploitability: {result['exploitability']:.5f}, the most that one player who plays "
        "otherwise can win a game, averaged over seats",
        "Other equilibria may give other values, and none is safe from players who act together.",
    ]
