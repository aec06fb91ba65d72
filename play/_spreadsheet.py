"""CSV that is safe to open in a spreadsheet."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime

from ..envs._game import Json

_SIGN, _EQUALS = "[-+\uff0b\uff0d]", "[=@\uff1d\uff20]"
# Where a spreadsheet could see a formula begin. Some split a line at semicolons or tabs, and then
# also at a line break inside a cell. There a dash before prose is left alone: a formula needs
# a call, a link to a program or a sheet, or sums of numbers and cells.
_ACTIVE = r"[^\n]*(?:\w\(|\||![$A-Za-z])|(?:[A-Za-z]{0,3}\d|[ .$()*/^&+-])+\s*(?:[;\t\n]|$)"
_FORMULA = re.compile(
    rf'^(?=[\s"]*(?:{_SIGN}|{_EQUALS}))|(?<=[;\t\r\n])(?=[\s"]*(?:{_EQUALS}|{_SIGN}(?:{_ACTIVE})))'
)
_PIECE = 1 << 16


class Answered(str):
    """A participant's answer. One that is only a number, such as the choice -1, stays as it is."""


def csv_lines(
    columns: Sequence[str], rows: Iterable[Json], spreadsheet: bool = False
) -> Iterator[str]:
    """The file in pieces. A row's keys that are not among the columns are left out.

    For a `spreadsheet` it starts with a byte-order mark, without which Excel does not read UTF-8.
    """
    text = io.StringIO()
    if spreadsheet:
        text.write("\ufeff")
    writer = csv.writer(text)
    writer.writerow(map(_cell, columns))
    for row in rows:
        writer.writerow([_cell(row.get(column)) for column in columns])
        if text.tell() > _PIECE:
            yield text.getvalue()
            text.seek(0)
            text.truncate()
    yield text.getvalue()


def utc(seconds: float | None) -> str | None:
    return None if seconds is None else f"{datetime.fromtimestamp(seconds, UTC):%Y-%m-%dT%H:%M:%SZ}"


def _cell(value: object) -> object:
    if isinstance(value, Answered) and re.fullmatch(r"[-+]\d+([.,]\d+)?%?", value):
        return value
    if isinstance(value, str):
        return _FORMULA.sub("'", value)
    if isinstance(value, list):
        return " ".join(map(str, value))
    return int(value) if isinstance(value, bool) else value
