"""Measuring bots: matches, leagues, exploitability and its causes.

A bot here is anything that `load_bot` takes, and `game`, `num_players`, `rules` and `settings`
are as they are there. Where several bots meet, the first that knows its game decides what is not
said.
"""

from collections.abc import Mapping, Sequence
from typing import Any

from ciaogiro._errors import InputError
from ciaogiro._files import StrPath

from ..bots import Bot, load_bot
from ..bots._loading import BotSource, bots_for_one_game
from ._bluffing import Bluffing, bluffing
from ._by_seat import PlayerSource, load_match, load_players
from ._explanation import Explanation, explanation_of
from ._exploitability import exact_exploitability, exact_response
from ._league import League, play_league
from ._match import MatchResult, play_match
from ._scripted_study import play_study
from .aivat._results import Results
from .statistics._contrast import contrast

__all__ = [
    "Bluffing",
    "Explanation",
    "League",
    "MatchResult",
    "Results",
    "best_response",
    "bluffing",
    "contrast",
    "explain",
    "exploitability",
    "league",
    "match",
    "scripted_study",
]


def match(
    bot: PlayerSource,
    against: BotSource | Sequence[PlayerSource] = "heuristic",
    *,
    games: int = 10_000,
    series: int = 1,
    seed: int | None = 0,
    game: str | None = None,
    num_players: int | None = None,
    rules: StrPath | None = None,
    **settings: Any,
) -> MatchResult:
    """Let `bot` take each seat in turn against other bots.

    Args:
        bot: The one whose results are returned: anything that `load_bot` takes, or a list with one
            for each seat.
        against: One bot, whose copies take the other seats. Or a list with a bot for each other
            seat, which sit in every order. `num_players` then follows from the list. Where `bot` is
            a list, one as long here has a bot for each seat too.
        games: Rounded up to whole series.
        series: How many games an agent's memory and history last. The first move goes round.
        seed: Decides the dice and the bots' draws.
        game: With `num_players`, `rules` and `settings`, as for `load_bot`.

    Example:
        match("best", ["heuristic", "random"], games=3000).mean_reward
    """
    player, *others = load_match(bot, against, game, num_players, rules, settings)
    return play_match(player, others, games, seed, series=series)


def league(
    bots: Sequence[PlayerSource] | Mapping[str, PlayerSource],
    *,
    games: int = 4000,
    series: int = 1,
    seed: int | None = 0,
    game: str | None = None,
    num_players: int | None = None,
    rules: StrPath | None = None,
    **settings: Any,
) -> League:
    """Play a match between every two bots, and rate them.

    Args:
        bots: A list, or a dict from the names to show to the bots.
        games: In each match. The other arguments are those of `match`.

    Example:
        league({"mine": "runs/mine", "baseline": "ppo"}).ratings
    """
    names = None
    if isinstance(bots, Mapping):
        names, bots = [str(name) for name in bots], list(bots.values())
    if isinstance(bots, str) or not isinstance(bots, Sequence):
        raise InputError("a league needs a list of two bots or more, or a dict of them by name")
    entrants = load_players(bots, game, num_players, rules, settings)
    return play_league(entrants, games, seed, series=series, names=names)


def exploitability(
    bot: PlayerSource,
    *,
    game: str | None = None,
    num_players: int | None = None,
    rules: StrPath | None = None,
    **settings: Any,
) -> float:
    """What a perfect opponent who knows the bot's strategy wins a game, over all seats.

    Copies of the bot take the other seats. It is exact in Ciao Ciao for two, for three (which
    takes minutes, and shows progress) and in small settings for four. In two-player `giro_tactics`
    it is an upper bound, as the opponent also sees the bot's pocket. Other games raise
    `OutOfReach`. So does a bot that has memory or history, or whose answers change between calls:
    measure those with `attack`.

    Args:
        bot: Anything that `load_bot` takes, or a list with one for each seat.
        game: With `num_players`, `rules` and `settings`, as for `load_bot`.

    Example:
        exploitability("heuristic", planks=6)
    """
    return exact_exploitability(*load_players([bot], game, num_players, rules, settings))


def explain(
    bot: PlayerSource,
    *,
    game: str | None = None,
    num_players: int | None = None,
    rules: StrPath | None = None,
    **settings: Any,
) -> Explanation:
    """Where a bot's exploitability comes from. Print the result, or `save` it as a page.

    It is for Ciao Ciao, as far as `exploitability` is exact, and raises `OutOfReach` elsewhere.
    From three players up it has the figure for each seat and the rates, but no costs of turns.

    Args:
        bot: Anything that `load_bot` takes, or a list with one for each seat.
        game: With `num_players`, `rules` and `settings`, as for `load_bot`.

    Example:
        print(explain("heuristic", planks=4))
    """
    return explanation_of(*load_players([bot], game, num_players, rules, settings))


def best_response(
    bot: BotSource,
    *,
    game: str | None = None,
    num_players: int | None = None,
    rules: StrPath | None = None,
    **settings: Any,
) -> Bot:
    """The bot that wins most against `bot`. Ciao Ciao only, as far as `exploitability` reaches.

    Args:
        bot: Anything that `load_bot` takes.
        game: With `num_players`, `rules` and `settings`, as for `load_bot`.

    Example:
        match(best_response("heuristic"), "heuristic").mean_reward
    """
    return exact_response(load_bot(bot, game, num_players, rules, **settings))


def scripted_study(
    players: Sequence[BotSource],
    against: Sequence[BotSource],
    *,
    games: int = 10,
    people_at_table: int = 1,
    room: int | None = None,
    seed: int = 0,
    game: str | None = None,
    num_players: int | None = None,
    rules: StrPath | None = None,
    **settings: Any,
) -> list[Results]:
    """Let bots stand in for a study's participants, and score their games as the report would.

    Args:
        players: One for each participant. Each `crowd` is a member of its own, and the same one
            against every bot.
        against: The study's bots. The result has the games against each.
        games: For each participant against each bot.
        people_at_table: Above 1, the participants are dealt to new tables for each game.
        room: They then meet only within consecutive groups of so many. The default is everyone.

    Example:
        best, ppo = scripted_study(["crowd"] * 20, ["best", "ppo"], games=4)
        best.estimate("reward", adjusted=True).interval()
    """
    if not all(isinstance(bots, list | tuple) and bots for bots in (players, against)):
        raise InputError("players and against must each be a list of one bot or more")
    sources = list(dict.fromkeys([*against, *players]))
    loaded = bots_for_one_game(sources, game, num_players, rules, settings)
    bots = dict(zip(sources, loaded, strict=True))
    cast, rivals = ([bots[source] for source in side] for side in (players, against))
    return play_study(cast, rivals, games, people_at_table, room or len(cast), seed)
