"""The one error for a user's mistake, and the checks that several folders share."""

import difflib
import operator
from collections.abc import Iterable, Sequence
from typing import Any


class InputError(ValueError):
    """A mistake in what the user gave. The message names the cause."""


class OutOfReach(InputError):
    """There is no exact answer for this game, or it is too large to find."""


def unknown(kind: str, name: object, known: Iterable[str]) -> InputError:
    """The error for a name that does not exist, with the nearest one if any is near."""
    choices = list(known)
    hint = f" Did you mean {near!r}?" if (near := near_name(name, choices)) else ""
    return InputError(f"unknown {kind} {name!r}.{hint} Known: {', '.join(choices)}.")


def near_name(name: object, choices: Sequence[str]) -> str | None:
    """The choice of which `name` is a slip of the fingers, the start, or some whole words."""
    typed = str(name).lower()
    slips = [choice for choice in choices if _is_one_slip(typed, choice.lower())]
    longer = [c for c in choices if c.startswith(typed) or f"_{typed}_" in f"_{c}_"]
    nearest = (
        difflib.get_close_matches(typed, slips, n=1, cutoff=0.5)
        or difflib.get_close_matches(typed, choices, n=1, cutoff=0.75)
        or difflib.get_close_matches(typed, longer, n=1, cutoff=0.5)
    )
    return nearest[0] if nearest else None


def _is_one_slip(typed: str, meant: str) -> bool:
    """Whether one letter was added, dropped, replaced or moved."""
    less = [
        {word[:n] + word[n + 1 :] for n in range(len(word) + 1)} for word in (typed[:99], meant)
    ]
    return bool(less[0] & less[1])


def whole_number(name: str, value: Any, low: int, high: int | None = None) -> int:
    """`value` as an int, if it is an integer of any type within the bounds."""
    try:
        number = None if isinstance(value, bool) else operator.index(value)
    except TypeError:
        number = None
    if number is None or number < low or (high is not None and number > high):
        bounds = f"of {low} or more" if high is None else f"from {low} to {high:,}"
        raise InputError(f"{name} must be a whole number {bounds}, not {value!r}")
    return number
