"""The columns and the rows of the tables that become CSV files and data frames."""

import csv
import json
from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from itertools import groupby, islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ...envs._game import Json
from ...envs._parts import all_parts, has_part, part
from ...evaluation._match import Progress
from ...evaluation.records._columns import Column, Details
from ..store._records import StoredGame
from ..store._store import Store
from ._conditions import counts
from ._game_groups import bot_names, checked_replay, is_bots_move
from ._report import Report

Piece = dict[str, list[Any]]  # Some rows' values, by column.
TABLES = ("participants", "games", "decisions", "moves", "answers")
_IDS = ("recruiting_id", "link_parameters")
_AT_ONCE = 200  # Games whose moves are in one piece.


class Sheet(NamedTuple):
    columns: dict[str, Column]
    pieces: Iterable[Piece]


def sheet(table: str, report: Report, store: Store, progress: Progress) -> Sheet:
    """Moves and decisions are read again, so take them inside the reading that made the report."""
    columns = columns_of(table, report.seats, report.ids)
    if table in ("moves", "decisions"):
        games = (
            g for g in store.games_of(report.scripted, progress) if g.participant in report.people
        )
        only_own = table == "decisions"
        pieces = (_moves(some, report, store, columns, only_own) for some in _alike(games))
        return Sheet(columns, pieces)
    rows = {"participants": _participants, "games": _games, "answers": _answers}[table](report)
    return _from_rows(columns, rows)


def codebook(report: Report, tables: Iterable[str] = TABLES) -> Sheet:
    rows = (
        {"table": table, "column": name, **column._asdict()}
        for table in tables
        for name, column in columns_of(table, report.seats, report.ids).items()
    )
    return _from_rows(
        dict.fromkeys(["table", "column", "type", "meaning"], Column("text", "")), rows
    )


def columns_of(table: str, seats: dict[str, int], ids: bool) -> dict[str, Column]:
    """Those of `codebook.csv` and of the games. `seats` is as `Report.seats` gives it."""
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


def _from_rows(columns: dict[str, Column], rows: Iterable[Json]) -> Sheet:
    rows = list(rows)
    return Sheet(columns, [{name: [row[name] for row in rows] for name in columns}])


def _participants(report: Report) -> Iterator[Json]:
    statuses = {status.person.id: status for study in report.studies for status in study.joined}
    played = defaultdict(list)
    for entry in report.entries:
        if not entry.game.practice:
            played[entry.game.participant].append(entry.game)
    for number, person in report.people.items():
        status, own = statuses.get(number), played[number]
        yield _who(number, report) | {
            "link_parameters": json.dumps(person.parameters, ensure_ascii=False),
            "status": status and status.phase,
            "joined": _time(person.joined),
            "minutes": status and round((status.active - person.joined) / 60, 1),
            "bots": " > ".join(dict.fromkeys(bot_names(game)[0] for game in own)) or None,
            "finished": counts(own).games,
            "abandoned": counts(own).abandoned,
            "wins": float(sum(game.share or 0 for game in own)),
            "check_failures": status and status.check_failures,
        }


def _games(report: Report) -> Iterator[Json]:
    counted, adjusted = {}, {}
    for condition in report.conditions:
        if (results := condition.results) is not None:
            ids = [game.id for game in condition.scored]
            counted.update(zip(ids, results.reward.tolist(), strict=True))
            if results.luck is not None:
                adjusted.update(zip(ids, results.scores("reward", True).tolist(), strict=True))
    for entry in report.entries:
        game = entry.game
        yield _which_game(game, report) | {
            "settings": json.dumps(game.record.game.plain_settings()),
            "seat": game.record.seat,
            "started": _time(game.started),
            "ended": _time(game.ended),
            "moves": entry.moves,
            "own_moves": entry.own_moves,
            "thinking_seconds": round(entry.thinking_seconds, 3),
            "share": game.share,
            "reward": game.reward,
            "counted_reward": counted.get(game.id),
            "adjusted_reward": adjusted.get(game.id),
        }


def _alike(games: Iterable[StoredGame]) -> Iterator[list[StoredGame]]:
    """Those that have moves, in order, in runs with the same rules."""
    with_moves = (game for game in games if game.record.moves)
    for _, run in groupby(with_moves, lambda game: game.record.game):
        while some := list(islice(run, _AT_ONCE)):
            yield some


def _moves(
    games: list[StoredGame], report: Report, store: Store, columns: Iterable[str], only_own: bool
) -> Piece:
    rules, details = games[0].record.game, Details()
    if has_part(rules, "moves"):
        details = part(rules, "moves").move_details([checked_replay(g, store.path) for g in games])
    every = [(n, at, move) for n, g in enumerate(games) for at, move in enumerate(g.record.moves)]
    kept = np.array([not only_own or move.seat == games[n].record.seat for n, _, move in every])
    rows = [every[row] for row in np.flatnonzero(kept).tolist()]
    piece = {name: values[kept].tolist() for name, values in details.items()} | {
        "move": [at + 1 for _, at, _ in rows],
        "seat": [move.seat for *_, move in rows],
        "by": [_mover(games[n], at) for n, at, _ in rows],
        "action": [rules.action_names[move.action] for *_, move in rows],
        "seconds": [move.seconds and round(move.seconds, 3) for *_, move in rows],
        "probability": [m.probabilities and m.probabilities[m.action] for *_, m in rows],
    }
    of_games, owners = [_which_game(game, report) for game in games], [n for n, *_ in rows]
    for name in set(columns) - set(piece):
        values = [row.get(name) for row in of_games]  # Another game's column is missing.
        piece[name] = [values[n] for n in owners]
    return piece


def _mover(game: StoredGame, at: int) -> str:
    seat, player = game.record.moves[at].seat, "script" if game.scripted else "person"
    if is_bots_move(game, at):
        return "takeover" if game.people[seat] else "bot"
    return player if seat == game.record.seat else f"other {player}"


def _answers(report: Report) -> Iterator[Json]:
    for answer, game, bot, correct in report.replies:
        yield (
            vars(answer)
            | _who(answer.participant, report)
            | {
                "id": game and game.id,
                "number": game and game.number,
                "bot": bot,
                "numeric_value": None if isinstance(answer.value, str) else answer.value,
                "correct": correct,
                "time": _time(answer.time),
            }
        )


def _who(participant: int, report: Report) -> Json:
    person = report.people[participant]
    return {
        "participant": participant,
        "nickname": person.nickname,
        "recruiting_id": person.recruiting_id,
        "study": person.study,
        "excluded": report.reasons.get(participant),
        "scripted": person.scripted,
    }


def _which_game(game: StoredGame, report: Report) -> Json:
    rules, (bot, identity) = game.record.game, bot_names(game)
    as_stored = "id", "practice", "status", "number", "block", "table", "fallback"
    return {
        **_who(game.participant, report),
        **{column: getattr(game, column) for column in as_stored},
        "bot": bot,
        "bot_identity": identity,
        "game": rules.full_name,
        "players": rules.num_players,
        "people_at_table": sum(game.people),
        "taken_over": " ".join(map(str, sorted(game.taken_over))) or None,
    }


def _time(seconds: float | None) -> datetime | None:
    return None if seconds is None else datetime.fromtimestamp(int(seconds), UTC)
