"""The bots in a database. Games and participants refer to them, so those queries build on these."""

import json
import time
from collections.abc import Callable
from importlib.metadata import version
from typing import Self

from ciaogiro._files import StrPath

from ...envs._registry import configure
from ._database import DatabaseError
from ._opponent import Opponent
from ._transactions import Transactions


class OpponentQueries:
    def __init__(
        self,
        path: StrPath,
        *,
        write: bool = True,
        create: bool = True,
        clock: Callable[[], float] = time.time,
    ) -> None:
        self.path, self.clock = path, clock
        self.transactions = Transactions(path, write, create)
        self.reading, self.writing = self.transactions.reading, self.transactions.writing
        self._run, self._insert = self.transactions.run, self.transactions.insert
        self._opponents: dict[int, Opponent] = {}
        self._version = version("ciaogiro")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.transactions.close()

    def _update(self, table: str, row: int, **values: object) -> None:
        columns = ", ".join(f"{column} = ?" for column in values)
        self._run(f"UPDATE {table} SET {columns} WHERE id = ?", *values.values(), row)

    def add_opponent(self, opponent: Opponent) -> int:
        """The id of this bot under these rules, which is the same each time."""
        game = opponent.game
        row = {
            "game": game.full_name,
            "players": game.num_players,
            "settings": json.dumps(game.plain_settings(), sort_keys=True),
            "name": opponent.name,
            "kind": opponent.kind,
            "checkpoint": opponent.sha256,
        }
        same, code = " AND ".join(f"{column} IS ?" for column in row), opponent.code_sha256
        # Format 1 kept nothing of a function's code. It is taken to be the code first seen since.
        same += " AND ifnull(code_sha256, ?) IS ?"
        query = f"SELECT id FROM opponents WHERE {same}"
        found = self._run(query, *row.values(), code, code).fetchone()
        if not found and opponent.checkpoint is not None:
            copy = opponent.sha256, opponent.checkpoint
            self._run("INSERT OR IGNORE INTO checkpoints VALUES (?, ?)", *copy)
        number = found["id"] if found else self._insert("opponents", **row)
        if code:
            self._update("opponents", number, code_sha256=code)
        self._opponents[number] = opponent
        return number

    def opponent_known_as(self, identity: str) -> Opponent | None:
        """The kept copy of a checkpoint, by its `identity`."""
        same = "name || '@' || substr(checkpoint, 1, 12) = ?"
        row = self._run(f"SELECT id FROM opponents WHERE {same}", identity).fetchone()
        return row and self.opponent(row["id"])

    def opponent(self, number: int) -> Opponent:
        if number not in self._opponents:
            joined = "opponents LEFT JOIN checkpoints ON checkpoint = sha256"
            row = self._run(f"SELECT * FROM {joined} WHERE id = ?", number).fetchone()
            try:
                game = configure(row["game"], row["players"], None, json.loads(row["settings"]))
                self._opponents[number] = Opponent.restore(
                    game, row["name"], row["kind"], row["content"], row["code_sha256"]
                )
            except (ValueError, TypeError) as error:
                raise DatabaseError(f"{self.path}: opponent {number}: {error}") from None
        return self._opponents[number]
