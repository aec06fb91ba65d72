"""Decisions as arrays, and the one file that holds them."""

import io
import json
import zipfile
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ciaogiro._errors import InputError
from ciaogiro._files import StrPath, expanded, file_to_read, write_whole
from ciaogiro._settings import Settings

from ...envs._game import AnyGame
from ...envs._registry import configure
from ...envs._state import Floats

FORMAT = 1
MAX_BYTES = 2 * 2**30
Source = Literal["bots", "people", "scripted"]


class Rows(NamedTuple):
    """One row for each decision. A game's rows stand together, in the order of play."""

    observation: Floats
    mask: NDArray[np.int8]
    action: NDArray[np.int64]
    seat: NDArray[np.int64]
    game: NDArray[np.int64]
    player: NDArray[np.int64]
    result: Floats  # The seat's reward for the game, or NaN if it was not played out.

    @classmethod
    def joined(cls, parts: Sequence["Rows"]) -> "Rows":
        """In the order of the games. Each row goes straight to its place, to save memory."""
        places = np.argsort(np.argsort(np.concatenate([p.game for p in parts]), kind="stable"))
        shapes = [(len(places), *column.shape[1:]) for column in parts[0]]
        rows, first = cls._make(map(np.empty, shapes, _TYPES)), 0
        for part in parts:
            for column, own in zip(rows, part, strict=True):
                column[places[first : first + len(own)]] = own
            first += len(part.game)
        return rows

    def take(self, which: NDArray[Any]) -> "Rows":
        return self._make(column[which] for column in self)


_TYPES = (np.float32, np.int8, np.int64, np.int64, np.int64, np.int64, np.float32)


class _About(Settings):
    format: int
    game: str
    num_players: int
    settings: dict[str, Any]
    history: int
    source: Source
    bots: list[str]


@dataclass(frozen=True)
class Dataset:
    game: AnyGame
    history: int
    source: Source
    rows: Rows
    bots: Sequence[str] = ()  # The name of each player, where the players are bots.

    def save(self, path: StrPath) -> None:
        game, content = self.game, io.BytesIO()
        about = {"format": FORMAT, "game": game.full_name, "num_players": game.num_players}
        about |= {"settings": game.plain_settings(), "history": self.history}
        about |= {"source": self.source, "bots": list(self.bots)}
        np.savez_compressed(content, about=json.dumps(about), **self.rows._asdict())
        write_whole(expanded(path), content.getvalue())

    @classmethod
    def load(cls, path: StrPath) -> "Dataset":
        file = file_to_read(path)
        try:
            about, rows = _read(file)
            game = configure(about.game, about.num_players, None, about.settings)
            _check(rows, game, about.history)
        except InputError as error:
            raise InputError(f"{path}: {error}") from None
        rows = rows._make(a.astype(kind, copy=False) for a, kind in zip(rows, _TYPES, strict=True))
        return cls(game, about.history, about.source, rows, about.bots)


def check_size(decisions: int, game: AnyGame, history: int) -> None:
    if 4 * decisions * game.observed_size(history) > MAX_BYTES:
        raise InputError(
            f"the observations would take over {MAX_BYTES // 2**30} GiB. Ask for fewer games, or "
            "for less history."
        )


def _read(path: StrPath) -> tuple[_About, Rows]:
    try:
        with zipfile.ZipFile(path) as file:
            if sum(entry.file_size for entry in file.infolist()) > 2 * MAX_BYTES:
                raise InputError(f"holds over {2 * MAX_BYTES // 2**30} GiB of arrays")
        with np.load(path, allow_pickle=False) as arrays:
            if missing := [key for key in ("about", *Rows._fields) if key not in arrays]:
                raise InputError(f"has no array {missing[0]!r}, so it is not a dataset")
            about = json.loads(arrays["about"].item())
            if about["format"] != FORMAT:
                raise InputError(
                    f"is a dataset of format {about['format']!r}, and this version reads format "
                    f"{FORMAT}. Upgrade ciaogiro."
                )
            return _About.checked(about), Rows(*(np.asarray(arrays[key]) for key in Rows._fields))
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror or error}") from None
    except (zipfile.BadZipFile, zlib.error, EOFError, ValueError, TypeError, KeyError) as error:
        raise InputError(f"is damaged, or not a file of `ciaogiro dataset` ({error})") from None


def _check(rows: Rows, game: AnyGame, history: int) -> None:
    count = rows.action.size
    widths = {"observation": (game.observed_size(history),), "mask": (game.num_actions,)}
    for (key, array), kind in zip(rows._asdict().items(), _TYPES, strict=True):
        shape = (count, *widths.get(key, ()))
        if array.shape != shape or not np.can_cast(array.dtype, kind, "same_kind"):
            raise InputError(
                f"{key} must be {np.dtype(kind)} {list(shape)}, not {array.dtype} "
                f"{list(array.shape)}"
            )
    if not count:
        raise InputError("holds no decision")
    if not np.isfinite(rows.observation).all():
        raise InputError("an observation holds NaN or infinity")
    is_legal = (rows.action[:, None] == np.arange(game.num_actions)) & (rows.mask != 0)
    if not is_legal.any(axis=1).all():
        raise InputError(f"the action in row {is_legal.any(axis=1).argmin()} is not legal")
