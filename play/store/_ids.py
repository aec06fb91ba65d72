"""Telling when two recruiting ids are one person's."""

import stringprep
import unicodedata
from functools import lru_cache

_BLANKS = "\u115f\u1160\u2800"  # Letters and signs that show nothing.


def visible_id(text: str) -> str:
    """The id without what cannot be seen, and with full-width letters as ordinary ones."""
    return "".join(
        sign
        for sign in unicodedata.normalize("NFKC", text)
        if not (unicodedata.category(sign) == "Cf" or stringprep.in_table_b1(sign))
        and sign not in _BLANKS
    ).strip()


@lru_cache(maxsize=10_000)
def folded_id(text: str | None) -> str | None:
    """The same for ids that differ only in letter case or in invisible characters."""
    return text and visible_id(text).casefold()
