"""The researcher's business with people: listing them for payment, and links to go on by."""

import re
import secrets
from collections import defaultdict
from collections.abc import Sequence
from decimal import Decimal
from typing import Any

from ...envs._game import Json
from .._spreadsheet import utc
from ..store._records import BonusList, Participant
from ..store._status import ParticipantStatus
from ..store._store import Store
from ._file import BonusSettings

LINK_DAYS = 7
COLUMNS = [
    *("participant", "nickname", "recruiting_id", "joined", "finished", "abandoned", "study"),
    *("to_play", "code", "status", "excluded", "moves", "check_failures", "minutes", "scripted"),
]

# A comma or a line break would let a participant write a line of the payments themselves.
PLAIN_ID = re.compile(r"[A-Za-z0-9][\w.@-]*", re.ASCII)


def participant_rows(store: Store) -> list[Json]:
    """For each person, the `COLUMNS`, their link's `parameters` and their `bonus`."""
    statuses = store.all_statuses()
    return [_row(store, person, statuses.get(person.id)) for person in store.participants()]


def by_column(rows: Sequence[Json]) -> dict[str, list[Any]]:
    """The rows for a spreadsheet, with a column `link_NAME` for each parameter."""
    columns = {name: [row[name] for row in rows] for name in COLUMNS}
    for name in dict.fromkeys(name for row in rows for name in row["parameters"]):
        columns[f"link_{name}"] = [row["parameters"].get(name) for row in rows]
    if any(row["bonus"] is not None for row in rows):
        columns["bonus"] = [row["bonus"] for row in rows]
    return columns


def to_pay(rows: Sequence[Json]) -> tuple[list[Json], list[Json]]:
    """Those who have earned the completion code: with an id that a list can hold, and without.

    Being excluded from the analysis costs nobody their pay.
    """
    earners = [r for r in rows if r["status"] in ("finished", "no table") and not r["scripted"]]
    plain = [row for row in earners if PLAIN_ID.fullmatch(row["recruiting_id"] or "")]
    return plain, [row for row in earners if not PLAIN_ID.fullmatch(row["recruiting_id"] or "")]


def list_new_bonuses(store: Store, study: str, earners: Sequence[Json]) -> BonusList | None:
    """Record what these people have earned and no list has had, if anything. Use `writing`."""
    listed = defaultdict[str, Decimal](Decimal)
    for earlier in store.bonus_lists(study):
        for recruiting_id, amount in earlier.amounts.items():
            listed[recruiting_id] += amount
    owed = {row["participant"]: row["bonus"] - listed[row["recruiting_id"]] for row in earners}
    amounts = {participant: amount for participant, amount in owed.items() if amount > 0}
    return store.add_bonus_list(study, amounts) if amounts else None


def issue_resume_token(store: Store, participant: int) -> str | None:
    """The secret of a link that works once, or None if there is no such participant."""
    token = secrets.token_urlsafe(24)
    with store.writing():
        if store.participant_by_id(participant) is None:
            return None
        store.add_resume_link(participant, token, LINK_DAYS * 24 * 60 * 60)
    return token


def _row(store: Store, person: Participant, status: ParticipantStatus | None) -> Json:
    results = [place.status for place in store.places(person.id)]
    row = dict.fromkeys(COLUMNS) | {
        "participant": person.id,
        "nickname": person.nickname,
        "recruiting_id": person.recruiting_id,
        "joined": utc(person.joined),
        "finished": results.count("finished"),
        "abandoned": results.count("abandoned"),
        "scripted": person.scripted,
        "parameters": person.parameters,
        "bonus": None,
    }
    if person.study is None or status is None:
        return row
    terms, bonus = store.terms(person.study), store.design(person.study)["bonus"]
    completion_code = terms.get("completion_code") or person.completion_code
    return row | {
        "study": person.study,
        "to_play": status.to_play,
        "code": terms.get("screened_out_code") if person.screened_out else completion_code,
        "status": status.phase,
        "excluded": status.excluded,
        "moves": status.moves,
        "check_failures": status.check_failures,
        "minutes": round((status.active - person.joined) / 60, 1),
        "bonus": bonus and BonusSettings.checked(bonus).earned(status.wins),
    }
