"""What a person is shown in open play alone: the menu, and tables for friends."""

from typing import Literal

from ._game_responses import Body, GameView


class MenuEntry(Body):
    id: str
    game: str
    players: int
    rules_id: str
    name: str
    title: str
    costume: str  # The title in English, by which the page draws the bot.
    strength: int | None  # From 1, very easy, to 5. Only the shipped bots have one.
    about: str | None


class LobbySeat(Body):
    kind: Literal["you", "person", "free", "bot"]
    name: str | None
    away: bool = False  # A person whose page no longer asks for news.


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


class Commitment(Body):
    """What a person must not miss, whichever screen they are on."""

    version: str
    game: GameView | None  # Their game with a clock, less its history.
    table: Lobby | None  # Where they wait, or else one that closed without their doing.
    played: Lobby | None  # A table of theirs whose `rematch` waits for them.
    notice: str | None  # What ended their last game with a clock, if they did not.
    quiet: bool  # Nothing will change until they sit down at a table.
