"""The options and the ways of printing that the commands share."""

import io
import json
import math
import shutil
import sys
import warnings
from collections.abc import Iterable, Sequence
from itertools import zip_longest
from pathlib import Path
from typing import Annotated, Any

from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.table import Table
from rich.text import Text
from typer import Option

from ciaogiro._progress import progress as progress
from ciaogiro._progress import tell as tell
from ciaogiro._text import printable

GameOption = Annotated[
    str | None,
    Option(metavar="G", help="ciao_ciao, giro or giro_tactics. Default: the bot's, or ciao_ciao."),
]
Players = Annotated[
    int | None, Option(metavar="N", help="Seats at the table. Default: the bot's, or 2.")
]
Rules = Annotated[Path | None, Option(metavar="FILE", help="A TOML file of the game's settings.")]
Set = Annotated[
    list[str] | None,
    Option("--set", metavar="KEY=VALUE", help="Change one setting. May be given many times."),
]
Seed = Annotated[int, Option(metavar="S", help="Decides the dice and the bots' draws.")]
AsJson = Annotated[bool, Option("--json", help="Print the result as JSON.")]

_GAP = 3  # Between the columns of a table.


def prepare_streams() -> None:
    """Let no character end a command: one that the output's encoding lacks becomes an escape."""
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    warnings.formatwarning = lambda message, *_, **__: f"Warning: {printable(message)}\n"


def say(text: object) -> None:
    """A result, on standard output."""
    print(printable(text))


def print_json(result: Any) -> None:
    print(json.dumps(result, indent=2, allow_nan=False))


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Every cell is shown whole and as it is: nothing in it is markup or a control code.

    A table too wide for the terminal comes in parts, each with the first column again.
    """
    cells = [[_as_shown(cell) for cell in row] for row in (header, *rows)]
    first, *others = zip_longest(*cells, fillvalue="")
    room = shutil.get_terminal_size().columns if sys.stdout.isatty() else math.inf
    parts = [[first]]
    for column in others:
        if len(parts[-1]) > 1 and _width([*parts[-1], column]) > room:
            parts.append([first])
        parts[-1].append(column)
    for number, columns in enumerate(parts):
        table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
        for title, *_ in columns:
            table.add_column(Text(title), no_wrap=True)
        for row in list(zip(*columns, strict=True))[1:]:
            table.add_row(*map(Text, row))
        if number:
            print()
        # Without a height too, Rich takes a terminal that it does not know to be 80 wide.
        Console(width=_width(columns) + len(columns), height=len(cells)).print(table)


def _as_shown(cell: object) -> str:
    """Escapes are made before the columns are measured, since they are wider."""
    encoding = sys.stdout.encoding or "utf-8"
    line = printable(cell).replace("\n", "\\n")
    return line.encode(encoding, "backslashreplace").decode(encoding)


def _width(columns: Sequence[Sequence[str]]) -> int:
    return sum(max(map(cell_len, column)) + _GAP for column in columns) - _GAP


def with_interval(mean: float, interval: Sequence[float]) -> str:
    return f"{mean:+.3f} ({interval[0]:+.3f} to {interval[1]:+.3f})"
