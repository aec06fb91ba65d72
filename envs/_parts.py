"""What each game announces about playing it, found by the game's name and loaded on first use.

`strategy/<game>/__init__.py` holds them as `PARTS`. This module is the only way from the shared
folders into a game's own, so none of them imports or names a game.
"""

import pkgutil
import re
from collections.abc import Sequence
from functools import cache
from importlib import import_module
from typing import Any, NamedTuple

from ciaogiro._errors import OutOfReach

from ._game import AnyGame

_STRATEGY = "ciaogiro.strategy"


class NamedBot(NamedTuple):
    """A bot or an agent that `load_bot` knows by name.

    Attributes:
        name: In lower case. A final `-N` stands for any whole number, as in `crowd-17`.
        maker: `module:function`, called with the game and the name that was asked for.
        about: For the list that `ciaogiro bots` prints.
        players: The one table size that it is for, or None.
    """

    name: str
    maker: str
    about: str
    players: int | None = None

    def answers_to(self, name: str) -> bool:
        return bool(re.fullmatch(self.name.replace("-N", "-(0|[1-9][0-9]{0,17})"), name))


class Parts:
    """One game's parts. Each is optional, and is `module:name` or `module` in its folder.

    Args:
        package: The folder's `__name__`.
        version: The version of the game's rules that the parts are for.
        is_default: Whether a bot that knows no game is taken to play this one.
        bots: The bots that have names.
        **parts: Those that the shared folders ask for are listed in docs/how-to/add-a-game.md.
    """

    def __init__(
        self,
        package: str,
        *,
        version: int = 0,
        is_default: bool = False,
        bots: Sequence[NamedBot] = (),
        **parts: str,
    ) -> None:
        self.package, self.version, self.is_default = package, version, is_default
        self.bots, self.parts = bots, parts

    def load(self, reference: str) -> Any:
        module, _, name = reference.partition(":")
        found = import_module(f"{self.package}.{module}")
        return getattr(found, name) if name else found


def all_parts() -> dict[str, Parts]:
    """The parts of every game that has any, by the game's name."""
    return _parts_in(*import_module(_STRATEGY).__path__)


@cache
def _parts_in(*path: str) -> dict[str, Parts]:
    folders = pkgutil.iter_modules(path)
    return {f.name: import_module(f"{_STRATEGY}.{f.name}").PARTS for f in folders if f.ispkg}


def parts_of(game: AnyGame) -> Parts:
    """The game's parts, which may be none."""
    parts = all_parts().get(game.name)
    return parts if parts and parts.version == game.version else Parts(_STRATEGY)


def has_part(game: AnyGame, name: str) -> bool:
    return name in parts_of(game).parts


def part(game: AnyGame, name: str, advice: str = "") -> Any:
    """The class, function or module that the game announces under this name."""
    parts = parts_of(game)
    if name not in parts.parts:
        owners = [owner for owner, theirs in all_parts().items() if name in theirs.parts]
        raise lacking(game, name.replace("_", " "), owners, advice)
    return parts.load(parts.parts[name])


def lacking(game: AnyGame, what: str, owners: Sequence[str], advice: str = "") -> OutOfReach:
    others = f" (there is one for {' and '.join(owners)})" if owners else ""
    return OutOfReach(f"{game.name} has no {what}{others}. {advice}".rstrip())
