"""Participants, their keys, their answers to questions, and the lists of their bonuses."""

import json
from collections.abc import Mapping, Sequence
from decimal import Decimal
from typing import Any, Literal

from ..common._terms import When
from ._hashes import sha256
from ._ids import folded_id
from ._opponent_queries import OpponentQueries
from ._records import TERMINAL_KEY, Answer, BonusList, Participant


class ParticipantQueries(OpponentQueries):
    def add_participant(
        self,
        key: str,
        nickname: str,
        recruiting_id: str | None = None,
        parameters: Mapping[str, str] | None = None,
        told_of_bots: bool | None = None,
        **columns: Any,
    ) -> Participant:
        """`columns` are `study`, `consent`, `completion_code` and `scripted`."""
        columns |= {"nickname": nickname, "recruiting_id": recruiting_id, "joined": self.clock()}
        stored = json.dumps(parameters or {})
        number = self._insert("participants", key=key, parameters=stored, **columns)
        told = "UPDATE progress SET told_of_bots = ?, folded_id = ? WHERE participant = ?"
        self._run(told, told_of_bots, folded_id(recruiting_id), number)
        return self._participants("id = ?", number)[0]

    def rename(self, participant: int, nickname: str) -> None:
        self._update("participants", participant, nickname=nickname)

    def note_waiting(self, participant: int, since: float | None) -> None:
        """Record that they are in the waiting room now, or with None that they have left it."""
        seen = "waiting_since = ?, waited_until = ?, expires = 0"
        query = f"UPDATE progress SET {seen} WHERE participant = ?"
        self._run(query, since, self.clock(), participant)

    def set_schedule(
        self, participant: int, rotation: int, schedule: Sequence[tuple[int, int]]
    ) -> None:
        self._update("participants", participant, rotation=rotation, schedule=json.dumps(schedule))

    def set_ending(self, participant: int, ending: str) -> None:
        self._update("participants", participant, ending=ending)

    def participant(self, key: str, study: str | None) -> Participant | None:
        return next(iter(self._participants("key = ? AND +study IS ?", key, study)), None)

    def participant_by_id(self, number: int) -> Participant | None:
        return next(iter(self._participants("id = ?", number)), None)

    def recruited(self, recruiting_id: str, study: str) -> Participant | None:
        """Who has exactly this id, or else the first whose id folds to the same."""
        alike = "id IN (SELECT participant FROM progress WHERE study = ? AND folded_id = ?)"
        found = self._participants("study = ? AND recruiting_id = ?", study, recruiting_id)
        return next(iter(found or self._participants(alike, study, folded_id(recruiting_id))), None)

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

    def resume_link(self, token: str, key: str, study: str | None) -> Participant | None:
        """Whose link this is. Once it has been used, it answers only to the key that used it."""
        row = self._run(
            "SELECT id FROM resume_links JOIN participants ON participant = id"
            " WHERE token_sha256 = ? AND (expires > ? OR key = ?) AND +study IS ?",
            *(sha256(token), self.clock(), key, study),
        ).fetchone()
        return row and self.participant_by_id(row["id"])

    def use_resume_link(self, participant: int, key: str) -> None:
        """Give the link's participant this key in place of their old one."""
        [old] = self._run("SELECT key FROM participants WHERE id = ?", participant).fetchone()
        if old != key and not old.startswith(TERMINAL_KEY):
            self.retire_key(old, "moved")
        self._update("participants", participant, key=key)
        self._run("UPDATE resume_links SET expires = 0 WHERE participant = ?", participant)

    def add_answer(self, answer: Answer) -> None:
        row = {key: value for key, value in vars(answer).items() if key not in ("study", "when")}
        self._insert(
            "answers", **row | {"occasion": answer.when, "value": json.dumps(answer.value)}
        )

    def answers(self) -> list[Answer]:
        return self._answers("TRUE")

    def answers_to(
        self, participant: int, when: When, game: int | None, block: int | None
    ) -> list[Answer]:
        """Every try of one person at one form."""
        form = "participant = ? AND occasion = ? AND game IS ? AND block IS ?"
        return self._answers(form, participant, when, game, block)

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

    def add_bonus_list(self, study: str, amounts: Mapping[int, Decimal]) -> BonusList:
        """Record the study's next list, so that nobody is on two. `amounts` is by participant."""
        number, total = len(self.bonus_lists(study)) + 1, str(sum(amounts.values()))
        summary = {"written": self.clock(), "people": len(amounts), "total": total}
        self._insert("bonus_lists", study=study, number=number, **summary)
        for participant, amount in amounts.items():
            self._insert("bonuses", participant=participant, list=number, amount=str(amount))
        return self.bonus_lists(study)[-1]

    def bonus_lists(self, study: str) -> list[BonusList]:
        query = "SELECT * FROM bonus_lists WHERE study = ? ORDER BY number"
        lists = [
            BonusList(row["number"], row["written"], row["people"], Decimal(row["total"]), {})
            for row in self._run(query, study)
        ]
        for number, recruiting_id, amount in self._run(
            "SELECT list, recruiting_id, amount FROM bonuses JOIN participants ON participant = id"
            " WHERE study = ? ORDER BY id",
            study,
        ):
            lists[number - 1].amounts[recruiting_id] = Decimal(amount)
        return lists

    def may_have_unrecorded_lists(self, study: str) -> bool:
        query = "SELECT unrecorded_lists FROM studies WHERE name = ?"
        return bool(self._run(query, study).fetchone()[0])
