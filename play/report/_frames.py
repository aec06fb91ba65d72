"""A database's tables as pandas frames."""

from dataclasses import dataclass

import pandas as pd

from ...evaluation.records._columns import ColumnType
from ..store._store import Store
from ._report import Report
from ._tidy import Piece, Sheet, codebook, sheet

_TABLES = ("participants", "games", "decisions", "answers")
_DTYPES: dict[ColumnType, str] = {
    "integer": "int64",
    "integer or missing": "Int64",
    "boolean": "bool",
    "boolean or missing": "boolean",
    "number": "float64",
    "text": "object",
    "text or number": "object",
    "time": "datetime64[s, UTC]",
}


@dataclass(frozen=True, eq=False, repr=False)
class Frames:
    participants: pd.DataFrame
    games: pd.DataFrame
    decisions: pd.DataFrame
    answers: pd.DataFrame
    codebook: pd.DataFrame

    def __repr__(self) -> str:
        sizes = ", ".join(f"{len(getattr(self, table)):,} {table}" for table in _TABLES)
        return f"<{sizes}{', of scripted players' if self.participants.scripted.any() else ''}>"


def frames(report: Report, store: Store) -> Frames:
    tables = [_frame(sheet(table, report, store, lambda _: None)) for table in _TABLES]
    return Frames(*tables, codebook=_frame(codebook(report, _TABLES)))


def _frame(table: Sheet) -> pd.DataFrame:
    """Its columns and their types are the same whatever the rows are, and with none."""

    def typed(piece: Piece) -> pd.DataFrame:
        kinds = table.columns.items()
        return pd.DataFrame({n: pd.Series(piece[n], dtype=_DTYPES[c.type]) for n, c in kinds})

    parts = [part for part in map(typed, table.pieces) if len(part)]
    empty = {name: [] for name in table.columns}
    return pd.concat(parts, ignore_index=True) if parts else typed(empty)
