"""The one error for a user's mistake, and the checks that several folders share."""

import difflib
import operator
from collections.abc import Iterable
from typing import Any


class InputError(ValueError):
    """A mistake in what the user gave. The message names the cause."""


class OutOfReach(InputError):
    """There is no exact answer for this game, or it is too large to find."""


def unknown(kind: str, name: object, known: Iterable[str]) -> InputError:
    """The error for a name that does not exist, with the nearest one that does."""
    choices = list(known)
    nearest = difflib.get_close_matches(str(name).lower(), choices, n=1, cutoff=0.5)
    hint = f" Did you mean {nearest[0]!r}?" if nearest else ""
    return InputError(f"unknown {kind} {name!r}.{hint} Known: {', '.join(choices)}.")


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
