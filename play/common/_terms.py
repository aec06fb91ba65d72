"""The terms that the database and the responses share, and the names of anonymous seats."""

from typing import Literal

from ciaogiro._language import N_, _

Status = Literal["finished", "abandoned", "in progress", "failed"]
Left = Literal["gave up", "timed out", "never fetched"]
When = Literal["before", "check", "game", "block", "end"]

_SEATS = N_("You"), N_("Fox"), N_("Owl"), N_("Hare"), N_("Boar"), N_("Lynx")


def seat_names(players: int, seat: int) -> list[str]:
    """What the player calls each seat. It says nothing of who sits there."""
    return [_(_SEATS[(other - seat) % players]) for other in range(players)]
