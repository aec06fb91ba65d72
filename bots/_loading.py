"""From whatever a user calls a bot to a `Bot`."""

import hashlib
import inspect
import os
import re
import sys
from collections.abc import Callable, Mapping, Sequence
from numbers import Integral
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, Protocol

from ciaogiro._errors import InputError, unknown, whole_number
from ciaogiro._files import StrPath, file_to_read
from ciaogiro._settings import merged, plain_name, read_settings

from ..envs._game import AnyGame
from ..envs._parts import NamedBot, all_parts, lacking, parts_of
from ..envs._registry import configure
from ..solvers._state_graph import Policy
from ._agent import Agent, AgentBot
from ._bot import Bot, FunctionBot, RandomBot, pickled_as
from .language._bot import TextBot
from .language._options import names_a_model
from .language._player import TextPlayer
from .networks._checkpoint import Checkpoint


class SB3Model(Protocol):
    """A model of Stable-Baselines3, as far as a type checker needs to know."""

    def get_vec_normalize_env(self) -> Any: ...


BotSource = StrPath | bytes | Policy | Agent | TextPlayer | SB3Model | Callable[..., Any]

_TRAINED = ("ppo", "best")
_FROM_BYTES = "checkpoint"
_SB3 = "ciaogiro.adapters.sb3._export"  # It is above this folder, and only its models need it.
_IN_A_FILE = re.compile(r"(?P<file>.+)\.py(:(?P<name>[\w.]+))?")
_ELSEWHERE = re.compile(
    r"(?!chat:)[a-z][a-z\d+]+://|hf:[^,]*\.(safetensors|zip)(,|$)", re.IGNORECASE
)
_FUNCTION = re.compile(r"[A-Za-z_]\w*(\.[^\W\d]\w*)*:[A-Za-z_]\w*(\.[^\W\d]\w*)*")


def default_game() -> str:
    return next(name for name, parts in all_parts().items() if parts.is_default)


def _announced() -> list[tuple[str, NamedBot]]:
    return [(game, bot) for game, parts in all_parts().items() for bot in parts.bots]


def bot_name(source: object) -> str | None:
    """The name in its usual spelling, if `source` is the name of a bot of any game."""
    if not isinstance(source, str):
        return None
    name = plain_name(source).replace("_", "-")
    is_known = name in ("random", *_TRAINED) or any(b.answers_to(name) for _, b in _announced())
    return name if is_known else None


def shipped_folder() -> Path:
    return Path(resolve_name("ciaogiro.checkpoints").__path__[0])


def shipped_bots() -> list[dict[str, Any]]:
    """A row for each bot that has a name. None stands for any game, or any table size."""
    rows: list[tuple[Any, ...]] = [
        ("random", None, None, "picks any legal action"),
        ("heuristic", None, None, "follows rules of thumb"),
        *((b.name, game, b.players, b.about) for game, b in _announced() if b.name != "heuristic"),
    ]
    for path in sorted(shipped_folder().glob("*.safetensors")):
        checkpoint = Checkpoint.load(path)
        game, algorithm = checkpoint.game, (checkpoint.config or {}).get("algorithm")
        about = f"{checkpoint.steps:,} steps of {game.name}_{game.num_players}p_{algorithm}"
        rows.append((path.stem.rpartition("_")[2], game.name, game.num_players, about))
    return [dict(zip(("name", "game", "players", "about"), row, strict=True)) for row in rows]


