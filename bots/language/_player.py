"""`TextPlayer`: asking a language model, within a budget and never twice."""

import json
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from functools import lru_cache, partial
from typing import Any, NamedTuple, Self

from platformdirs import user_cache_path

from ciaogiro._errors import InputError, OutOfReach
from ciaogiro._files import StrPath, expanded
from ciaogiro._progress import progress, tell

from ...envs._prompts import Question, read_reply
from ._cache import Cache, Replies, Reply
from ._function import Ask, FunctionModel
from ._options import Options, names_a_model, split_options

Answer = str | dict[str, float] | None  # A legal answer, probabilities, or invalid.


class TooManyCalls(OutOfReach):
    """The task would take a language model past its `max_calls`."""


class _Call(NamedTuple):
    question: Question
    draw: int
    attempt: int


class TextPlayer:
    """A language model as a player. It goes wherever a bot does.

    Each distinct prompt is asked `samples` times, or once if the answer is probabilities, and then
    never again. A reply that names no legal answer, or several, is asked again once. After that it
    is invalid, and stands for a random legal move.

    Args:
        ask: A function from a prompt and the legal answers to a reply, or to a dict from answers
            to probabilities. Or `hf:MODEL`, or `chat:MODEL@URL`.
        history: How many finished turns a prompt tells.
        samples: How many replies make up its strategy at one decision.
        max_calls: It raises `OutOfReach` rather than make more calls than this.
        cache: The file that keeps every reply. By default, `hf:` and `chat:` use one in your cache
            folder, and a function's replies last as long as this object.
        **options: `instructions`, `name`, `workers`, `temperature`, `max_tokens`, `timeout` and
            `key_variable`. The manual's page on language models explains them.

    Attributes:
        calls: How many calls it has made.
        tokens: How many tokens they took, where the model says.

    Example:
        match(TextPlayer(lambda prompt, legal: legal[-1]), "random", games=20).mean_reward
    """

    __module__ = "ciaogiro.bots"  # For pickles.

    def __init__(
        self,
        ask: Ask | str,
        history: int = 0,
        samples: int = 8,
        max_calls: int = 10_000,
        cache: StrPath | None = None,
        **options: Any,
    ) -> None:
        options |= {"history": history, "samples": samples, "max_calls": max_calls, "cache": cache}
        if isinstance(ask, str) and names_a_model(ask):
            ask, in_the_name = split_options(ask)
            options["cache"] = cache or user_cache_path("ciaogiro") / "calls.db"
            options |= in_the_name
        self._source, self._options = ask, Options.checked(options)
        self._model: Any = _model_of(ask, self._options)
        self.name: str = self._options.name or self._model.identity[0]
        self.calls = self.tokens = 0
        path = self._options.cache and expanded(self._options.cache).absolute()
        self._options = self._options.model_copy(update={"cache": path})
        self._reply_cache = Cache(path, json.dumps(self._model.identity))
        # A function shows which it does by its first reply.
        self._is_sampled = None if callable(ask) else hasattr(self._model, "ask")
        self._lock = threading.Lock()

    def __deepcopy__(self, memo: object) -> Self:
        """Copies of a bot share one budget."""
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        replies = None if self._options.cache else self._reply_cache.connection.serialize()
        return partial(TextPlayer, **self._options.model_dump()), (self._source,), replies

    def __setstate__(self, replies: bytes) -> None:
        self._reply_cache.connection.deserialize(replies)

    def _answers(
        self, questions: Sequence[Question], preamble: str, forecast: Callable[[], int]
    ) -> list[list[Answer]]:
        """Each question's draws. Before any call, `forecast` counts the whole task's prompts."""
        ahead = None
        while True:
            replies = {
                question: self._reply_cache.replies(question.prompt) for question in questions
            }
            if self._is_sampled is None and (known := next(filter(None, replies.values()), None)):
                self._is_sampled = isinstance(next(iter(known.values())), str)
            calls = [call for item in replies.items() for call in self._unasked(*item)]
            if not calls:
                return [self._read(question, replies[question]) for question in questions]
            ahead = forecast() if ahead is None else ahead
            self._afford(max(len(calls), self._calls_for(ahead)))
            if self._is_sampled is None:  # One call shows whether a prompt takes one or many.
                self._make(calls[:1], preamble)
            else:
                self._make(calls, preamble)
                ahead = 0

    def _unasked(self, question: Question, replies: Replies) -> list[_Call]:
        first = replies.get((0, 0))
        is_sampled = self._is_sampled if first is None else isinstance(first, str)
        return [
            _Call(question, draw, int((draw, 0) in replies))
            for draw in range(self._options.samples if is_sampled else 1)
            if (draw, 1) not in replies and _answer(replies.get((draw, 0), ""), question) is None
        ]

    def _read(self, question: Question, replies: Replies) -> list[Answer]:
        draws = range(self._options.samples if isinstance(replies[0, 0], str) else 1)
        return [_answer(replies.get((draw, 1), replies[draw, 0]), question) for draw in draws]

    def _calls_for(self, prompts: int) -> int:
        return prompts * (self._options.samples if self._is_sampled else 1)

    def _announce(self, prompts: int) -> int:
        """Say what so many prompts cost. 0 stands for an unknown number."""
        calls = prompts * (1 if self._is_sampled is False else self._options.samples)
        amount = f"about {calls:,} calls" if calls else "a call at any of its moves"
        tell(f"{self.name} may need {amount}, and stops at max_calls={self._options.max_calls:,}.")
        return prompts

    def _afford(self, calls: int, roughly: str = "about") -> None:
        if self.calls + calls > self._options.max_calls:
            made = f" after the {self.calls:,} that it has made and kept" if self.calls else ""
            raise TooManyCalls(
                f"{self.name} would need {roughly} {calls:,} calls{made}, and max_calls is "
                f"{self._options.max_calls:,}. Take fewer games or a smaller game, or raise the "
                "limit (in a name, as in hf:MODEL,max_calls=50000)."
            )

    def _make(self, calls: list[_Call], preamble: str) -> None:
        with progress("asking") as advance:
            before = self.calls

            def keep(call: _Call, reply: Reply, tokens: int) -> None:
                self._reply_cache.add(call.question.prompt, call.draw, call.attempt, reply)
                with self._lock:
                    self.calls, self.tokens = self.calls + 1, self.tokens + tokens
                    note = f"{self.calls:,} calls, {self.tokens:,} tokens"
                    advance((self.calls - before) / len(calls), note)

            def make(call: _Call) -> None:
                question = call.question.again() if call.attempt else call.question
                keep(call, *self._model.ask(*question))

            if hasattr(self._model, "ask_all"):
                for question, *paid in self._model.ask_all([c.question for c in calls], preamble):
                    keep(_Call(question, 0, 0), *paid)
            elif self._options.workers == 1:
                for call in calls:
                    make(call)
            else:
                pool = ThreadPoolExecutor(self._options.workers)
                try:
                    for future in as_completed([pool.submit(make, call) for call in calls]):
                        future.result()
                finally:  # After an error or Ctrl+C, the calls under way finish and are kept.
                    pool.shutdown(cancel_futures=True)


_read_reply = lru_cache(4096)(read_reply)


def _answer(reply: Reply, question: Question) -> Answer:
    return _read_reply(reply, question.legal) if isinstance(reply, str) else reply


def _model_of(ask: Ask | str, options: Options) -> Any:
    if callable(ask):
        return FunctionModel(ask, options.name)
    if not names_a_model(ask):
        raise InputError(
            f"TextPlayer takes a function, hf:MODEL or chat:MODEL@URL, not {ask!r:.40}"
        )
    kind, _, reference = ask.partition(":")
    if kind.lower() == "hf":
        from ._local import LocalModel

        return LocalModel(reference.strip(), options)
    from ._chat import ChatModel

    return ChatModel(reference.strip(), options)
