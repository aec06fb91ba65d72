"""A user's function as a language model."""

import math
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial

from ciaogiro._errors import InputError

from ...envs._prompts import Question
from ._cache import Reply

Ask = Callable[[str, list[str]], str | Mapping[str, float] | None]


class FunctionModel:
    def __init__(self, function: Ask, name: str | None) -> None:
        self._function = function
        while isinstance(function, partial):
            function = function.func
        self.function_name: str = getattr(function, "__name__", type(function).__name__)
        self.identity = [name or self.function_name]

    def ask(self, question: Question, spend: Callable[[], None]) -> Reply:
        spend()
        reply = self._function(question.prompt, list(question.legal))
        if isinstance(reply, str | None):
            return Reply(reply or "")
        weights = dict.fromkeys(question.legal, 0.0)
        with suppress(AttributeError, KeyError, TypeError, ValueError):
            for answer, weight in reply.items():
                weights[answer.strip().lower()] += float(weight)
            if min(weights.values()) >= 0 and 0 < (total := sum(weights.values())) < math.inf:
                return Reply({answer: weight / total for answer, weight in weights.items()})
        raise InputError(
            f"{self.identity[0]} returned {reply!r:.80}. It must return a reply, or a dict from "
            f"the legal answers ({', '.join(question.legal)}) to probabilities."
        )
