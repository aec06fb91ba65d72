"""The researcher's business with people: listing them for payment, and links to go on by."""

import secrets
from collections.abc import Sequence

from ...envs._game import Json
from .._spreadsheet import utc
from ..store._records import Participant
from ..store._status import ParticipantStatus
from ..store._store import Store

LINK_DAYS = 7
COLUMNS = [
    *("participant", "nickname", "recruiting_id", "joined", "finished", "abandoned", "study"),
    *("to_play", "code", "status", "excluded", "moves", "check_failures", "minutes", "scripted"),
]


def participant_rows(store: Store) -> list[Json]:
    """For each person, the `COLUMNS` and their link's `parameters`."""
    with store.reading():
        statuses = store.all_statuses()
        return [_row(store, person, statuses.get(person.id)) for person in store.participants()]


def flattened(rows: Sequence[Json]) -> tuple[list[str], list[Json]]:
    """The columns and rows of a spreadsheet, with a column `link_NAME` for each parameter."""
    names = dict.fromkeys(name for row in rows for name in row["parameters"])
    flat = [
        {key: row[key] for key in COLUMNS} | {f"link_{n}": row["parameters"].get(n) for n in names}
        for row in rows
    ]
    return [*COLUMNS, *(f"link_{name}" for name in names)], flat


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
    }
    if person.study is None or status is None:
        return row
    terms = store.terms(person.study)
    completion_code = terms.get("completion_code") or person.completion_code
    return row | {
        "study": person.study,
        "to_play": status.to_play,
        "code": terms.get("screened_out_code") if person.screened_out else completion_code,
        "status": "no table" if person.ending == "no table" else status.phase,
        "excluded": status.excluded,
        "moves": status.moves,
        "check_failures": status.check_failures,
        "minutes": round((status.active - person.joined) / 60, 1),
    }
