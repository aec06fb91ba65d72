"""What replies come to: the answer of each draw, and a tally of how many were none."""

import threading
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from ciaogiro._errors import InputError
from ciaogiro._progress import tell

from ...envs._prompts import LONGEST_REPLY, Question, read_reply
from ._cache import Replies, Reply

_MOST_INVALID = 0.5
_HOPELESS, _ENOUGH_TO_TELL = 0.9, 24  # So high a share of so many draws stops a run at once.
_CAUSES = {
    "content_filter": "The server's content filter stopped it. Try other `instructions`.",
    "tool_calls": "It called a tool, where the answer must be text.",
    "too_long": f"It was longer than the limit of {LONGEST_REPLY:,} characters.",
}
_read_reply = lru_cache(256)(read_reply)


class Draw(NamedTuple):
    answer: str | dict[str, float] | None  # A legal answer, probabilities, or invalid.
    reply: Reply


def draw_from(replies: Replies, question: Question, number: int) -> Draw | None:
    """None if it needs another call: its first, or a second after a reply that was no answer."""
    for attempt in (0, 1):
        if (reply := replies.get((number, attempt))) is None:
            break
        answer = None if reply.cut_off else reply.content
        if isinstance(answer, str):
            answer = _read_reply(answer, question.legal)
        if answer or attempt:
            return Draw(answer, reply)
    return None


class Tally:
    """One player's draws so far.

    Attributes:
        empty: The replies without a text. Their cause may pass, so no cache keeps them.
        reused: Where it first found replies in a file, the `model` that gave them, and when the
            `first` and the `last` of them were stored.
    """

    def __init__(self, name: str, path: Path | None) -> None:
        self._name, self._path, self._lock = name, path, threading.Lock()
        self._seen, self._invalid, self._example = set[int](), 0, Reply("")
        self._met = set[int]()
        self.empty: dict[Question, Replies] = {}
        self.reused: dict[str, Any] | None = None

    def reuse(self, known: dict[Question, Replies]) -> None:
        """Add the empty replies to these stored ones, and say once whose the stored ones are."""
        stored = [r for q in known if hash(q) not in self._met for r in known[q].values()]
        self._met.update(map(hash, known))
        for question in known.keys() & self.empty.keys():
            known[question] = self.empty[question] | known[question]
        if self.reused or not self._path or not stored:
            return
        model = next((reply.served_by for reply in stored if reply.served_by), self._name)
        times = sorted(reply.stored_at or "" for reply in stored)
        self.reused = {"model": model, "first": times[0] or None, "last": times[-1] or None}
        ends = dict.fromkeys(f"{t} UTC" if t else "before 0.4.0" for t in (times[0], times[-1]))
        tell(f"Using the replies of {model} in {self._path}, from {' to '.join(ends)}.")

    def add(self, draws: Mapping[tuple[Question, int], Draw]) -> None:
        with self._lock:
            for key, draw in draws.items():
                if draw.answer is None and hash(key) not in self._seen:
                    self._invalid, self._example = self._invalid + 1, draw.reply
                self._seen.add(hash(key))
            if len(self._seen) >= _ENOUGH_TO_TELL:
                self.check(self._invalid / len(self._seen), _HOPELESS)

    def check(self, invalid: float, most: float = _MOST_INVALID) -> None:
        if invalid <= most:
            return
        text, cut_off = str(self._example.content), self._example.cut_off
        if cut_off or ("<think" in text and "</think" not in text):
            cause = _CAUSES.get(cut_off or "", "It was cut off. Raise `max_tokens`.")
        elif not text.strip():
            cause = "It was empty. The model may refuse, or spend all its tokens on reasoning."
        else:
            cause = "It neither marks a legal answer nor ends with one. Try other `instructions`."
        shown = text if len(text) <= 300 else f"{text[:150]} … {text[-150:]}"
        self._seen, self._invalid, self.empty = set(), 0, {}  # A next task starts afresh.
        raise InputError(
            f"{self._name} gets no score: {invalid:.0%} of its answers were invalid, even when it "
            f"was asked again. One reply was {shown!r}. {cause}"
        )
