"""`ciaogiro watch`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from ciaogiro._errors import InputError, whole_number
from ciaogiro._files import expanded, write_whole
from ciaogiro._settings import parse_overrides

from ._common import GameOption, Players, Rules, Set, progress, say

if TYPE_CHECKING:
    from ..evaluation.records._record import GameRecord

_SECONDS_A_MOVE = 1.6
_LARGEST_ID = 2**63 - 1  # SQLite's.


def watch(
    bots: Annotated[
        list[str] | None,
        Argument(metavar="[BOT]...", help="A bot for each seat. The last fills any that are left."),
    ] = None,
    db: Annotated[
        Path | None, Option(metavar="FILE", help="Show a stored game, from this database.")
    ] = None,
    number: Annotated[
        int | None,
        Option("--id", metavar="N", help="The stored game, by its id. Default: the newest."),
    ] = None,
    gif: Annotated[Path | None, Option(metavar="FILE", help="Write a GIF, and no text.")] = None,
    seed: Annotated[
        int | None, Option(metavar="S", help="Decides the dice and the bots' draws. Default: 0.")
    ] = None,
    game: GameOption = None,
    players: Players = None,
    rules: Rules = None,
    set_: Set = None,
) -> None:
    """Watch one game, with the dice that the players hid and each bot's probabilities.

    Example: ciaogiro watch best heuristic --seed 3 --gif game.gif
    """
    from ..bots._loading import bots_for_one_game
    from ..evaluation._watch import MAX_GIF_MOVES, as_gif, as_text, record_game

    if bool(bots) == (db is not None):
        raise InputError("give either bots, as in `ciaogiro watch best heuristic`, or --db")
    for_bots = {"--seed": seed, "--game": game, "--players": players, "--rules": rules}
    for flag, value in ({"--id": number} if bots else for_bots | {"--set": set_}).items():
        if value is not None:
            raise InputError(f"{flag} goes with {'--db' if bots else 'bots'} only")
    if gif is not None and gif.suffix.lower() != ".gif":
        raise InputError(f"--gif must name a file that ends in .gif, not {gif}")
    if db is not None:
        record, names = _stored_game(db, number)
    else:
        given = bots or []
        if players is None and len(given) > 2:
            players = len(given)
        seated = bots_for_one_game(given, game, players, rules, parse_overrides(set_ or []))
        if len(seated) > (seats := seated[0].game.num_players):
            raise InputError(f"{len(seated)} bots are too many for a table of {seats}")
        seated += seated[-1:] * (seats - len(seated))
        record = record_game(seated, seed or 0, MAX_GIF_MOVES + 1 if gif else None)
        names = [bot.name for bot in seated]
    names = list(map(_short, names))
    names = [f"{name} {seat}" if names.count(name) > 1 else name for seat, name in enumerate(names)]
    if gif is None:
        say("\n\n".join(as_text(record, names)))
    else:
        with progress("drawing") as advance:
            write_whole(expanded(gif), as_gif(record, names, _SECONDS_A_MOVE, advance))
        say(f"Wrote {gif}: {len(record.moves)} moves.")


def _short(name: str) -> str:
    """A checkpoint's path would not fit beside the board."""
    name = name.removesuffix(".safetensors").removesuffix("/bot").removesuffix("\\bot")
    return name if len(name) <= 14 else f"...{name[-11:]}"


def _stored_game(db: Path, number: int | None) -> "tuple[GameRecord, list[str]]":
    """The game, and who sat in each seat. People go unnamed, so that a GIF can be shared."""
    from ..play.store._store import Store

    if number is not None:
        whole_number("--id", number, 1, _LARGEST_ID)
    with Store(db, write=False, create=False) as store, store.reading():
        stored = store.game_by_id(number)
    if stored is None:
        which = "that has ended" if number is None else f"with the id {number}"
        raise InputError(f"{db} holds no game {which}. `ciaogiro report --csv FILE` lists the ids.")
    if stored.status == "in progress":
        raise InputError(f"game {stored.id} is still being played, so its dice stay hidden")
    if not stored.record.moves:
        raise InputError(f"game {stored.id} was left before its first move")
    player = "script" if stored.scripted else "person"
    names = [name or player for name in stored.seat_bots]
    for seat, since in stored.taken_over.items():
        if since < len(stored.record.moves):
            names[seat] = f"{player}+bot"
    return stored.record, names
