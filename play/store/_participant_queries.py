"""Participants, their keys, and their answers to questions."""

import json
from collections.abc import Mapping, Sequence
from typing import Any, Literal

from ._hashes import sha256
from ._opponent_queries import OpponentQueries
from ._records import TERMINAL_KEY, Answer, Participant


class ParticipantQueries(OpponentQueries):
    def add_participant(
        self,
        key: str,
        nickname: str,
        recruiting_id: str | None = None,
        parameters: Mapping[str, str] | None = None,
        **columns: Any,
    ) -> Participant:
        """`columns` are `study`, `consent`, `completion_code` and `scripted`."""
        columns |= {"nickname": nickname, "recruiting_id": recruiting_id, "joined": self.clock()}
        stored = json.dumps(parameters or {})
        number = self._insert("participants", key=key, parameters=stored, **columns)
        return self._participants("id = ?", number)[0]

    def set_schedule(
        self, participant: int, rotation: int, schedule: Sequence[tuple[int, int]]
    ) -> None:
        self._update("participants", participant, rotation=rotation, schedule=json.dumps(schedule))

    def set_ending(self, participant: int, ending: str) -> None:
        self._update("participants", participant, ending=ending)

    def participant(self, key: str, study: str | None) -> Participant | None:
        return next(iter(self._participants("key = ? AND study IS ?", key, study)), None)

    def participant_by_id(self, number: int) -> Participant | None:
        return next(iter(self._participants("id = ?", number)), None)

    def is_recruited(self, recruiting_id: str, study: str) -> bool:
        return bool(self._participants("study = ? AND recruiting_id = ?", study, recruiting_id))

    def count_participants(self, study: str | None, scripted: bool = False) -> int:
        query = "SELECT count(*) FROM participants WHERE study IS ? AND scripted = ?"
        return self._run(query, study, scripted).fetchone()[0]

    def participants(self) -> list[Participant]:
        return self._participants("TRUE")

    def _participants(self, where: str, *values: object) -> list[Participant]:
        people = []
        for row in self._run(f"SELECT * FROM participants WHERE {where} ORDER BY id", *values):
            columns = dict(row)
            del columns["key"]
            columns["scripted"] = bool(row["scripted"])
            columns["parameters"] = json.loads(row["parameters"])
            columns["schedule"] = row["schedule"] and list(map(tuple, json.loads(row["schedule"])))
            people.append(Participant(**columns))
        return people

    def retire_key(self, key: str, why: Literal["erased", "moved"]) -> None:
        self._run("INSERT OR REPLACE INTO retired_keys VALUES (?, ?)", sha256(key), why)

    def why_retired(self, key: str) -> Literal["erased", "moved"] | None:
        row = self._run("SELECT why FROM retired_keys WHERE key_sha256 = ?", sha256(key)).fetchone()
        return row and row["why"]

    def add_resume_link(self, participant: int, token: str, seconds: float) -> None:
        """It takes the place of any earlier link of theirs."""
        link = participant, sha256(token), self.clock() + seconds
        self._run("INSERT OR REPLACE INTO resume_links VALUES (?, ?, ?)", *link)

    def use_resume_link(self, token: str, key: str, study: str | None) -> bool:
        """Give the link's participant this key in place of their old one. A link works once."""
        row = self._run(
            "SELECT id, key FROM resume_links JOIN participants ON participant = id"
            " WHERE token_sha256 = ? AND expires > ? AND study IS ?",
            *(sha256(token), self.clock(), study),
        ).fetchone()
        if row:
            if not row["key"].startswith(TERMINAL_KEY):
                self.retire_key(row["key"], "moved")
            self._update("participants", row["id"], key=key)
            self._run("DELETE FROM resume_links WHERE participant = ?", row["id"])
        return bool(row)

    def add_answer(self, answer: Answer) -> None:
        row = {key: value for key, value in vars(answer).items() if key not in ("study", "when")}
        self._insert(
            "answers", **row | {"occasion": answer.when, "value": json.dumps(answer.value)}
        )

    def answers(self, participant: int | None = None) -> list[Answer]:
        if participant is None:
            return self._answers("TRUE")
        return self._answers("participant = ?", participant)

    def _answers(self, where: str, *values: object) -> list[Answer]:
        rows = self._run(
            'SELECT participant, study, question, occasion AS "when", game, block, attempt, value,'
            f" correct, time FROM answers JOIN participants ON participant = id WHERE {where}"
            " ORDER BY answers.rowid",
            *values,
        )
        answers = []
        for columns in map(dict, rows):
            columns["value"] = json.loads(columns["value"])
            columns["correct"] = None if columns["correct"] is None else bool(columns["correct"])
            answers.append(Answer(**columns))
        return answers
