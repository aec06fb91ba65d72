"""The language of what a player reads. It is English, except inside `speaking`.

A message is a whole sentence or label, with named `{placeholders}`. One that begins with `{who}`
has a twin in the catalogue that begins with "You", since verbs differ for the reader.
"""

import re
from collections.abc import Callable, Generator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

PLACEHOLDER = re.compile(r"\{([^{}]*)\}")


@dataclass(frozen=True, eq=False)
class Language:
    code: str
    messages: Mapping[str, Sequence[str]]  # By the English singular, each plural form.
    plural: Callable[[int], int]  # The form that goes with a number.
    join: Callable[[list[str]], str]
    decimal_sign: str


def _join(words: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


ENGLISH = Language("en", {}, lambda n: int(n != 1), _join, ".")
_spoken = ContextVar("language", default=ENGLISH)
spoken = _spoken.get


@contextmanager
def speaking(language: Language) -> Generator[None]:
    token = _spoken.set(language)
    try:
        yield
    finally:
        _spoken.reset(token)


def _(message: str, /, **values: object) -> str:
    return _filled(message, message, 0, values)


def ngettext(singular: str, plural: str, n: float, /, **values: object) -> str:
    """The form that suits `n`, which also fills `{n}`. A fraction takes the form of 2."""
    form = spoken().plural(2 if n % 1 else int(n))
    return _filled(singular, singular if n == 1 else plural, form, {"n": n, **values})


def N_(message: str) -> str:
    """Mark a constant for the catalogue. It goes through `_` when it is shown."""
    return message


def decimal(number: object, spec: str = ".12g") -> str:
    return format(number, spec).replace(".", spoken().decimal_sign)


def listed(items: Sequence[object]) -> str:
    """The items as in a sentence: "a", "a and b", "a, b and c"."""
    return spoken().join(list(map(str, items)))


def _filled(key: str, english: str, form: int, values: Mapping[str, object]) -> str:
    """A translation is a user's text, so it never goes to `str.format`."""

    def fill(found: re.Match[str]) -> str:
        value = values.get(found[1], found[0])
        return decimal(value) if isinstance(value, float) else str(value)

    if "who" in values and values["who"] == _("You"):
        key = key.replace("{who}", "You")
    forms = spoken().messages.get(key)
    return PLACEHOLDER.sub(fill, forms[form] if forms else english)
