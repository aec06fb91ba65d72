"""From the command's options to the tables and bots that people may choose among."""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

from ciaogiro._errors import InputError
from ciaogiro._files import StrPath
from ciaogiro._language import ENGLISH, N_, _, speaking
from ciaogiro._settings import merged, read_settings

from ...bots._loading import checkpoint_path, default_game, game_of_all, has_heuristic
from ...envs._game import AnyGame
from ...envs._parts import parts_of
from ...envs._registry import GAMES, configure, game_type
from ..common._open_play_responses import MenuEntry
from ..store._opponent import Opponent, load_opponents
from ._views import rules_id

# The title, the strength and the character of each shipped bot.
_PORTRAITS = {
    "random": (N_("Joker"), 1, N_("Picks any legal move. The easiest to beat.")),
    "heuristic": (N_("Rookie"), 2, N_("Follows rules of thumb. A good first opponent.")),
    "crowd": (N_("Regular"), 2, N_("Has habits of its own, which you can learn to read.")),
    "ppo": (N_("Veteran"), 3, N_("Learned by playing itself, and answers without looking ahead.")),
    "adaptive": (
        N_("Mind reader"),
        4,
        N_("Learns your habits, and tells you in the review what it saw."),
    ),
    "nash": (N_("Professor"), 4, N_("Cannot be outguessed, and does not try to read you.")),
    "best": (
        N_("Champ"),
        5,
        N_("The hardest to beat. It learned by playing itself, and looks ahead."),
    ),
}


def one_table(
    bots: Sequence[str],
    game: str | None,
    players: int | None,
    rules: StrPath | None,
    settings: Mapping[str, Any],
) -> list[Opponent]:
    """The given bots at the one table that the user means, or else the strongest at hand."""
    if game is None and (rules or settings) and not any(map(checkpoint_path, bots)):
        game = _games_for(players, rules, settings)[0]
    chosen = game_of_all(bots, game, players, rules, settings)
    return load_opponents(bots or _shipped(chosen)[:1], chosen)


def every_table(
    bots: Sequence[str],
    game: str | None,
    players: int | None,
    rules: StrPath | None,
    settings: Mapping[str, Any],
) -> list[Opponent]:
    """The given bots at their table, or else the shipped ones at each that the options allow."""
    if bots:
        return one_table(bots, game, players, rules, settings)
    games = [
        configure(name, size, rules, settings)
        for name in (_games_for(players, rules, settings) if game is None else [game])
        for size in (range(2, game_type(name).max_players + 1) if players is None else [players])
    ]
    return [opponent for one in games for opponent in load_opponents(_shipped(one), one)]


def menu_entry(handle: str, opponent: Opponent) -> MenuEntry:
    """Where there is nothing to choose, all bots play alike, so none has a character."""
    game, name = opponent.game, opponent.label
    title, strength, about = portrait(opponent) if game.has_choices else (name, None, None)
    return MenuEntry(
        id=handle,
        game=game.name,
        players=game.num_players,
        rules_id=rules_id(game),
        name=name,
        title=title,
        costume=costume(opponent),
        strength=strength,
        about=about,
    )


def portrait(opponent: Opponent) -> tuple[str, int | None, str]:
    """A bot's title, its strength, and a sentence about it."""
    family = re.sub(r"-\d+$", "", opponent.name)
    if family in _PORTRAITS:
        title, strength, about = _PORTRAITS[family]
        return _(title) + opponent.name.removeprefix(family).replace("-", " "), strength, _(about)
    own = (bot.about for bot in parts_of(opponent.game).bots if bot.answers_to(opponent.name))
    about = next(own, _("a bot that the host of this page has brought"))
    return opponent.label, None, f"{about[0].upper()}{about[1:]}."


@lru_cache(maxsize=256)
@speaking(ENGLISH)
def costume(opponent: Opponent) -> str:
    return portrait(opponent)[0]


def _games_for(
    players: int | None, rules: StrPath | None, settings: Mapping[str, Any]
) -> list[str]:
    """The games that take these options, the default first. Otherwise, the nearest one's error."""
    keys = merged(read_settings(rules) if rules else {}, settings).keys()

    def misfit(name: str) -> tuple[int, bool, bool]:
        kind = game_type(name)
        is_small = kind.max_players < (players or 2)
        return len(keys - kind.settings_type.model_fields), is_small, kind.name != default_game()

    names, errors = [], []
    for name in sorted(GAMES, key=misfit):
        try:
            names.append(
                configure(name, 2 if players is None else players, rules, settings).full_name
            )
        except InputError as error:
            errors.append(error)
    if not names:
        raise errors[0]
    return names


def _shipped(game: AnyGame) -> list[str]:
    """The bots that are ready at once, strongest first. `nash` is solved only on request."""
    names = []
    if game == configure(game.full_name, game.num_players):
        paths = {name: checkpoint_path(name, game) for name in ("best", "ppo")}
        names += [name for name, path in paths.items() if path and path.exists()]
        sizes = None, game.num_players
        names += [
            b.name for b in parts_of(game).bots if b.name == "adaptive" and b.players in sizes
        ]
    if game.has_choices and has_heuristic(game):
        names.append("heuristic")
    return [*names, "random"]
