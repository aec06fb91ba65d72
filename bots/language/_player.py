"""`TextPlayer`: asking a language model, within a budget and never twice."""

import json
import re
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from functools import partial
from itertools import count
from typing import Any, Self

from platformdirs import user_cache_path

from ciaogiro._errors import InputError, OutOfReach
from ciaogiro._files import StrPath, expanded
from ciaogiro._progress import progress, tell

from ...envs._prompts import LONGEST_REPLY, Question
from ._cache import Cache, Replies, Reply
from ._draws import Draw, Tally, draw_from
from ._function import Ask, FunctionModel
from ._options import Options, names_a_model, split_options


class TooManyCalls(OutOfReach):
    """The task would take a language model past its `max_calls`."""


class TextPlayer:
    """A language model as a player. It goes wherever a bot does.

    Each distinct prompt is asked `samples` times, or once if the answer is probabilities, and then
    never again. A reply that names no legal answer, or several, is asked again once. After that it
    is invalid, and stands for a random legal move. A player whose answers are mostly invalid gets
    no score.

    Args:
        ask: A function from a prompt and the legal answers to a reply, or to a dict from answers
            to probabilities. Or `hf:MODEL`, or `chat:MODEL@URL`.
        history: How many finished turns a prompt tells.
        samples: How many replies make up its strategy at one decision.
        max_calls: It raises `OutOfReach` rather than make more calls than this.
        cache: The file that keeps every reply. By default, `hf:` and `chat:` use one in your cache
            folder, and a function's replies last as long as this object. To keep them in a file, a
            function needs a `name`, and another whenever its model or its settings change.
        **options: `instructions`, `name`, `workers`, `temperature`, `max_tokens`, `timeout` and
            `key_variable`. The manual's page on language models explains them.

    Attributes:
        calls: How many calls it has made, with those that failed.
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
        if options.keys() == Options.model_fields.keys():
            options = _without_unsafe_defaults(ask, options)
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
        self._lock, self._tally = threading.Lock(), Tally(self.name, path)
        if path and callable(ask):
            self._check_name()

    def _check_name(self) -> None:
        names, function = self._reply_cache.names(), re.escape(self._model.function_name)
        earlier = [f"name={n!r}" for n in names if re.fullmatch(function + "-[0-9a-f]{8}", n)]
        advice = (
            f"To keep the replies that it stored without a name, give {' or '.join(earlier)}, if "
            "they all came from the model and the settings that it has now."
        )
        if not self._options.name:
            raise InputError(
                "a function with a cache needs a name, as in TextPlayer(ask, cache=..., "
                "name='my-model at temperature 1'), and another whenever its model or its settings "
                f"change. Or else it may get another's replies. {advice if earlier else ''}"
            )
        if earlier and self.name not in names:
            tell(f"{self.name} has no replies in {self._options.cache} yet. {advice}")

    def __deepcopy__(self, memo: object) -> Self:
        """Copies of a bot share one budget."""
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        replies = None if self._options.cache else self._reply_cache.connection.serialize()
        options = self._options.model_dump(exclude_none=True)
        return partial(TextPlayer, **options), (self._source,), replies

    def __setstate__(self, replies: bytes) -> None:
        self._reply_cache.connection.deserialize(replies)
        self._reply_cache.migrate()

    def _draws(
        self,
        questions: Sequence[Question],
        preamble: str,
        first: int,
        forecast: Callable[[], int],
        if_sampled: OutOfReach | None,
    ) -> list[list[Draw]]:
        """Each question's draws, numbered from `first`.

        Before any call, `forecast` counts the whole task's prompts. `if_sampled` is raised as soon
        as the player is known to give texts, and not probabilities.
        """
        known = {question: self._reply_cache.replies(question.prompt) for question in questions}
        self._tally.reuse(known)
        ahead = None
        while True:
            if self._is_sampled is None and (some := next(filter(None, known.values()), None)):
                self._is_sampled = isinstance(next(iter(some.values())).content, str)
            if if_sampled and self._is_sampled:
                raise if_sampled
            wanted = [(q, n) for q in questions for n in self._numbers(known[q], first)]
            draws = {(q, n): draw_from(known[q], q, n) for q, n in wanted}
            self._tally.add({key: draw for key, draw in draws.items() if draw})
            missing = sorted((key for key in wanted if not draws[key]), key=lambda key: key[1])
            if not missing:
                rows = ((draws[q, n] for n in self._numbers(known[q], first)) for q in questions)
                return [[draw for draw in row if draw] for row in rows]
            ahead = forecast() if ahead is None else ahead
            self._afford(max(len(missing), self._calls_for(ahead)))
            if self._is_sampled is None:  # One call shows whether a prompt takes one or many.
                self._ask(*missing[0], known[missing[0][0]], preamble)
            else:
                self._complete(missing, known, preamble)
                ahead = 0

    def _numbers(self, replies: Replies, first: int) -> range:
        """The draws that a prompt needs, by what is known of it."""
        reply = replies.get((0, 0))
        is_sampled = isinstance(reply.content, str) if reply else self._is_sampled
        return range(first, first + self._options.samples) if is_sampled else range(1)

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

    def _spend(self) -> None:
        with self._lock:
            if self.calls >= self._options.max_calls:
                raise TooManyCalls(
                    f"{self.name} has made the {self.calls:,} calls that max_calls allows, with "
                    "retries and prompts asked again. Run it again, or raise the limit."
                )
            self.calls += 1

    def _complete(
        self, missing: list[tuple[Question, int]], known: dict[Question, Replies], preamble: str
    ) -> None:
        """Pay for these draws, and add their replies to `known`."""
        with progress("asking") as advance:
            done = count(1)

            def finish(question: Question, number: int) -> None:
                while not (draw := draw_from(known[question], question, number)):
                    self._ask(question, number, known[question], preamble)
                self._tally.add({(question, number): draw})
                advance(next(done) / len(missing), f"{self.calls:,} calls, {self.tokens:,} tokens")

            if hasattr(self._model, "ask_all"):
                questions = [question for question, _ in missing]
                for question, reply in self._model.ask_all(questions, preamble, self._spend):
                    known[question][0, 0] = self._keep(question, preamble, 0, 0, reply)
                    finish(question, 0)
            elif self._options.workers == 1:
                for key in missing:
                    finish(*key)
            else:
                _in_threads(finish, missing, self._options.workers)

    def _ask(self, question: Question, number: int, replies: Replies, preamble: str) -> None:
        attempt = int((number, 0) in replies)
        reply = self._model.ask(question.again() if attempt else question, self._spend)
        replies[number, attempt] = self._keep(question, preamble, number, attempt, reply)

    def _keep(
        self, question: Question, preamble: str, number: int, attempt: int, reply: Reply
    ) -> Reply:
        with self._lock:
            self.tokens += reply.tokens
        if isinstance(text := reply.content, str):
            if len(text) > LONGEST_REPLY:
                reply = reply._replace(content=text[:1000], cut_off="too_long")
            elif not text.strip():
                self._tally.empty.setdefault(question, {})[number, attempt] = reply
                return reply
        return self._reply_cache.add(question.prompt, preamble, number, attempt, reply)


def _without_unsafe_defaults(ask: Ask | str, options: dict[str, Any]) -> dict[str, Any]:
    """A pickle of 0.3.0 gives every option, also those that its user never chose."""
    if options["key_variable"] == "OPENAI_API_KEY":
        options = options | {"key_variable": None}
    if callable(ask) and (cache := options["cache"]) and not options["name"]:
        tell(f"This player's function has no name, so it does not use the replies in {cache}.")
        options = options | {"cache": None}
    return options


def _in_threads(work: Callable[..., None], tasks: Sequence[tuple[Any, ...]], workers: int) -> None:
    """After an error or Ctrl+C no task begins, and those under way finish and are kept."""
    stop = threading.Event()

    def run(task: tuple[Any, ...]) -> None:
        try:
            if not stop.is_set():
                work(*task)
        except BaseException:
            stop.set()
            raise

    with ThreadPoolExecutor(workers) as pool:
        try:
            for future in as_completed([pool.submit(run, task) for task in tasks]):
                future.result()
        finally:
            stop.set()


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
