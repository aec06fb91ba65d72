"""A study with its bots loaded: its design, and the schedules that balance it."""

import math
import random
import warnings
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

from ciaogiro._errors import InputError
from ciaogiro._files import StrPath, expanded
from ciaogiro._language import ENGLISH, Language

from ...envs._game import AnyGame, Json
from ...envs._registry import configure
from ...evaluation.records._habits import check_outcome
from ..common._catalogues import read_language, shipped_language
from ..store._opponent import Opponent, load_opponents
from ._file import StudySettings
from ._recruiting import breaches_of_prolifics_rules

_LOCKED = {
    *("practice_games", "games", "abandon_minutes", "assignment", "order", "check_tries"),
    *("exclude", "table", "questions", "bonus", "outcome", "language"),
}


@dataclass(frozen=True)
class Study:
    settings: StudySettings
    game: AnyGame
    opponents: list[Opponent]
    practice_opponent: Opponent
    path: Path | None = None  # Of its file, resolved.
    language: Language = ENGLISH

    @classmethod
    def read(cls, path: StrPath) -> Self:
        """A study with its bots loaded. The paths in a file start from its own folder."""
        folder, key = expanded(path).parent, ""
        settings = StudySettings.read(path)
        for breach in breaches_of_prolifics_rules(settings):
            warnings.warn(f"{path}: {breach}", stacklevel=1)
        try:
            rules = None if settings.rules is None else folder / expanded(settings.rules)
            game = configure(settings.game, settings.num_players, rules, settings.settings)
            code, own = settings.language, settings.translations
            key = "translations: " if own else "language: "
            language = (
                read_language(code, folder / expanded(own)) if own else shipped_language(code)
            )
            key = "outcome: "
            check_outcome(game, settings.outcome)
            key = "bots: "
            opponents = load_opponents(settings.bots, game, folder)
            key = "practice_bot: "
            practice = Opponent.load(settings.practice_bot, game, folder)
        except InputError as error:
            raise InputError(f"{path}: {key}{error}") from None
        return cls(settings, game, opponents, practice, expanded(path).resolve(), language)

    @property
    def total_games(self) -> int:
        return self.settings.total_games

    def design(self) -> Json:
        """What must stay the same for the participants' results to be pooled."""
        fixed = self.settings.model_dump(mode="json", include=_LOCKED)
        del fixed["exclude"]["ids"]
        return {
            "game": self.game.full_name,
            "num_players": self.game.num_players,
            "settings": self.game.plain_settings(),
            "bots": [opponent.identity for opponent in self._in_order],
            "practice_bot": self.practice_opponent.identity,
            **fixed,
        }

    @cached_property
    def _in_order(self) -> list[Opponent]:
        return sorted(self.opponents, key=lambda opponent: opponent.identity)

    @property
    def rotations(self) -> int:
        """How many schedules it takes for bots, seats and the order of blocks to even out."""
        bots = len(self.opponents)
        is_mirrored = self.settings.order == "blocks" and bots > 1 and bots % 2
        return bots * (2 if is_mirrored else 1) * self.game.num_players

    def leading_bot(self, rotation: int) -> Opponent:
        """The bot that a rotation starts from."""
        return self._in_order[rotation // self.game.num_players % len(self.opponents)]

    def schedule(self, rotation: int, rng: random.Random) -> list[tuple[Opponent, int]]:
        """The opponent and the person's seat in each counted game.

        One person meets each bot and takes each seat as evenly as `games` allows. The rotation is
        the pair that they start from, so every pair is played equally often over all rotations.
        """
        opponents, games = self._in_order, self.settings.games
        bots, seats = len(opponents), self.game.num_players
        row, seat = divmod(rotation, seats)
        if self.settings.assignment == "between":
            return [(opponents[row], (seat + n) % seats) for n in range(games)]
        if self.settings.order == "blocks":
            order = _williams_row(bots, row)
            return [(opponents[order[n * bots // games]], (seat + n) % seats) for n in range(games)]
        cycle = math.lcm(bots, seats)
        mixed = [
            (opponents[(row + n) % bots], (seat + n + n // cycle) % seats) for n in range(games)
        ]
        rng.shuffle(mixed)
        return mixed


def _williams_row(size: int, row: int) -> list[int]:
    """A row of a Latin square in which each item follows each other equally often.

    The first row is 0, 1, -1, 2, -2, ... An odd size needs a second square, with the signs turned.
    """
    sign = 1 if row < size else -1
    steps = [(n + 1) // 2 if n % 2 else -(n // 2) for n in range(size)]
    return [(row + sign * step) % size for step in steps]
