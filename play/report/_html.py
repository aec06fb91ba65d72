"""The report as one HTML file. The template escapes all text, so none can become markup."""

from base64 import b64encode
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

from jinja2 import Environment, StrictUndefined
from markupsafe import Markup

from ciaogiro._table import Table, escape_html

from . import _comparison_text, _condition_text, _plots, _study_text
from . import _wording as wording
from ._conditions import Condition
from ._methods import methods
from ._report import Report, StudyResults


class _Section(NamedTuple):
    is_main: bool  # Of a whole study, and not of one condition.
    title: str
    aside: str
    findings: list[str]
    tables: list[Table]
    plots: list[_plots.Plot]
    methods: str
    details: list[tuple[str, Table]]  # Each is folded away under its heading.


def report_html(report: Report) -> str:
    jinja = Environment(
        autoescape=True,
        undefined=StrictUndefined,
        finalize=lambda value: value if isinstance(value, Markup) else Markup(escape_html(value)),
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    jinja.filters["base64"] = lambda data: Markup(b64encode(data).decode())
    jinja.filters["html"] = lambda table: Markup(table.as_html())
    template = jinja.from_string(Path(__file__).with_name("report.html.jinja").read_text("utf-8"))
    whole, sections = report.summary(), []
    for study in report.studies:
        sections += [_whole(study), *map(_against_one, study.conditions + study.practice)]
    opening = []
    if report.conditions:
        opening.append(_condition_text.attendance(whole.counts, whole.scripted))
    if whole.practice:
        opening.append("Practice is kept apart.")
    return template.render(
        title=f"{wording.capital(wording.people(report.scripted))} against bots",
        opening=[*opening, *_study_text.legend(report)],
        sections=sections,
        version=version("ciaogiro"),
    )


def _whole(study: StudyResults) -> _Section:
    has_methods = study.name and any(condition.results for condition in study.conditions)
    wins, comparisons = _study_text.overview(study), _comparison_text.tables(study)
    tables = wins + comparisons if study.outcome == "reward" else comparisons + wins
    return _Section(
        is_main=True,
        title=wording.capital(_study_text.name(study)),
        aside=_study_text.attendance(study),
        findings=_comparison_text.findings(study),
        tables=[*tables, *_study_text.tables(study)],
        plots=_plots.of_study(study),
        methods=methods(study) if has_methods else "",
        details=[(table.caption, table) for table in _study_text.written_answers(study)],
    )


def _against_one(condition: Condition) -> _Section:
    by_number = [
        ("Scores by game number", table) for table in _condition_text.by_game_number(condition)
    ]
    attendance = _condition_text.attendance(condition.summary.counts, condition.summary.scripted)
    return _Section(
        is_main=False,
        title=_condition_text.title(condition),
        aside=f"{_condition_text.setting(condition)}. {attendance}",
        findings=_condition_text.findings(condition),
        tables=_condition_text.tables(condition),
        plots=_plots.of_condition(condition),
        methods="",
        details=[*by_number, ("Participants", _condition_text.participants(condition))],
    )
