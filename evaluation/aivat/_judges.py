"""The judge for a game and its players."""

from functools import lru_cache

from ciaogiro._errors import OutOfReach

from ...bots._bot import Bot
from ...envs._game import AnyGame
from ...envs._parts import has_part, part
from ..records._record import GameRecord
from ._judge import Judge, TableJudge


def judge_of(record: GameRecord) -> Judge | str:
    """The judge of this game against its bots, or else why there is none."""
    game = record.game
    if game.num_players != 2 or not has_part(game, "judge"):
        return table_judge(game, patient=True)
    bot = record.bots[1 - record.seat]
    return _judge(game, bot if bot and bot.is_plain and game.has_choices else None)


@lru_cache(maxsize=8)
def _judge(game: AnyGame, bot: Bot | None) -> Judge | str:
    try:
        return part(game, "judge")(game, bot)
    except OutOfReach:
        return "with these settings the game is too large for exact values"


@lru_cache(maxsize=8)
def table_judge(game: AnyGame, patient: bool) -> TableJudge | str:
    if not has_part(game, "table_judge"):
        return f"{game.name} has no judge"
    try:
        return part(game, "table_judge")(game, patient)
    except OutOfReach:
        return "with these settings there are neither exact values nor a shipped value network"
