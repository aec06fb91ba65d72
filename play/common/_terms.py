"""The terms that the database and the responses share, and the names of anonymous seats."""

from typing import Literal

Status = Literal["finished", "abandoned", "in progress", "failed"]
Left = Literal["gave up", "timed out", "never fetched"]
When = Literal["before", "check", "game", "block", "end"]

OTHER_SEATS = ("Fox", "Owl", "Hare", "Boar", "Lynx")


def seat_names(players: int, seat: int) -> list[str]:
    """What the player calls each seat. It says nothing of who sits there."""
    return [("You", *OTHER_SEATS)[(other - seat) % players] for other in range(players)]
