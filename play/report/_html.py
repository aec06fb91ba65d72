"""The report as one HTML file. The template escapes all text, so none can become markup."""

from base64 import b64encode
from importlib.metadata import version
from pathlib import Path
from typing import Any

from jinja2 import Environment, StrictUndefined
from markupsafe import Markup

from ciaogiro._text import printable

from . import _condition_text, _plots, _study_text
from . import _wording as wording
from ._conditions import Condition
from ._methods import methods
from ._report import Report, StudyResults


def report_html(report: Report) -> str:
    jinja = Environment(
        autoescape=True,
        undefined=StrictUndefined,
        finalize=lambda value: value if isinstance(value, Markup) else printable(value),
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    jinja.filters["base64"] = lambda data: Markup(b64encode(data).decode())
    template = jinja.from_string(Path(__file__).with_name("report.html.jinja").read_text("utf-8"))
    whole, sections = report.summary(), []
    for study in report.studies:
        sections += [_whole(study), *map(_against_one, study.conditions + study.practice)]
    counts = [_condition_text.attendance(whole)] * bool(report.conditions)
    apart = ["Practice is kept apart."] * bool(whole["practice"])
    return template.render(
        title=f"{wording.capital(wording.people(report.scripted))} against bots",
        opening=[*counts, *apart, *_study_text.legend(report)],
        sections=sections,
        version=version("ciaogiro"),
    )


def _whole(study: StudyResults) -> dict[str, Any]:
    has_methods = study.name and any(condition.results for condition in study.conditions)
    return {
        "is_main": True,
        "title": wording.capital(_study_text.name(study)),
        "aside": _study_text.attendance(study),
        "findings": _study_text.findings(study),
        "tables": [*_study_text.overview(study), *_study_text.tables(study)],
        "plots": _plots.of_study(study),
        "methods": methods(study) if has_methods else "",
        "details": [(table.caption, table) for table in _study_text.written_answers(study)],
    }


def _against_one(condition: Condition) -> dict[str, Any]:
    by_number = [
        ("Scores by game number", table) for table in _condition_text.by_game_number(condition)
    ]
    attendance = _condition_text.attendance(condition.summary)
    return {
        "is_main": False,
        "title": _condition_text.title(condition),
        "aside": f"{_condition_text.setting(condition)}. {attendance}",
        "findings": _condition_text.findings(condition),
        "tables": _condition_text.tables(condition),
        "plots": _plots.of_condition(condition),
        "methods": "",
        "details": [*by_number, ("Participants", _condition_text.participants(condition))],
    }
