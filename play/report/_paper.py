"""A study's main tables and its paragraph of methods, as LaTeX and as Markdown."""

from collections.abc import Iterator, Sequence

from ciaogiro._table import Table, escape_latex, escape_markdown, latex_stand_ins

from . import _comparison_text as comparison
from . import _study_text as text
from . import _wording as wording
from ._methods import methods
from ._report import Report, StudyResults

_PACKAGES = r"% Needs \usepackage{booktabs} and, with pdfLaTeX, \usepackage[T1]{fontenc}"


def latex(report: Report) -> str:
    lines = []
    for study in _with_games(report):
        for table in _tables(study):
            lines += ["", r"\begin{table}[tbp]", r"\centering\footnotesize"]
            lines += [r"\setlength{\tabcolsep}{4pt}", rf"\caption{{{escape_latex(table.caption)}}}"]
            lines += [table.as_latex(_align(table), booktabs=True), r"\end{table}"]
        lines += ["", rf"\paragraph{{Methods.}} {escape_latex(methods(study))}"]
    return "\n".join([_PACKAGES, *latex_stand_ins("".join(lines)), *lines, ""])


def markdown(report: Report) -> str:
    paragraphs = []
    for study in _with_games(report):
        for table in _tables(study):
            paragraphs.append(f"**Table.** {escape_markdown(table.caption)}")
            paragraphs.append(table.as_markdown(_align(table)))
        paragraphs.append(f"**Methods.** {escape_markdown(methods(study))}")
    return "\n\n".join(paragraphs or [text.NO_GAMES]) + "\n"


def _align(table: Table) -> str:
    return "l".ljust(len(table.header), "r")


def _with_games(report: Report) -> list[StudyResults]:
    """The studies, or open play where there is nothing else."""
    played = [each for each in report.studies if any(c.results for c in each.conditions)]
    return [each for each in played if each.name] or played


def _tables(study: StudyResults) -> Iterator[Table]:
    """Those of the main outcome, and then the secondary comparisons."""
    for caption, header, rows in comparison.rates(study) or [_rewards(study)]:
        yield Table(caption, [*map(wording.capital, header)], rows)
    notes = comparison.how_to_read(study)
    for caption, header, rows in comparison.differences(study):
        yield Table(" ".join([f"{caption}.", *notes]), _short(header), rows)
    for caption, header, rows in comparison.secondary(study):
        yield Table(f"{caption}. {comparison.on_secondary(study)}", _short(header), rows)


def _short(header: Sequence[str]) -> list[str]:
    return [*map(wording.capital, header[:-2]), "p", wording.capital(header[-1].split()[-1])]


def _rewards(study: StudyResults) -> Table:
    rows, (which, cells) = [], text.labels(study)
    for label, condition in zip(cells, study.conditions, strict=True):
        people, losses = condition.summary.counts.people, condition.summary.abandoned_as_losses
        scores = wording.mean_reward(losses.raw), wording.mean_reward(losses.adjusted)
        rows.append([*label, f"{people:,}", f"{len(condition.scored):,}", *scores])
    header = [*which, "players" if study.scripted else "people", "games", "raw", "luck-adjusted"]
    caption = f"{comparison.subject(study)}, with 95% intervals: {text.name(study)}."
    return Table(f"{caption} Abandoned games count as losses.", header, rows)
