"""A bot as people meet it, with what it takes to make it again from a database."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Self

from ciaogiro._errors import InputError
from ciaogiro._files import expanded

from ...bots._bot import Bot
from ...bots._loading import bot_for, bot_name, checkpoint_path
from ...bots.language._bot import TextBot
from ...bots.language._options import names_a_model, shown_name
from ...bots.networks._checkpoint import Checkpoint
from ...envs._game import AnyGame
from ._hashes import code_sha256


@dataclass(frozen=True, eq=False)
class Opponent:
    """A bot under one set of rules."""

    game: AnyGame
    name: str
    kind: str  # One of the built-in names, `checkpoint` or `function`.
    bot: Bot | None  # None for a function that only a database has named.
    checkpoint: bytes | None = field(default=None, repr=False)
    code_sha256: str | None = None  # Of a function.

    @classmethod
    def load(cls, source: str, game: AnyGame, folder: Path = Path()) -> Self:
        """The bot that the user named. A relative path starts from `folder`."""
        if names_a_model(source):
            model = bot_for(source, game)
            assert isinstance(model, TextBot)
            return cls(game, source, "function", model, code_sha256=model.get_ready())
        if name := bot_name(source):
            path = checkpoint_path(source, game)
            bot = bot_for(name, game)
            if path is None:
                return cls(game, name, name if game.has_choices else "random", bot)
        else:
            name, beside = source, folder / expanded(source)
            path = checkpoint_path(beside) if beside.exists() or checkpoint_path(source) else None
            bot = bot_for(path or source, game)
            if path is None:
                return cls(game, name, "function", bot, code_sha256=code_sha256(source))
        # Played from the very bytes that are kept, since a running trainer rewrites its file.
        copy = cls.restore(game, name, "checkpoint", path.read_bytes(), source=path)
        assert copy.bot is not None
        bot_for(copy.bot, game)
        return copy

    @classmethod
    def restore(
        cls,
        game: AnyGame,
        name: str,
        kind: str,
        checkpoint: bytes | None,
        code: str | None = None,
        source: object = "its checkpoint",
    ) -> Self:
        """The bot that a database describes. Its name is never opened or imported."""
        bot = None
        if checkpoint is not None:
            bot = Checkpoint.from_bytes(checkpoint, source).bot(name)
        elif bot_name(kind) and checkpoint_path(kind, game) is None:
            bot = bot_for(kind, game)
        return cls(game, name, kind, bot, checkpoint, code)

    @cached_property
    def sha256(self) -> str | None:
        return None if self.checkpoint is None else hashlib.sha256(self.checkpoint).hexdigest()

    @property
    def label(self) -> str:
        """The name without the folders above it, which are no business of a visitor's."""
        if self.kind != "checkpoint":
            return shown_name(self.name) if names_a_model(self.name) else self.name
        path = Path(self.name)
        return (path.name == "bot.safetensors" and path.parent.name) or path.stem or "checkpoint"

    @property
    def identity(self) -> str:
        """The name and, for a checkpoint, the start of its file's SHA-256."""
        return f"{self.name}@{self.sha256[:12]}" if self.sha256 else self.name

    @property
    def is_shipped(self) -> bool:
        """Whether this is a checkpoint of the package's, which another release may replace."""
        return self.kind == "checkpoint" and bot_name(self.name) is not None

    def is_same_as(self, other: "Opponent") -> bool:
        own = self.identity, self.code_sha256, self.game
        return own == (other.identity, other.code_sha256, other.game)


def load_opponents(sources: Iterable[str], game: AnyGame, folder: Path = Path()) -> list[Opponent]:
    opponents: dict[str, Opponent] = {}
    for source in sources:
        opponent = Opponent.load(source, game, folder)
        if opponents.setdefault(opponent.name, opponent) is not opponent:
            raise InputError(f"the bot {opponent.name} is given twice")
    return list(opponents.values())
