"""A whole database: its people, its games, and the studies that tie them together."""

import json
import statistics
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

from ...envs._game import Json
from ._game_queries import PLACE_STATUS, GameQueries
from ._ids import folded_id
from ._participant_queries import ParticipantQueries
from ._records import Participant
from ._status import Activity, ParticipantStatus, Phase, status_of

# What a stored design means by a key that it lacks, as those of format 1 do.
_DESIGN: Json = {
    "practice_games": 0,
    "games": 0,
    "abandon_minutes": 30,
    "assignment": "within",
    "order": "mixed",
    "outcome": "reward",
    "language": "en",
    "check_tries": 2,
    "table": None,
    "bonus": None,
    "questions": [],
    "exclude": {
        "min_moves": 1,
        "max_abandoned": None,
        "min_finished": None,
        "min_median_seconds": None,
        "max_check_failures": None,
    },
}

_ACTIVITY = f"""
SELECT count(*) AS games,
    min(deadline) FILTER (WHERE status = 'in progress') AS deadline,
    ifnull(max(number) FILTER (WHERE status = 'abandoned') = count(*), 0) AS abandoned_the_last,
    count(*) FILTER (WHERE status = 'finished' AND NOT practice) AS finished,
    count(*) FILTER (WHERE status = 'abandoned' AND NOT practice) AS abandoned,
    count(*) FILTER (WHERE status = 'failed' AND NOT practice) AS failed,
    count(*) FILTER (WHERE left_how = 'never fetched') AS never_fetched,
    ifnull(sum(own_moves) FILTER (WHERE NOT practice), 0) AS moves,
    total(share) FILTER (WHERE NOT practice) AS wins,
    min(started) FILTER (WHERE NOT practice) AS began,
    max(updated) AS active
FROM (SELECT number, practice, own_moves, share, started, updated, deadline,
        left_how, {PLACE_STATUS} AS status
    FROM games JOIN tables ON table_id = tables.id WHERE participant = ?)
"""
_BESIDES_GAMES = """
SELECT waiting_since, waited_until, told_of_bots,
    (SELECT time FROM answers WHERE participant = own.participant ORDER BY rowid DESC LIMIT 1),
    (SELECT count(DISTINCT attempt) FROM answers
        WHERE participant = own.participant AND occasion = 'check' AND NOT correct)
FROM progress AS own WHERE participant = ?
"""


