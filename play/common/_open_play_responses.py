"""What a person is shown in open play alone: the menu, and tables for friends."""

from typing import Literal

from ._game_responses import Body


class MenuEntry(Body):
    id: str
    game: str
    players: int
    name: str
    title: str
    strength: int | None  # From 1, very easy, to 5. Only the shipped bots have one.
    about: str | None


class LobbySeat(Body):
    kind: Literal["you", "person", "free", "bot"]
    name: str | None


class Lobby(Body):
    token: str
    version: str
    game: str
    title: str
    maker: str
    mine: bool
    seated: bool
    move_seconds: float
    seats: list[LobbySeat]
    state: Literal["waiting", "started", "closed"]
    number: int | None
    rematch: "Lobby | None" = None  # The table that was made to follow this one.
