"""The commands of `ciaogiro study` that deal with the people in a database."""

import re
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from ciaogiro._errors import InputError, whole_number
from ciaogiro._files import expanded, write_whole
from ciaogiro._outputs import Output, check_outputs

from .._common import AsJson, print_json, print_table, say, tell
from .._hosting import DEFAULT_DB, Db, open_to_write, which_study
from .._report import Spreadsheet

_Number = Annotated[int, Argument(metavar="N", help="Their number in the list of participants.")]
_Rows = list[dict[str, Any]]
# How the file of each option begins.
_BEGINS = {
    "--csv": r"participant,.*,to_play,",
    "--approve": r"[\w.@+\r\n-]+\Z",
    "--bonuses": r"[^\s,]+,[\d.]+\s",
}
_LARGEST_NUMBER = 2**63 - 1  # SQLite's.


def participants(
    db: Db = DEFAULT_DB,
    csv: Annotated[Path | None, Option(metavar="FILE", help="Write a row for each.")] = None,
    spreadsheet: Spreadsheet = False,
    as_json: AsJson = False,
    approve: Annotated[
        Path | None, Option(metavar="FILE", help="Write the ids of those who finished, one a line.")
    ] = None,
    bonuses: Annotated[
        Path | None, Option(metavar="FILE", help="Write their bonuses, as lines of id,amount.")
    ] = None,
    study: Annotated[
        str | None, Option("--study", metavar="STUDY", help="Only this one, by name or file.")
    ] = None,
) -> None:
    """List the people in the database, with their status and code, and write whom to pay.

    It only reads the database, so it can run while people play. The files of --approve and
    --bonuses are for Prolific's bulk tools.

    Example: ciaogiro study participants --db study.db --approve ids.txt --bonuses bonuses.txt
    """
    from ...play._spreadsheet import csv_lines
    from ...play.store._store import Store
    from ...play.study._participants import flattened, participant_rows, to_pay

    if spreadsheet and csv is None:
        raise InputError("--spreadsheet is for --csv")
    asked = {"--csv": csv, "--approve": approve, "--bonuses": bonuses}
    files = {flag: expanded(path) for flag, path in asked.items() if path}
    outputs = [Output(flag, path, _BEGINS[flag]) for flag, path in files.items()]
    check_outputs(*outputs, db=expanded(db))
    with Store(db, write=False, create=False) as store, store.reading():
        name = which_study(store, study) if study or approve or bonuses else None
        if name and bonuses and not store.design(name)["bonus"]:
            raise InputError(f'--bonuses: the study "{name}" has no [bonus]')
        rows = [row for row in participant_rows(store) if name in (None, row["study"])]
    paid, by_hand = to_pay(rows)
    contents = {
        "--csv": csv_lines(*flattened(rows), spreadsheet),
        "--approve": (f"{row['recruiting_id']}\n" for row in paid),
        "--bonuses": (f"{row['recruiting_id']},{row['bonus']}\n" for row in paid if row["bonus"]),
    }
    for flag, path in files.items():
        write_whole(path, contents[flag])
        tell(f"Wrote {path}")
    if approve or bonuses:
        _tell_the_totals(rows, paid, by_hand)
    if as_json:
        amounts = [
            row | {"bonus": None if row["bonus"] is None else float(row["bonus"])} for row in rows
        ]
        return print_json({"format": 1, "participants": amounts})
    has_bonus = any(row["bonus"] is not None for row in rows)
    table = []
    for row in rows:
        notes = row["status"], row["excluded"] and f"excluded: {row['excluded']}"
        status = ", ".join(filter(None, [*notes, "scripted" if row["scripted"] else None]))
        who = row["participant"], row["nickname"], row["recruiting_id"]
        counts = (row[key] for key in ("finished", "abandoned", "study", "to_play", "code"))
        cells = [*who, row["joined"][:16].replace("T", " "), status, *counts]
        if has_bonus:
            cells.append(row["bonus"])
        table.append(["" if cell is None else cell for cell in cells])
    header = ["participant", "nickname", "recruiting id", "joined (UTC)", "status", "finished"]
    header += ["abandoned", "study", "to play", "code"]
    if has_bonus:
        header.append("bonus")
    print_table(header, table)


def _tell_the_totals(rows: _Rows, paid: _Rows, by_hand: _Rows) -> None:
    total = sum(row["bonus"] or 0 for row in paid)
    bonuses = f" Their bonuses come to {total}." if total else ""
    tell(f"To approve: {len(paid):,}.{bonuses}")
    if by_hand:
        numbers = ", ".join(str(row["participant"]) for row in by_hand)
        tell(f"Finished, but left out for having no id, or an odd one: participant {numbers}.")
    if playing := sum(row["status"] == "playing" and not row["scripted"] for row in rows):
        tell(f"Still playing: {playing:,}. A later list will name today's again, so pay only once.")


def forget(participant: _Number, db: Db = DEFAULT_DB) -> None:
    """Erase a participant, with their answers and games.

    Example: ciaogiro study forget 17 --db study.db
    """
    from ...play.store import _erasure

    whole_number("a participant's number", participant, 1, _LARGEST_NUMBER)
    with open_to_write(db) as store:
        games = _erasure.forget(store, participant)
    if games is None:
        raise _nobody(db, participant)
    count = "1 game" if games == 1 else f"{games} games"
    say(f"Erased participant {participant} and {count}.")


def link(
    participant: _Number,
    db: Db = DEFAULT_DB,
    url: Annotated[
        str, Option("--url", metavar="URL", help="The address that people open.")
    ] = "http://127.0.0.1:8000/",
) -> None:
    """Print a link by which a participant goes on in another browser.

    Example: ciaogiro study link 17 --db study.db --url https://example.org/study/
    """
    from ...play.study._participants import LINK_DAYS, issue_resume_token

    whole_number("a participant's number", participant, 1, _LARGEST_NUMBER)
    if not url.lower().startswith(("http://", "https://")):
        raise InputError(f"--url must start with https:// or http://, not {url!r}")
    with open_to_write(db) as store:
        token = issue_resume_token(store, participant)
    if token is None:
        raise _nobody(db, participant)
    # After the #, the secret reaches no proxy's log.
    say(f"{re.split('[?#]', url)[0].rstrip('/')}/#resume/{token}")
    tell(f"It works once, within {LINK_DAYS} days. Give it to participant {participant} alone.")


def _nobody(db: Path, participant: int) -> InputError:
    return InputError(
        f"{db} has no participant {participant}. `ciaogiro study participants` lists them."
    )
