"""`ciaogiro report`."""

import time
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from ciaogiro._errors import InputError
from ciaogiro._files import expanded, write_whole
from ciaogiro._outputs import Output, check_outputs
from ciaogiro._table import Table

from ._common import AsJson, print_json, progress, say, tell
from ._hosting import which_study

if TYPE_CHECKING:
    from ..play.report._report import Report
    from ..play.store._store import Store

# How the file of each option begins.
_BEGINS = {
    "--html": r"(?s)<!doctype html>.*<title>[\w ]+ against bots",
    "--latex": r"% Needs \\usepackage",
    "--markdown": r"\*\*Table\.\*\*|There are no games yet",
    "--csv": r"id,participant,.*,counted_reward,",
    "--moves-csv": r"id,participant,.*,move,seat,by,",
    "--answers-csv": r"participant,.*,question,",
    "--decisions-csv": r"id,participant,.*,move,seat,action,",
    "--participants-csv": r"participant,.*,joined,minutes,bots,",
    "--codebook-csv": r"table,column,type,meaning",
}
_STUDY = "Take exclude.ids from this study's file, if it has moved. May be given many times."
_IDS = "Put recruiting ids, nicknames and link parameters into the files. Do not share these."
_IGNORE = "Count those whom a study's file excludes, unless they were screened out."
_EXCLUDE = "Leave out this recruiting id or participant number. May be given many times."
Spreadsheet = Annotated[
    bool, Option("--spreadsheet", help="Mark CSV files as UTF-8, which Excel needs.")
]


def _file(contents: str) -> Any:
    return Option(metavar="FILE", help=f"Write {contents}.")


def report(
    db: Annotated[Path, Option(metavar="FILE", help="Holds the games.")] = Path("ciaogiro.db"),
    html: Annotated[Path | None, _file("the report, with plots, as one page")] = None,
    csv: Annotated[Path | None, _file("a row for each game")] = None,
    moves_csv: Annotated[Path | None, _file("a row for each move, of people and of bots")] = None,
    decisions_csv: Annotated[Path | None, _file("a row for each participant's move")] = None,
    answers_csv: Annotated[Path | None, _file("a row for each answer to a question")] = None,
    participants_csv: Annotated[Path | None, _file("a row for each participant")] = None,
    codebook_csv: Annotated[Path | None, _file("the meaning of each column")] = None,
    spreadsheet: Spreadsheet = False,
    ids: Annotated[bool, Option("--ids", help=_IDS)] = False,
    latex: Annotated[Path | None, _file("the main tables and the methods as LaTeX")] = None,
    markdown: Annotated[Path | None, _file("the same as Markdown")] = None,
    exclude: Annotated[list[str] | None, Option(metavar="ID", help=_EXCLUDE)] = None,
    ignore_rules: Annotated[bool, Option("--ignore-rules", help=_IGNORE)] = False,
    scripted: Annotated[
        bool, Option("--scripted", help="Report on rehearsals, in place of people's games.")
    ] = False,
    as_json: AsJson = False,
    study: Annotated[list[str] | None, Option(metavar="FILE", help=_STUDY)] = None,
) -> None:
    """Show how people did against each bot, with and without the luck, and compare the bots.

    It only reads the database, so it can run while people play.

    Example: ciaogiro report --db study.db --html report.html --latex table.tex --csv games.csv
    """
    sheets = {
        "--csv": csv,
        "--moves-csv": moves_csv,
        "--decisions-csv": decisions_csv,
        "--answers-csv": answers_csv,
        "--participants-csv": participants_csv,
        "--codebook-csv": codebook_csv,
    }
    asked = {"--html": html, "--latex": latex, "--markdown": markdown, **sheets}
    files = {flag: expanded(path) for flag, path in asked.items() if path is not None}
    outputs = [Output(flag, path, _BEGINS[flag]) for flag, path in files.items()]
    check_outputs(*outputs, db=expanded(db))
    if spreadsheet and not any(sheets.values()):
        raise InputError(f"--spreadsheet is for the CSV files. Add one of {', '.join(sheets)}.")
    from ..play.report._report import read_report
    from ..play.store._store import Store

    now = time.time()  # No game may run out of time between one file and the next.
    with Store(db, write=False, create=False, clock=lambda: now) as store, store.reading():
        for file in study or []:
            which_study(store, file)
        with progress("scoring") as advance:
            found = read_report(store, advance, exclude or [], not ignore_rules, scripted, ids)
        # The files go first, since a pipe that closes early ends the command.
        for flag, path in files.items():
            _write(path, flag, found, store, spreadsheet)
    if as_json:
        print_json(found.summary().as_json())
    else:
        _show(found)


def _write(path: Path, flag: str, found: "Report", store: "Store", spreadsheet: bool) -> None:
    from ..play._spreadsheet import csv_pieces
    from ..play.report import _paper, _tidy

    with progress("writing") as advance:
        if flag == "--html":
            from ..play.report._html import report_html  # It loads matplotlib.

            content = report_html(found)
        elif flag in ("--latex", "--markdown"):
            content = _paper.latex(found) if flag == "--latex" else _paper.markdown(found)
        elif flag == "--codebook-csv":
            content = csv_pieces(*_tidy.codebook(found), spreadsheet)
        else:
            table = flag.removesuffix("csv").strip("-") or "games"
            content = csv_pieces(*_tidy.sheet(table, found, store, advance), spreadsheet, "value")
        write_whole(path, content, private=found.ids)
    tell(f"Wrote {path}")


def _show(found: "Report") -> None:
    from ..play.report import _comparison_text as comparison_text
    from ..play.report import _condition_text as condition_text
    from ..play.report import _study_text as study_text
    from ..play.report._wording import capital

    def section(heading: list[str], tables: Iterable[Table], findings: list[str]) -> None:
        say("\n".join(filter(None, heading)))
        for table in tables:
            say("")
            table.show()
        say("\n".join(["", *findings, ""]) if findings else "")

    for study in found.studies:
        for condition in study.conditions + study.practice:
            heading = f"{condition_text.title(condition)}: {condition_text.setting(condition)}"
            tables = condition_text.tables(condition) + condition_text.by_game_number(condition)
            section(
                [heading, condition_text.attendance(condition.summary.counts, study.scripted)],
                tables,
                condition_text.findings(condition),
            )
        if study.name or study.excluded:
            whole = [capital(study_text.name(study)), study_text.attendance(study)]
            tables = study_text.tables(study) + comparison_text.tables(study)
            section(whole, tables, comparison_text.findings(study))
    say("\n".join(study_text.legend(found)))
