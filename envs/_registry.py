"""The games by name. Each folder of `envs/` announces its own, in a dict called `GAMES`."""

import pkgutil
import sys
from collections.abc import Iterator, Mapping
from functools import cache
from importlib import import_module
from typing import Any

from ciaogiro._errors import unknown
from ciaogiro._files import StrPath
from ciaogiro._settings import merged, plain_name, read_settings

from ._game import AnyGame

_ENVS = __name__.rpartition(".")[0]


@cache
def _announced(*folders: str) -> dict[str, tuple[str, str]]:
    """Each versioned name, with its package and the `module:class` in it."""
    found = (each.name for each in pkgutil.iter_modules(folders) if each.ispkg)
    packages = [f"{_ENVS}.{name}" for name in sorted(found) if not name.startswith("_")]
    return {
        name: (package, reference)
        for package in packages
        for name, reference in getattr(import_module(package), "GAMES", {}).items()
    }


class _Games(Mapping[str, type[AnyGame]]):
    """A game's code is imported when its class is first asked for."""

    def _references(self) -> dict[str, tuple[str, str]]:
        return _announced(*sys.modules[_ENVS].__path__)

    def __getitem__(self, name: str) -> type[AnyGame]:
        package, reference = self._references()[name]
        module, _, kind = reference.partition(":")
        return getattr(import_module(module, package), kind)

    def __iter__(self) -> Iterator[str]:
        return iter(self._references())

    def __len__(self) -> int:
        return len(self._references())


GAMES = _Games()


def game_type(name: str) -> type[AnyGame]:
    """A bare name means version 0 for good, so that a new version changes no program."""
    key = plain_name(name)
    found = GAMES.get(key) or GAMES.get(f"{key}_v0")
    if found is None:
        raise unknown("game", name, (known.removesuffix("_v0") for known in GAMES))
    return found


def configure(
    name: str,
    num_players: int = 2,
    rules: StrPath | None = None,
    settings: Mapping[str, Any] | None = None,
) -> AnyGame:
    """The game with the settings in the file `rules`, and `settings` laid over those."""
    kind = game_type(name)
    values = merged({} if rules is None else read_settings(rules), settings or {})
    return kind(num_players, kind.settings_type.checked(values, rules))