class Store(ParticipantQueries, GameQueries):
    """A database. Call its methods inside `reading` or `writing`, from any thread."""

    @cached_property
    def _newer_terms(self) -> dict[str, Json]:
        return {}

    def add_study(self, name: str, design: Json, terms: Json | None = None) -> None:
        """Keep a study's `design`, and its `terms`: the codes and the ids to exclude."""
        self._run(
            "INSERT INTO studies (name, design, terms) VALUES (?, ?, ?) ON CONFLICT (name)"
            " DO UPDATE SET design = excluded.design, terms = excluded.terms, may_be_garbled = 0",
            *(name, json.dumps(design), json.dumps(terms or {})),
        )

    def studies(self) -> list[str]:
        return [name for [name] in self._run("SELECT name FROM studies ORDER BY name")]

    def design(self, study: str) -> Json:
        [design] = self._run("SELECT design FROM studies WHERE name = ?", study).fetchone()
        design = _DESIGN | json.loads(design)
        ids = self.terms(study).get("excluded_ids", [])
        return design | {"exclude": design["exclude"] | {"ids": ids}}

    def may_be_garbled(self) -> list[str]:
        """The studies whose file was last read by a release that guessed at its encoding."""
        return [name for [name] in self._run("SELECT name FROM studies WHERE may_be_garbled")]

    def reword(self, old: str, change: Callable[[Any], Any], keys: Sequence[str]) -> None:
        """Apply `change` to a study's name, these keys of its design, and people's choices.

        What people typed stays, and so does the consent text that they saw.
        """
        run, name = self._run, change(old)
        design = json.loads(run("SELECT design FROM studies WHERE name = ?", old).fetchone()[0])
        changed = design | {key: change(design[key]) for key in keys if key in design}
        query = "UPDATE studies SET design = ?, may_be_garbled = 0 WHERE name = ?"
        run(query, json.dumps(changed), old)
        before, after = (json.dumps(one["settings"], sort_keys=True) for one in (design, changed))
        run("UPDATE opponents SET settings = ? WHERE settings = ?", after, before)
        choices = {one["id"] for one in design.get("questions", []) if one["kind"] == "choice"}
        own = "answers JOIN participants ON participant = id WHERE study = ?"
        for row, question, value in run(
            f"SELECT answers.rowid, question, value FROM {own}", old
        ).fetchall():
            if question in choices:
                chosen = json.dumps(change(json.loads(value)))
                run("UPDATE answers SET value = ? WHERE rowid = ?", chosen, row)
        if name != old:
            run("PRAGMA defer_foreign_keys = ON")
            run("UPDATE studies SET name = ?, former_name = name WHERE name = ?", name, old)
            for table in ("participants", "progress", "consents", "bonus_lists"):
                run(f"UPDATE {table} SET study = ? WHERE study = ?", name, old)

    def former_name(self, study: str) -> str | None:
        return self._run("SELECT former_name FROM studies WHERE name = ?", study).fetchone()[0]

    def set_closed(self, study: str, closed: bool) -> None:
        self._run("UPDATE studies SET closed = ? WHERE name = ?", closed, study)

    def is_closed(self, study: str) -> bool:
        return bool(self._run("SELECT closed FROM studies WHERE name = ?", study).fetchone()[0])

    def terms(self, study: str) -> Json:
        [terms] = self._run("SELECT terms FROM studies WHERE name = ?", study).fetchone()
        return json.loads(terms) | self._newer_terms.get(study, {})

    def read_with(self, study: str, **terms: object) -> None:
        """Take these in place of the study's stored terms, without writing them."""
        self._newer_terms[study] = terms

    def add_consent(self, study: str, text: str) -> None:
        if text not in self.consents(study):
            self._insert("consents", study=study, text=text)

    def consents(self, study: str) -> list[str]:
        """Every wording that a page may still be showing."""
        return [text for [text] in self._run("SELECT text FROM consents WHERE study = ?", study)]

    def statuses(self, study: str) -> dict[int, ParticipantStatus]:
        """By participant, scripted ones included."""
        design = self.design(study)
        return {one.id: self.status(one, design) for one in self._participants("study = ?", study)}

    def status(self, person: Participant, design: Json) -> ParticipantStatus:
        now = self.clock()
        sums = dict(self._run(_ACTIVITY, now, person.id).fetchone())
        since, waited, told, answered, failures = self._run(_BESIDES_GAMES, person.id).fetchone()
        times = person.joined, sums["active"], waited, answered
        is_timed = design["exclude"]["min_median_seconds"]
        sums |= {
            "began": sums["began"] or person.joined,
            "active": max(time for time in times if time is not None),
            "check_failures": failures,
            "median_seconds": self._median_time(person.id) if is_timed else None,
            "waiting_since": since,
            "is_listed": self._is_listed(person, design["exclude"]["ids"]),
            "told_of_bots": None if told is None else bool(told),
        }
        return status_of(person, Activity(**sums), design, now)

    def head_count(
        self, study: str, scripted: bool, phase: Phase, active_since: float = 0
    ) -> tuple[Counter[int | None], float]:
        """How many in a phase, and not excluded, have each rotation, and when the last began.

        Call it inside `writing`: it first renews the stored statuses that have expired.
        """
        expired = "id IN (SELECT participant FROM progress WHERE study = ? AND expires <= ?)"
        design = self.design(study)
        for person in self._participants(expired, study, self.clock()):
            one = self.status(person, design)
            kept = None if one.excluded else one.phase, person.rotation, one.began, one.active
            columns = "(phase, rotation, began, active, expires) = (?, ?, ?, ?, ?)"
            query = f"UPDATE progress SET {columns} WHERE participant = ?"
            self._run(query, *kept, one.expires, person.id)
        rows = self._run(
            "SELECT rotation, count(*), max(began) FROM progress"
            " WHERE study = ? AND scripted = ? AND phase = ? AND active >= ? GROUP BY rotation",
            *(study, scripted, phase, active_since),
        ).fetchall()
        latest = max((began for rotation, _, began in rows if rotation is not None), default=0.0)
        return Counter({rotation: count for rotation, count, _ in rows}), latest

    def count_scheduled(self, study: str, scripted: bool) -> int:
        """Those who have a rotation, as of the last `head_count`."""
        query = "SELECT count(rotation) FROM progress WHERE study = ? AND scripted = ?"
        return self._run(query, study, scripted).fetchone()[0]

    def failures(self, study: str, scripted: bool) -> dict[str, int]:
        """How many tables were stopped by a failure of each bot."""
        rows = self._run(
            "SELECT name, count(DISTINCT table_id) FROM tables JOIN games ON table_id = tables.id"
            " JOIN opponents ON opponent = opponents.id"
            " JOIN participants ON participant = participants.id"
            " WHERE failed AND study = ? AND scripted = ? GROUP BY name",
            *(study, scripted),
        )
        return dict(map(tuple, rows))

    def all_statuses(self) -> dict[int, ParticipantStatus]:
        return {n: one for study in self.studies() for n, one in self.statuses(study).items()}

    def _is_listed(self, person: Participant, ids: Sequence[str]) -> bool:
        own = folded_id(person.recruiting_id)
        named = (self.recruited(one, person.study or "") for one in ids if folded_id(one) == own)
        return any(one and one.id == person.id for one in named)

    def _median_time(self, participant: int) -> float | None:
        rows = self._run(
            "SELECT seconds FROM games JOIN moves USING (table_id, seat)"
            " WHERE participant = ? AND NOT practice AND seconds IS NOT NULL",
            participant,
        ).fetchall()
        return statistics.median(seconds for [seconds] in rows) if rows else None
