"""Where an action can lead by the end of the turn, worked out from one seat's view alone."""

from collections.abc import Iterator

from .._game import AnyGame, Json
from .._playthrough import Playthrough
from ._rules import ACCEPT


def possible_winners(game: AnyGame, view: Json, seat: int, action: int) -> list[list[int] | None]:
    """The winners in each way that the turn can go after `action`. None where the game goes on.

    The ways are all answers of the seats still to be asked, with every die that may be hidden.
    """
    position = {key: view[key] for key in ("positions", "pawns", "podium")}
    start = game.state_at({**position, "to_act": view["announcer"]})
    found = []
    for die in set(game.faces) if view["die"] is None else [view["die"]]:
        trial = Playthrough(game, start.copy())
        trial.apply_die(die)
        if view["claim"]:
            trial.apply(view["claim"] - 1)
            while trial.to_act != seat:
                trial.apply(ACCEPT)
        found += _turn_ends(trial, action)
    return found


def _turn_ends(before: Playthrough, action: int) -> Iterator[list[int] | None]:
    trial = before.copy()
    trial.apply(action)
    if trial.over or trial.dice_due:
        yield trial.winners()
    else:
        for answer in trial.legal_actions():
            yield from _turn_ends(trial, answer)
