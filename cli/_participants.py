"""The commands of `ciaogiro study` that deal with the people in a database."""

import re
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ciaogiro._errors import InputError, whole_number
from ciaogiro._files import expanded, write_whole

from ._common import AsJson, print_json, print_table, say, tell
from ._hosting import DEFAULT_DB, Db
from ._report import Spreadsheet, check_files

_Number = Annotated[int, Argument(metavar="N", help="Their number in the list of participants.")]
_LARGEST_NUMBER = 2**63 - 1  # SQLite's.


def participants(
    db: Db = DEFAULT_DB,
    csv: Annotated[Path | None, Option(metavar="FILE", help="Write a row for each.")] = None,
    spreadsheet: Spreadsheet = False,
    as_json: AsJson = False,
) -> None:
    """List the people in the database, with their status and code.

    It only reads the database, so it can run while people play.

    Example: ciaogiro study participants --db study.db --csv people.csv
    """
    from ..play._spreadsheet import csv_lines
    from ..play.store._store import Store
    from ..play.study._participants import flattened, participant_rows

    if spreadsheet and csv is None:
        raise InputError("--spreadsheet is for --csv")
    files = {"--csv": expanded(csv)} if csv else {}
    check_files(files, expanded(db))
    with Store(db, write=False, create=False) as store:
        rows = participant_rows(store)
    for path in files.values():
        write_whole(path, csv_lines(*flattened(rows), spreadsheet))
        tell(f"Wrote {path}")
    if as_json:
        return print_json({"format": 1, "participants": rows})
    table = []
    for row in rows:
        notes = row["status"], row["excluded"] and f"excluded: {row['excluded']}"
        status = ", ".join(filter(None, [*notes, "scripted" * row["scripted"]]))
        who = row["participant"], row["nickname"], row["recruiting_id"]
        counts = (row[key] for key in ("finished", "abandoned", "study", "to_play", "code"))
        cells = [*who, row["joined"][:16].replace("T", " "), status, *counts]
        table.append(["" if cell is None else cell for cell in cells])
    header = ["participant", "nickname", "recruiting id", "joined (UTC)", "status", "finished"]
    print_table([*header, "abandoned", "study", "to play", "code"], table)


def forget(participant: _Number, db: Db = DEFAULT_DB) -> None:
    """Erase a participant, with their answers and games.

    Example: ciaogiro study forget 17 --db study.db
    """
    from ..play.store import _erasure
    from ..play.store._store import Store

    whole_number("a participant's number", participant, 1, _LARGEST_NUMBER)
    with Store(db, create=False) as store:
        games = _erasure.forget(store, participant)
    if games is None:
        raise _nobody(db, participant)
    say(f"Erased participant {participant} and {games} game{'s' * (games != 1)}.")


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
    from ..play.store._store import Store
    from ..play.study._participants import LINK_DAYS, issue_resume_token

    whole_number("a participant's number", participant, 1, _LARGEST_NUMBER)
    if not url.lower().startswith(("http://", "https://")):
        raise InputError(f"--url must start with https:// or http://, not {url!r}")
    with Store(db, create=False) as store:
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
