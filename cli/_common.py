"""The options and the ways of printing that the commands share."""

import io
import json
import sys
import warnings
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from ciaogiro._progress import progress as progress
from ciaogiro._progress import tell as tell
from ciaogiro._table import Table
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
    Table("", header, list(rows)).show()


def with_interval(mean: float, interval: Sequence[float]) -> str:
    return f"{mean:+.3f} ({interval[0]:+.3f} to {interval[1]:+.3f})"
