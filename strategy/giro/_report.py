"""The throws of a recorded race, for the report."""

from ...envs._game import Json
from ...evaluation.records._replay import Replay

MOVE_COLUMNS = ("positions", "hand", "thrown")


def move_details(race: Replay) -> list[Json]:
    """For each move, the positions before it, the dice held and the dice played."""
    game, details = race.record.game, []
    for move, before, after in zip(race.record.moves, race.states, race.states[1:], strict=False):
        view, event = game.view(before, move.seat), game.event(before, move.action, after)
        thrown = event and event["dice"]
        details.append({"positions": view["positions"], "hand": view["hand"], "thrown": thrown})
    return details
