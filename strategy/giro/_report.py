"""The throws of a recorded race, for the report."""

from collections.abc import Sequence

import numpy as np

from ...evaluation.records._columns import Column, Details, seat_columns, seat_details, spaced
from ...evaluation.records._replay import Replay

MOVE_COLUMNS = {
    "positions": Column("text", "In Giro, the square of each seat's rider."),
    "hand": Column("text", "In Giro with a pocket, the dice that the mover held."),
    "thrown": Column("text", "In Giro, the dice that the mover played."),
}
_DICE = ("low_die", "middle_die", "high_die")
_OF_A_SEAT = {
    "position": ("positions", "In Giro, the square of {}."),
    "waits": ("waits", "In Giro, the turns that {} must still sit out."),
    "antes": ("antes", "In Giro, what {} has paid in antes."),
}


def position_columns(players: int) -> dict[str, Column]:
    dice = {
        name: Column("integer or missing", f"The {name.replace('_', ' ')} of `hand`.")
        for name in _DICE
    }
    return dice | seat_columns({field: words for field, (_, words) in _OF_A_SEAT.items()}, players)


def move_details(races: Sequence[Replay]) -> Details:
    """Every column for each move of these races, which have the same rules."""
    game, movers, views, thrown = races[0].record.game, [], [], []
    for race in races:
        for move, *states in zip(race.record.moves, race.states, race.states[1:], strict=False):
            event = game.event(states[0], move.action, states[1])
            movers.append(move.seat)
            views.append(game.view(states[0], move.seat))
            thrown.append(event["dice"] if event else [])
    hands = [view["hand"] for view in views]
    seats = {name: np.array([view[key] for view in views]) for name, (key, _) in _OF_A_SEAT.items()}
    return {
        "positions": spaced(seats["position"].tolist()),
        "thrown": spaced(thrown),
        **({"hand": spaced(hands)} if game.has_choices else {}),
        **dict(zip(_DICE, np.array(hands).T, strict=False)),
        **seat_details(seats, np.array(movers)),
    }
