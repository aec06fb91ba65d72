"""A user's function as a language model."""

import inspect
import math
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from hashlib import sha256
from typing import Any

from ciaogiro._errors import InputError

from ._cache import Reply

Ask = Callable[[str, list[str]], str | Mapping[str, float] | None]


class FunctionModel:
    def __init__(self, function: Ask, name: str | None) -> None:
        self._function = function
        self.identity = [name] if name else _identity(function)

    def ask(self, prompt: str, legal: Sequence[str]) -> tuple[Reply, int]:
        reply = self._function(prompt, list(legal))
        if isinstance(reply, str | None):
            return reply or "", 0
        weights = dict.fromkeys(legal, 0.0)
        with suppress(AttributeError, KeyError, TypeError, ValueError):
            for answer, weight in reply.items():
                weights[answer.strip().lower()] += float(weight)
            if min(weights.values()) >= 0 and 0 < (total := sum(weights.values())) < math.inf:
                return {answer: weight / total for answer, weight in weights.items()}, 0
        raise InputError(
            f"{self.identity[0]} returned {reply!r:.80}. It must return a reply, or a dict from "
            f"the legal answers ({', '.join(legal)}) to probabilities."
        )


def _identity(function: Any) -> list[str]:
    """Its name, and a hash of its source and the strings that it is bound to, such as a model's.

    Its numbers are left out, as they may be counters.
    """
    bound: list[object] = []
    while isinstance(function, partial):
        bound += [*function.args, *function.keywords.values()]
        function = function.func
    bound += getattr(getattr(function, "__self__", function), "__dict__", {}).values()
    named = function if hasattr(function, "__name__") else type(function)
    with suppress(TypeError, ValueError):
        outer = inspect.getclosurevars(function)
        bound += [value for _, value in sorted({**outer.globals, **outer.nonlocals}.items())]
        bound += function.__defaults__ or ()
    with suppress(OSError, TypeError):
        bound.append(inspect.getsource(named))
    strings = [value for value in bound if isinstance(value, str)]
    return [named.__name__, sha256(ascii(strings).encode()).hexdigest()]
