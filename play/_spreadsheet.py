"""CSV that is safe to open in a spreadsheet."""

import csv
import io
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from datetime import UTC, datetime
from functools import lru_cache
from itertools import chain
from types import NoneType
from typing import Any

_SIGN, _EQUALS = "[-+\uff0b\uff0d]", "[=@\uff1d\uff20]"
# Where a spreadsheet could see a formula begin. Some split a line at semicolons or tabs, and then
# also at a line break inside a cell. There a dash before prose is left alone: a formula needs
# a call, a link to a program or a sheet, or sums of numbers and cells.
_ACTIVE = r"[^\n]*(?:\w\(|\||![$A-Za-z])|(?:[A-Za-z]{0,3}\d|[ .$()*/^&+-])+\s*(?:[;\t\n]|$)"
_FORMULA = re.compile(
    rf'^(?=[\s"]*(?:{_SIGN}|{_EQUALS}))|(?<=[;\t\r\n])(?=[\s"]*(?:{_EQUALS}|{_SIGN}(?:{_ACTIVE})))'
)


def csv_pieces(
    columns: Collection[str],
    pieces: Iterable[Mapping[str, list[Any]]],
    spreadsheet: bool = False,
    answers: str | None = None,
) -> Iterator[str]:
    """The header, and then the lines of each piece, which has some rows' values by column.

    For a `spreadsheet` it starts with a byte-order mark, without which Excel does not read UTF-8.
    In the column `answers`, a text that is only a number, such as the choice -1, stays as it is.
    """
    if spreadsheet:
        yield "\ufeff"
    for piece in chain([{column: [column] for column in columns}], pieces):
        text, cells = io.StringIO(), [_cells(piece[name], name == answers) for name in columns]
        csv.writer(text).writerows(zip(*cells, strict=True))
        yield text.getvalue()


def utc(seconds: float | None) -> str | None:
    return None if seconds is None else f"{datetime.fromtimestamp(seconds, UTC):%Y-%m-%dT%H:%M:%SZ}"


def _cells(values: list[Any], is_answer: bool) -> list[Any]:
    if set(map(type, values)) <= {int, float, NoneType}:
        return values
    return [_text(v, is_answer) if isinstance(v, str) else _other(v) for v in values]


@lru_cache(maxsize=4096)
def _text(text: str, is_answer: bool) -> str:
    if is_answer and re.fullmatch(r"[-+]\d+([.,]\d+)?%?", text):
        return text
    return _FORMULA.sub("'", text)


def _other(value: object) -> object:
    if isinstance(value, datetime):
        return utc(value.timestamp())
    return int(value) if isinstance(value, bool) else value
