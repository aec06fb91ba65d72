"""A user's own parts of a run: a network, a bot to start from, and opponents.

A config names them. In Python they may be objects, and the config then holds a description.
"""

import importlib
import inspect
import os
from collections.abc import Callable, Mapping
from functools import reduce
from typing import TYPE_CHECKING, Any

from ciaogiro._errors import InputError

from ..bots._bot import Bot
from ..bots._loading import BotSource, bot_for
from ..envs._game import AnyGame

if TYPE_CHECKING:
    from torch import nn

_OBJECT = "<Python object "
_EXAMPLES = {
    "network": "module:factory, such as mynets:Policy for the class Policy in ./mynets.py",
    "algorithm": "module:function, such as mine:reinforce for that function in ./mine.py",
}


def split_objects(overrides: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """The overrides as a config can hold them, and those of them that were objects."""
    plain, objects = dict(overrides), {}
    for key in plain.keys() & {"network", "init", "opponents"}:
        is_many = key == "opponents" and isinstance(plain[key], list | tuple)
        given = list(plain[key]) if is_many else [plain[key]]
        names = [name_of(key, thing) for thing in given]
        plain[key] = names if is_many else names[0]
        if not all(isinstance(thing, str | os.PathLike | None) for thing in given):
            objects[key] = given if key == "opponents" else given[0]
    return plain, objects


def name_of(key: str, thing: Any) -> Any:
    if isinstance(thing, str | os.PathLike | None):
        return thing and os.fspath(thing)
    name = getattr(thing, "__qualname__", type(thing).__qualname__)
    if key in _EXAMPLES and hasattr(thing, "__qualname__") and "<" not in name:
        return f"{thing.__module__}:{name}"
    return f"{_OBJECT}{thing.name if isinstance(thing, Bot) else name}>"


def _refuse_a_description(key: str, source: object) -> None:
    if isinstance(source, str) and source.startswith(_OBJECT):
        raise InputError(f"{key}: was given as {source}, so give it to train() again")


def bot_from(key: str, source: BotSource, game: AnyGame, history: int | None = None) -> Bot:
    """The bot, which may ask for no more than any `history` given."""
    _refuse_a_description(key, source)
    try:
        bot = bot_for(source, game)
    except InputError as error:
        raise InputError(f"{key}: {error}") from None
    if history is not None and bot.history > history:
        raise InputError(f"{key}: {bot.name} sees {bot.history} turns: set history to as many")
    return bot


def module_from(source: str | Callable[..., Any], observed: int, actions: int) -> "nn.Module":
    """Call a factory with the observation size and the number of actions, if it takes them."""
    from torch import nn

    factory = imported("network", source) if isinstance(source, str) else source
    how = "a function or class that takes (observation_size, num_actions) and makes a module"
    if isinstance(factory, nn.Module) or not callable(factory):
        raise InputError(f"network: is a {type(factory).__name__}. Give {how}.")
    signature = inspect.signature(factory)
    arguments = (observed, actions) if signature.parameters else ()
    try:
        signature.bind(*arguments)
    except TypeError:
        raise InputError(f"network: takes {signature}. Give {how}.") from None
    module = factory(*arguments)
    if not isinstance(module, nn.Module):
        raise InputError(f"network: made a {type(module).__name__}, not a torch.nn.Module")
    if not any(parameter.requires_grad for parameter in module.parameters()):
        raise InputError("network: made a module with no weights to learn")
    return module.float()


def imported(key: str, reference: str) -> Any:
    _refuse_a_description(key, reference)
    module, _, name = reference.strip().partition(":")
    if not name or module.endswith(".py") or not all(map(str.isidentifier, module.split("."))):
        raise InputError(f"{key}: must be {_EXAMPLES[key]}, not {reference!r}")
    try:
        return reduce(getattr, name.split("."), importlib.import_module(module))
    except (ImportError, AttributeError, SyntaxError) as error:
        raise InputError(f"{key}: {reference} cannot be imported: {error}") from None
