"""The columns and the rows of the files of games, of moves and of answers."""

import json
from collections.abc import Iterable, Iterator

from ...envs._game import Json
from ...envs._parts import all_parts, has_part, part
from ...evaluation._match import Progress
from .._spreadsheet import Answered, utc
from ..store._records import StoredGame
from ..store._store import Store
from ._game_groups import Entry, bot_names, checked_replay, is_bots_move
from ._report import Report

Sheet = tuple[list[str], Iterable[Json]]

_WHOSE = ("id", "participant", "nickname", "study", "practice", "status", "bot", "game", "players")
_GAMES = (
    *(*_WHOSE, "recruiting_id", "bot_identity", "settings", "number", "seat", "started", "ended"),
    *("moves", "thinking_seconds", "share", "reward", "counted_reward", "adjusted_reward"),
)
_MOVES = (*_WHOSE, "move", "seat", "by", "action", "seconds", "probability")
_ANSWERS = (
    *("participant", "nickname", "recruiting_id", "study", "question", "when", "id", "number"),
    *("block", "bot", "attempt", "value", "correct", "time", "excluded", "scripted"),
)


def games_sheet(report: Report) -> Sheet:
    counted, adjusted = {}, {}
    for condition in report.conditions:
        if (results := condition.results) is not None:
            ids = [game.id for game in condition.scored]
            counted.update(zip(ids, results.reward.tolist(), strict=True))
            if results.luck is not None:
                adjusted.update(zip(ids, results.scores("reward", True).tolist(), strict=True))

    def row(entry: Entry) -> Json:
        game = entry.game
        return _whose(game, report) | {
            "recruiting_id": game.recruiting_id,
            "settings": json.dumps(game.record.game.plain_settings()),
            "number": game.number,
            "seat": game.record.seat,
            "started": utc(game.started),
            "ended": utc(game.ended),
            "moves": entry.moves,
            "thinking_seconds": round(entry.thinking_seconds, 3),
            "share": game.share,
            "reward": game.reward,
            "counted_reward": counted.get(game.id),
            "adjusted_reward": adjusted.get(game.id),
        }

    entries = sorted((e for group in report.groups for e in group.entries), key=lambda e: e.game.id)
    return [*_GAMES, *_further_columns(report)], map(row, entries)


def moves_sheet(report: Report, store: Store, progress: Progress) -> Sheet:
    """Its rows read the games again, so take them inside the reading that made the report."""
    rules = {group.rules for group in report.groups}
    details = {game: part(game, "move_details") for game in rules if has_part(game, "move_details")}

    def rows(stored: StoredGame) -> Iterator[Json]:
        record, whose, game = stored.record, _whose(stored, report), stored.record.game
        more = details[game](checked_replay(stored, store.path)) if game in details else None
        player = "script" if stored.scripted else "person"
        for at, move in enumerate(record.moves):
            by = player if move.seat == record.seat else f"other {player}"
            if is_bots_move(stored, at):
                by = "takeover" if stored.people[move.seat] else "bot"
            yield whose | {
                "move": at + 1,
                "seat": move.seat,
                "by": by,
                "action": game.action_names[move.action],
                "seconds": None if move.seconds is None else round(move.seconds, 3),
                "probability": move.probabilities and move.probabilities[move.action],
                **(more[at] if more else {}),
            }

    games = store.games_of(report.scripted, progress)
    columns = [*_MOVES, *_announced_columns(), *_further_columns(report)]
    return columns, (row for game in games for row in rows(game))


def answers_sheet(report: Report) -> Sheet:
    rows = (
        vars(answer)
        | {
            "nickname": report.people[answer.participant].nickname,
            "recruiting_id": report.people[answer.participant].recruiting_id,
            "id": game and game.id,
            "number": game and game.number,
            "bot": bot,
            "value": Answered(answer.value) if isinstance(answer.value, str) else answer.value,
            "correct": correct,
            "time": utc(answer.time),
            "excluded": report.reasons.get(answer.participant),
            "scripted": report.scripted,
        }
        for answer, game, bot, correct in report.replies
    )
    return list(_ANSWERS), rows


def _announced_columns() -> list[str]:
    """Those of every game, played or not, so that the files of any two databases line up."""
    games = [parts for parts in all_parts().values() if "move_columns" in parts.parts]
    return [*dict.fromkeys(name for one in games for name in one.load(one.parts["move_columns"]))]


def _further_columns(report: Report) -> list[str]:
    """Those that only some databases need, so that every other's files keep their form."""
    games = [entry.game for group in report.groups for entry in group.entries]
    columns = []
    if any((game.block or 1) > 1 for game in games):
        columns.append("block")
    if any(game.shared or game.fallback for game in games):
        columns += ["table", "people_at_table", "taken_over", "fallback"]
    if len(games) > sum(len(condition.games) for condition in report.conditions):
        columns.append("excluded")
    if report.scripted:
        columns.append("scripted")
    return columns


def _whose(game: StoredGame, report: Report) -> Json:
    rules, (bot, identity) = game.record.game, bot_names(game)
    as_stored = (*_WHOSE[:6], "block", "table", "fallback", "scripted")
    return {column: getattr(game, column) for column in as_stored} | {
        "bot": bot,
        "bot_identity": identity,
        "game": rules.full_name,
        "players": rules.num_players,
        "people_at_table": sum(game.people),
        "taken_over": sorted(game.taken_over),
        "excluded": report.reasons.get(game.participant),
    }
