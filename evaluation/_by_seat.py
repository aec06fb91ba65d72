"""A player that is one bot in each seat, as most multi-agent libraries train it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ciaogiro._errors import InputError
from ciaogiro._files import StrPath

from ..bots._bot import Bot
from ..bots._loading import BotSource, bot_for, game_of_all
from ..envs._game import AnyGame

PlayerSource = BotSource | Sequence[BotSource]


@dataclass(frozen=True)
class BySeat:
    bots: tuple[Bot, ...]

    @property
    def game(self) -> AnyGame:
        return self.bots[0].game

    @property
    def name(self) -> str:
        return " / ".join(bot.name for bot in self.bots)


Player = Bot | BySeat


def bots_by_seat(player: Player) -> tuple[Bot, ...]:
    return player.bots if isinstance(player, BySeat) else (player,) * player.game.num_players


def load_players(
    sources: Sequence[Any],
    game: str | None,
    num_players: int | None,
    rules: StrPath | None,
    settings: Mapping[str, Any],
) -> list[Player]:
    """Players of one game. A list among them has a bot for each seat, and so sets their number."""
    lists = [source for source in sources if _is_list(source)]
    if num_players is None and lists:
        num_players = max(len(lists[0]), 2)
    every = [bot for source in sources for bot in (source if _is_list(source) else [source])]
    played = game_of_all(every, game, num_players, rules, settings)
    for bots in lists:
        if len(bots) != played.num_players:
            raise InputError(f"give one bot, or one for each seat of {played}, not {len(bots)}")
    return [
        BySeat(tuple(bot_for(bot, played) for bot in source))
        if _is_list(source)
        else bot_for(source, played)
        for source in sources
    ]


def load_match(
    bot: Any,
    against: Any,
    game: str | None,
    num_players: int | None,
    rules: StrPath | None,
    settings: Mapping[str, Any],
) -> list[Player]:
    """A player and then its rivals. Several rivals imply a table with a seat for each."""
    is_by_seat = _is_list(bot) and _is_list(against) and len(against) == len(bot)
    rivals = against if _is_list(against) and not is_by_seat else [against]
    if num_players is None and len(rivals) > 1 and not _is_list(bot):
        num_players = len(rivals) + 1
    return load_players([bot, *rivals], game, num_players, rules, settings)


def _is_list(source: object) -> bool:
    return isinstance(source, list | tuple)
