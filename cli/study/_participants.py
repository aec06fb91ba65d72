"""The commands of `ciaogiro study` that deal with the people in a database."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from ciaogiro._errors import InputError, whole_number
from ciaogiro._files import expanded, write_whole
from ciaogiro._outputs import Output, check_outputs

from .._common import AsJson, print_json, print_table, say, tell
from .._hosting import DEFAULT_DB, Db, open_to_write, which_study
from .._report import Spreadsheet

if TYPE_CHECKING:
    from ...play.store._records import BonusList

_Number = Annotated[int, Argument(metavar="N", help="Their number in the list of participants.")]
_Rows = list[dict[str, Any]]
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
        Path | None,
        Option(metavar="FILE", help="Write their bonuses that no earlier list had, as id,amount."),
    ] = None,
    again: Annotated[
        int | None, Option(metavar="N", help="With --bonuses, write list N once more.")
    ] = None,
    study: Annotated[
        str | None, Option("--study", metavar="STUDY", help="Only this one, by name or file.")
    ] = None,
) -> None:
    """List the people in the database, with their status and code, and write whom to pay.

    It can run while people play. The files of --approve and --bonuses are for Prolific's bulk
    tools. Each list of bonuses is recorded in the database, so pay each list once.

    Example: ciaogiro study participants --db study.db --approve ids.txt --bonuses bonuses.txt
    """
    from ...play._spreadsheet import csv_pieces
    from ...play.store._store import Store
    from ...play.study._exclusion_list import use_files_lists
    from ...play.study._participants import PLAIN_ID, by_column, participant_rows, to_pay

    if spreadsheet and csv is None:
        raise InputError("--spreadsheet is for --csv")
    if again is not None and bonuses is None:
        raise InputError("--again is for --bonuses")
    with Store(db, write=False, create=False) as store, store.reading():
        name = which_study(store, study) if study or approve or bonuses else None
        if name and bonuses and not store.design(name)["bonus"]:
            raise InputError(f'--bonuses: the study "{name}" has no [bonus]')
        use_files_lists(store)
        rows = [row for row in participant_rows(store) if name in (None, row["study"])]
    paid, by_hand = to_pay(rows)
    ids = [row["recruiting_id"] for row in paid]
    # An earlier list of ids has one of today's, which tells it from any other list of words.
    line, known = rf"{PLAIN_ID.pattern}\r?\n", "|".join(map(re.escape, ids))
    kinds = {
        "--csv": (csv, "participant,nickname,recruiting_id,joined,"),
        "--approve": (approve, rf"(?:{line})*(?:{known})\r?\n"),
        "--bonuses": (bonuses, rf"{PLAIN_ID.pattern},\d+\.\d\d\r?\n"),
    }
    outputs = (
        Output(flag, expanded(path), begins) for flag, (path, begins) in kinds.items() if path
    )
    check_outputs(*outputs, db=expanded(db))
    if bonuses and name:
        _write_bonuses(expanded(bonuses), db, name, paid, again)
    columns = by_column(rows)
    for path, lines in (
        (csv, csv_pieces(columns, [columns], spreadsheet)),
        (approve, (f"{one}\n" for one in ids)),
    ):
        if path:
            write_whole(expanded(path), lines, private=True)
            tell(f"Wrote {expanded(path)}")
    if approve or bonuses:
        _tell_the_totals(rows, paid, by_hand)
    if as_json:
        amounts = [
            row | {"bonus": None if row["bonus"] is None else float(row["bonus"])} for row in rows
        ]
        return print_json({"format": 1, "participants": amounts})
    shown = ["finished", "abandoned", "study", "to_play", "code"]
    if "bonus" in columns:
        shown.append("bonus")
    table = []
    for row in rows:
        notes = row["status"], row["excluded"] and f"excluded: {row['excluded']}"
        status = ", ".join(filter(None, [*notes, "scripted" if row["scripted"] else None]))
        who = row["participant"], row["nickname"], row["recruiting_id"]
        cells = [*who, row["joined"][:16].replace("T", " "), status, *(row[key] for key in shown)]
        table.append(["" if cell is None else cell for cell in cells])
    header = ["participant", "nickname", "recruiting id", "joined (UTC)", "status"]
    print_table([*header, *(key.replace("_", " ") for key in shown)], table)


def _write_bonuses(path: Path, db: Path, study: str, earners: _Rows, again: int | None) -> None:
    from ...play.study._participants import list_new_bonuses

    with open_to_write(db) as store, store.writing():
        if again is None and store.terms(study).get("is_backup"):
            raise InputError(
                f"--bonuses: {db} is a backup, which does not know of later lists, so people could "
                "be paid twice. Use the study's own database. If that is lost, start `study serve` "
                "on this one once, and check the next list against your payments."
            )
        earlier = store.bonus_lists(study)
        history = "".join(f"\nEarlier, {_described(one)}." for one in earlier)
        if path.exists() and path.stat().st_size:
            raise InputError(
                f"--bonuses {path} exists, and may not have been paid yet, so it is not replaced. "
                f"Name another file.{history}"
            )
        if again is not None and not 1 <= again <= len(earlier):
            raise InputError(f'--again: the study "{study}" has no list {again}.{history}')
        write_whole(path, "", private=True)  # No list is recorded for a file that cannot be made.
        due = earlier[again - 1] if again else list_new_bonuses(store, study, earners)
        may_be_paid = store.may_have_unrecorded_lists(study)
    if due is None:
        return tell(f"No bonus is new, so {path} is empty. Scripts are never paid.{history}")
    # The record comes first: a list that exists only as a file would be paid a second time.
    write_whole(path, (f"{one},{amount}\n" for one, amount in due.amounts.items()), private=True)
    tell(f"Wrote {path}, {'once more ' if again else ''}with {_described(due)}.{history}")
    if earlier:
        tell("Pay each list once. If one is lost, --again N writes it once more.")
    if erased := due.people - len(due.amounts):
        tell(f"Erased since, and so missing from the file: {erased:,}.")
    if may_be_paid and due.number == 1:
        tell(
            "This study began before lists were recorded, so some of these people may have been "
            "paid already. Check this list against your payments."
        )


def _described(bonuses: "BonusList") -> str:
    from ...play._spreadsheet import utc

    people = "1 person" if bonuses.people == 1 else f"{bonuses.people:,} people"
    return f"list {bonuses.number} of {utc(bonuses.written)}: {bonuses.total} in all, for {people}"


def _tell_the_totals(rows: _Rows, paid: _Rows, by_hand: _Rows) -> None:
    tell(f"To approve: {len(paid):,}.")
    if by_hand:
        numbers = ", ".join(str(row["participant"]) for row in by_hand)
        tell(f"Finished, but left out for having no id, or an odd one: participant {numbers}.")
    if playing := sum(row["status"] == "playing" and not row["scripted"] for row in rows):
        tell(f"Still playing: {playing:,}. They will be on a later list.")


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
        str, Option("--url", metavar="URL", help="The address that people open. It is required.")
    ] = "",
) -> None:
    """Print a link by which a participant goes on in another browser.

    Example: ciaogiro study link 17 --db study.db --url https://example.org/study/
    """
    from ...play.study._participants import LINK_DAYS, issue_resume_token

    whole_number("a participant's number", participant, 1, _LARGEST_NUMBER)
    if not url:  # Behind a proxy, not even the server knows it.
        raise InputError(
            "give the address that people open, as in --url https://example.org/study/"
        )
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
