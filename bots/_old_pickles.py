"""What `former_paths.toml` puts in place of the bots' classes that earlier releases pickled.

Such a pickle holds a bot's private attributes. Each class here reads what it needs of them, and
becomes the bot that today's constructor makes. So the bots themselves are free to change.
"""

from abc import ABC, abstractmethod
from pkgutil import resolve_name
from typing import Any

from ..envs._game import AnyGame
from ._bot import Bot
from ._loading import bot_for
from .networks._checkpoint import Checkpoint, Kind

Stored = dict[str, Any]


class Ignored:
    """Takes the place of a solver, a planner or a tuple, which today's bot makes for itself."""

    def __init__(self, *fields: object) -> None:
        pass


class _Remade(ABC):
    @abstractmethod
    def make(self, game: AnyGame, stored: Stored) -> Bot: ...

    def __setstate__(self, stored: Stored) -> None:
        bot = self.make(stored["_game"], stored)
        self.__class__ = type(bot)  # pyright: ignore[reportAttributeAccessIssue]
        vars(self).update(vars(bot), name=stored["name"])


class Scripted(_Remade):
    def make(self, game: AnyGame, stored: Stored) -> Bot:
        """Its own name may be one that the user gave it, so its attributes tell which it is."""
        name = "crowd" if "history" in stored else "heuristic"
        return bot_for(stored["name"] if "habits" in stored else name, game)


class Adaptive(_Remade):
    def make(self, game: AnyGame, stored: Stored) -> Bot:
        bot: Any = bot_for("adaptive", game)
        bot.worst_case = stored["_worst_case"]
        return bot


class Exact(_Remade):
    def make(self, game: AnyGame, stored: Stored) -> Bot:
        """A best response kept its rival as the argument of a `partial`."""
        return exact(game, stored["name"], *getattr(stored["_work_out"], "args", ()))


def exact(game: AnyGame, name: str, rival: Bot | None = None) -> Bot:
    respond = resolve_name("ciaogiro.evaluation:best_response")
    bot = bot_for("nash", game) if rival is None else respond(rival)
    bot.name = name
    return bot


class Watched(_Remade):
    """The determinism check, around a best response's rival."""

    def make(self, game: AnyGame, stored: Stored) -> Bot:
        return stored["_bot"]


class Policy(_Remade):
    kind: Kind = "policy"

    def make(self, game: AnyGame, stored: Stored) -> Bot:
        network, history = stored["_network"], stored.get("history", 0)
        network = getattr(network, "__self__", network)  # A recurrent bot kept a bound method.
        if hasattr(network, "module"):
            return bot_for(network.module, game, history)
        return Checkpoint(game, self.kind, network, history=history).bot(stored["name"])


class Lookahead(Policy):
    kind = "value"
