"""How a game describes the columns that it adds to a table of moves."""

from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

ColumnType = Literal[
    "integer",
    "integer or missing",
    "boolean",
    "boolean or missing",
    "number",
    "text",
    "text or number",
    "time",
]
Details = dict[str, NDArray[Any]]  # By column, a value for each move. A missing one is masked.


class Column(NamedTuple):
    type: ColumnType
    meaning: str


def seat_columns(meanings: dict[str, str], players: int) -> dict[str, Column]:
    """Each field for the mover and for every rival. The braces in a meaning stand for whose."""
    return {
        f"{prefix}_{field}": Column("integer or missing", meaning.format(who))
        for prefix, who in _seats(players).items()
        for field, meaning in meanings.items()
    }


def seat_details(fields: Details, movers: NDArray[Any]) -> Details:
    """The values of `seat_columns`, from fields that are [move, seat]."""
    return {
        f"{prefix}_{field}": values[np.arange(len(movers)), (movers + after) % values.shape[1]]
        for field, values in fields.items()
        for after, prefix in enumerate(_seats(values.shape[1]))
    }


def spaced(lists: list[list[Any]]) -> NDArray[np.object_]:
    """Each list as one text."""
    return np.array([" ".join(map(str, values)) for values in lists], object)


def _seats(players: int) -> dict[str, str]:
    further = {f"rival{n}": f"the player {n} seats after the mover" for n in range(2, players)}
    return {"own": "the mover", "rival": "the player in the next seat", **further}
