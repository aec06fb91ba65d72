"""The columns of every table: those of `codebook.csv`, and those that the games add."""

import csv
from pathlib import Path
from typing import Any

from ...envs._parts import all_parts
from ...evaluation.records._columns import Column

TABLES = ("participants", "games", "decisions", "moves", "answers")
_IDS = ("recruiting_id", "link_parameters")


def columns_of(table: str, seats: dict[str, int], ids: bool) -> dict[str, Column]:
    """`seats` has the largest table size of each game that is played, by the game's name."""
    with Path(__file__).with_name("codebook.csv").open(encoding="utf-8", newline="") as file:
        rows: list[Any] = [row for row in csv.DictReader(file) if table in row["tables"].split()]
    columns = {}
    for row in rows:
        if row["column"] == "*":
            columns |= _of_games(seats)
        elif ids or row["column"] not in _IDS:
            columns[row["column"]] = Column(row["type"], row["meaning"])
    return columns


def _of_games(seats: dict[str, int]) -> dict[str, Column]:
    """A few of every game, played or not, and then the whole position of those that are played."""
    games = {
        n: one.load(one.parts["moves"]) for n, one in all_parts().items() if "moves" in one.parts
    }
    sets = [game.MOVE_COLUMNS for game in games.values()]
    sets += [game.position_columns(seats[name]) for name, game in games.items() if name in seats]
    columns = {name: column for each in sets for name, column in each.items()}
    for name, column in columns.items():
        meanings = dict.fromkeys(each[name].meaning for each in sets if name in each)
        columns[name] = column._replace(meaning=" ".join(meanings))
    return columns
