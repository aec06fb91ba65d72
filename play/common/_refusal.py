"""A request that is not granted, and the check of the names that people type."""

import re
import unicodedata
from http import HTTPStatus

from ciaogiro._errors import InputError
from ciaogiro._language import N_, _
from ciaogiro._text import printable

MAX_NICKNAME = 40

_DIRECTION_MARKS = re.compile("[\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069]")
# What a page can act on, with the status that HTTP gives it.
_STATUSES = {
    "join_first": HTTPStatus.UNAUTHORIZED,
    "refused": HTTPStatus.FORBIDDEN,
    "full": HTTPStatus.FORBIDDEN,
    "no_game": HTTPStatus.NOT_FOUND,
    "no_table": HTTPStatus.NOT_FOUND,
    "bad_link": HTTPStatus.NOT_FOUND,
    "busy": HTTPStatus.CONFLICT,
    "consent_changed": HTTPStatus.CONFLICT,
    "id_taken": HTTPStatus.CONFLICT,
    "not_now": HTTPStatus.CONFLICT,
    "other_game": HTTPStatus.CONFLICT,
    "other_person": HTTPStatus.CONFLICT,
    "over": HTTPStatus.CONFLICT,
    "stale": HTTPStatus.CONFLICT,
    "table_full": HTTPStatus.CONFLICT,
    "erased": HTTPStatus.GONE,
    "moved": HTTPStatus.GONE,
    "bad_answer": HTTPStatus.UNPROCESSABLE_ENTITY,
    "id_required": HTTPStatus.UNPROCESSABLE_ENTITY,
    "invalid": HTTPStatus.UNPROCESSABLE_ENTITY,
    "too_fast": HTTPStatus.TOO_MANY_REQUESTS,
}


class Refusal(InputError):
    """Its message is fit for a participant to read, and its `code` for a program."""

    def __init__(self, code: str, message: str, retry_seconds: int | None = None) -> None:
        super().__init__(message)
        self.code, self.status, self.retry_seconds = code, _STATUSES[code], retry_seconds


def without_direction_marks(text: str) -> str:
    """Phones and chat programs put these, unseen, around what is copied from them."""
    return _DIRECTION_MARKS.sub("", text)


def checked_name(what: str, text: str, longest: int) -> str:
    name = text.strip()
    is_visible = any(not unicodedata.category(c).startswith(("Z", "Cf")) for c in name)
    if not is_visible or len(name) > longest or "\n" in name or printable(name) != name:
        message = N_("A {what} needs 1 to {n} characters, and no control characters.")
        raise Refusal("invalid", _(message, what=what, n=longest))
    return name