def checkpoint_path(source: BotSource, game: AnyGame | None = None) -> Path | None:
    """The file that `source` stands for, if any. A shipped name needs the `game`."""
    if isinstance(source, str) and _ELSEWHERE.match(source.strip()):
        raise InputError(
            f"{source}: a checkpoint needs a path on this computer, so download it first. "
            "`hf:` and `chat:` are for language models, as in hf:OWNER/MODEL."
        )
    if not isinstance(source, str | os.PathLike) or source == "" or names_a_model(source):
        return None
    if name := bot_name(source):
        if game is None or not game.has_choices or name not in _TRAINED:
            return None
        return shipped_folder() / f"{game.name}_{game.num_players}p_{name}.safetensors"
    path = file_to_read(source)
    if (found := _IN_A_FILE.fullmatch(str(source))) and not os.path.isdir(path):
        folder, module = os.path.split(found["file"])
        if folder or not found["name"] or os.path.isfile(f"{module}.py"):
            raise InputError(
                f"a bot in Python is named by its module, not its file: give "
                f"{module}:{found['name'] or 'NAME'}, from its folder or with that on PYTHONPATH"
            )
    if os.path.isdir(path):  # Unlike Path's own checks, these never raise.
        return path / "bot.safetensors"
    looks_like_a_path = path.suffix or len(path.parts) > 1 or not isinstance(source, str)
    if os.path.exists(path) or (looks_like_a_path and not _FUNCTION.fullmatch(str(source))):
        return path
    return None


def game_of(
    source: BotSource,
    game: str | None = None,
    num_players: int | None = None,
    rules: StrPath | None = None,
    settings: Mapping[str, Any] | None = None,
) -> AnyGame:
    """The game that the user means. What is not said is taken from the bot, if it knows."""
    own = _own_game(source)
    if num_players is None:
        num_players = own.num_players if own else 2
    if game is not None or own is None:
        return configure(game or default_game(), num_players, rules, settings)
    base = own.plain_settings() if rules is None else read_settings(rules)
    return configure(own.full_name, num_players, rules, merged(base, settings or {}))


def game_of_all(
    sources: Sequence[BotSource],
    game: str | None,
    num_players: int | None,
    rules: StrPath | None,
    settings: Mapping[str, Any],
) -> AnyGame:
    """What is not said is taken from the first bot that knows its game."""
    return game_of(next(filter(_own_game, sources), "random"), game, num_players, rules, settings)


def _own_game(source: BotSource) -> AnyGame | None:
    if isinstance(source, bytes):
        return Checkpoint.from_bytes(source, _FROM_BYTES).game
    if _is_sb3_model(source):
        return resolve_name(f"{_SB3}:trained_game")(source)[0]
    path = checkpoint_path(source)
    return Checkpoint.load(path).game if path else source.game if isinstance(source, Bot) else None


def bots_for_one_game(
    sources: Sequence[BotSource],
    game: str | None,
    num_players: int | None,
    rules: StrPath | None,
    settings: Mapping[str, Any],
) -> list[Bot]:
    """Bots that are to meet."""
    played = game_of_all(sources, game, num_players, rules, settings)
    return [bot_for(source, played) for source in sources]


def bot_for(source: BotSource, game: AnyGame, history: int | None = None) -> Bot:
    """`source` as a bot of exactly this game, which sees no more than any `history` given."""
    bot = _make(source, game, history)
    if history is not None and whole_number("history", history, 0) < bot.history:
        raise InputError(f"the bot {bot.name} needs history={bot.history}, not {history}")
    if difference := bot.game.difference(game):
        raise InputError(
            f"the bot {bot.name} was made for {difference}. Give the game that it was made for, "
            "or train one for this game with `ciaogiro train`."
        )
    return bot


def has_heuristic(game: AnyGame) -> bool:
    return any(bot.name == "heuristic" for bot in parts_of(game).bots)


def _make(source: BotSource, game: AnyGame, history: int | None) -> Bot:
    if isinstance(source, Bot):
        return source
    if isinstance(source, bytes):
        return Checkpoint.from_bytes(source, _FROM_BYTES).bot(_FROM_BYTES)
    if not isinstance(source, str | os.PathLike):
        return _wrap(source, getattr(source, "__name__", type(source).__name__), game, history)
    path, name = checkpoint_path(source, game), bot_name(source)
    if names_a_model(source):
        return _wrap(TextPlayer(str(source)), "", game, history)
    if name:
        return _named(name, path, game)
    if path is not None:
        return Checkpoint.load(path).bot(str(source))
    if _FUNCTION.fullmatch(str(source)):
        return _wrap(_imported(str(source)), str(source), game, history)
    names = ["random", "heuristic", *_TRAINED, *(bot.name for _, bot in _announced())]
    cause = unknown("bot", source, dict.fromkeys(names))
    raise InputError(f"{cause} Or give a checkpoint, module:function, hf:MODEL or chat:MODEL@URL.")


