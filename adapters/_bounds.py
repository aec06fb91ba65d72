"""Limits of a game that other libraries ask for. No play goes beyond them."""

from ..envs._game import AnyGame
from ..envs.giro._game import Giro


def reward_range(game: AnyGame) -> tuple[float, float]:
    rivals = game.num_players - 1
    if isinstance(game, Giro) and game.settings.reward == "money":
        # A throw costs a rider one ante at most.
        most_paid = float(game.settings.stake + game.settings.ante * game.settings.max_turns)
        return -most_paid, most_paid * rivals
    return -1 / rivals, 1.0


def longest_game(game: AnyGame) -> int:
    """Neither the actions of a game nor its dice are more than this."""
    settings, seats = game.settings, game.num_players
    if isinstance(game, Giro):
        return seats + 2 * settings.max_turns
    # Each turn moves a racing pawn forwards or throws one off, and asks each seat once at most.
    return seats * settings.pawns * (settings.planks + 1) * seats
