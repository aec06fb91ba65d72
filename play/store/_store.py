"""A whole database: its people, its games, and the studies that tie them together."""

import json
import statistics
from collections import defaultdict

from ...envs._game import Json
from ._game_queries import GameQueries
from ._participant_queries import ParticipantQueries
from ._status import ParticipantStatus, status_of

# What a stored design means by a key that it lacks, as those of format 1 do.
_DESIGN: Json = {
    "practice_games": 0,
    "games": 0,
    "abandon_minutes": 30,
    "assignment": "within",
    "order": "mixed",
    "check_tries": 2,
    "table": None,
    "questions": [],
    "exclude": {
        "min_moves": 1,
        "max_abandoned": None,
        "min_finished": None,
        "min_median_seconds": None,
        "max_check_failures": None,
    },
}


class Store(ParticipantQueries, GameQueries):
    """A database. Call its methods inside `reading` or `writing`, from any thread."""

    def add_study(self, name: str, design: Json, terms: Json | None = None) -> None:
        """Keep a study's `design`, and its `terms`: the codes and the ids to exclude."""
        self._run(
            "INSERT INTO studies VALUES (?, ?, ?) ON CONFLICT (name)"
            " DO UPDATE SET design = excluded.design, terms = excluded.terms",
            *(name, json.dumps(design), json.dumps(terms or {})),
        )

    def studies(self) -> list[str]:
        return [name for [name] in self._run("SELECT name FROM studies ORDER BY name")]

    def design(self, study: str) -> Json:
        [design] = self._run("SELECT design FROM studies WHERE name = ?", study).fetchone()
        design = _DESIGN | json.loads(design)
        ids = self.terms(study).get("excluded_ids", [])
        return design | {"exclude": design["exclude"] | {"ids": ids}}

    def terms(self, study: str) -> Json:
        [terms] = self._run("SELECT terms FROM studies WHERE name = ?", study).fetchone()
        return json.loads(terms)

    def add_consent(self, study: str, text: str) -> None:
        if text not in self.consents(study):
            self._insert("consents", study=study, text=text)

    def consents(self, study: str) -> list[str]:
        """Every wording that a page may still be showing."""
        return [text for [text] in self._run("SELECT text FROM consents WHERE study = ?", study)]

    def statuses(self, study: str) -> dict[int, ParticipantStatus]:
        """By participant, scripted ones included."""
        design, now = self.design(study), self.clock()
        places, answers = defaultdict(list), defaultdict(list)
        for place in self._places("study = ? ORDER BY number", study):
            places[place.participant].append(place)
        for answer in self._answers("study = ?", study):
            answers[answer.participant].append(answer)
        return {
            one.id: status_of(one, places[one.id], answers[one.id], design, now, self._median_time)
            for one in self._participants("study = ?", study)
        }

    def all_statuses(self) -> dict[int, ParticipantStatus]:
        return {n: one for study in self.studies() for n, one in self.statuses(study).items()}

    def _median_time(self, participant: int) -> float | None:
        rows = self._run(
            "SELECT seconds FROM games JOIN moves USING (table_id, seat)"
            " WHERE participant = ? AND NOT practice AND seconds IS NOT NULL",
            participant,
        ).fetchall()
        return statistics.median(seconds for [seconds] in rows) if rows else None