def _named(name: str, path: Path | None, game: AnyGame) -> Bot:
    if name == "random" or not game.has_choices:
        return RandomBot(game, name)
    parts = parts_of(game)
    for bot in parts.bots:
        if bot.answers_to(name):
            return pickled_as(parts.load(bot.maker)(game, name), lambda: name)
    if path is None:
        owners = [owner for owner, bot in _announced() if bot.answers_to(name)]
        raise lacking(game, f"{name} bot", owners, "Try `best`, or see `ciaogiro bots`.")
    if not path.exists():
        raise InputError(
            f"no {name} bot is shipped for {game}. `ciaogiro bots` lists those that are, and "
            f"`ciaogiro train {game.name}_{game.num_players}p_ppo` trains one."
        )
    checkpoint = Checkpoint.load(path)
    expected = resolve_name("ciaogiro.checkpoints:SHA256").get(path.name)
    if not checkpoint.has_checksum and hashlib.sha256(path.read_bytes()).hexdigest() != expected:
        raise InputError(f"{path}: is damaged: it does not match its checksum. Install again.")
    return checkpoint.bot(name)


def _imported(reference: str) -> Any:
    try:
        return resolve_name(reference)
    except (ImportError, AttributeError) as error:
        raise InputError(f"the bot {reference} cannot be imported: {error}") from None


def _wrap(policy: Any, name: str, game: AnyGame, history: int | None) -> Bot:
    if isinstance(policy, Bot):
        return policy
    if _is_sb3_model(policy):
        return resolve_name(f"{_SB3}:checkpoint_of")(policy, game, history).bot(name)
    bot = _users_bot(policy, name, game, history)
    return pickled_as(bot, lambda: policy, history=bot.history)


def _users_bot(policy: Any, name: str, game: AnyGame, history: int | None) -> Bot:
    if isinstance(policy, TextPlayer):
        return TextBot(game, policy, history)
    if isinstance(policy, type):
        raise InputError(f"the bot {name} is a class: give an object of it")
    if any(kind.__module__.startswith(("open_spiel.", "pyspiel")) for kind in type(policy).__mro__):
        raise InputError(
            f"{name} is OpenSpiel's: use ciaogiro.adapters.openspiel.to_bots(game, it)"
        )
    if is_network(policy):
        from .networks._torch_module import module_bot

        return module_bot(policy, game, history_of(policy, game, history), name)
    if isinstance(policy, Agent):
        asked = getattr(policy, "history", 0) if history is None else history
        return AgentBot(game, name, policy, game.checked_history(asked))
    function: Any = getattr(policy, "probabilities", policy)
    if not callable(function):
        raise InputError(
            f"{policy!r:.60} is not a bot. Give a name, a checkpoint, a PyTorch module, an agent, "
            "or a function from observations and masks to probabilities."
        )
    return FunctionBot(game, name, function, history_of(policy, game, history))  # pyright: ignore


def history_of(policy: Any, game: AnyGame, given: int | None) -> int:
    """An attribute `history` that is no number is something else, such as a log of calls."""
    own = getattr(policy, "history", 0)
    asked = given if given is not None else own if isinstance(own, Integral) else 0
    return game.checked_history(asked)


def _is_sb3_model(source: object) -> bool:
    library = sys.modules.get("stable_baselines3.common.base_class")
    return library is not None and isinstance(source, library.BaseAlgorithm)


def is_network(policy: Any) -> bool:
    """Whether it is a PyTorch module that gives logits, and not one that acts as a function."""
    torch = sys.modules.get("torch")
    if torch is None or not isinstance(policy, torch.nn.Module):
        return False
    has_forward = getattr(policy.forward, "__func__", None) is not torch.nn.Module.forward
    if hasattr(policy, "probabilities") or not has_forward:
        return False
    try:
        inspect.signature(policy.forward).bind("observations")
    except TypeError:  # It takes masks too, or a state.
        return hasattr(policy, "initial_state")
    except ValueError:  # TorchScript gives no signature.
        pass
    return True
