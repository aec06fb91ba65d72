"""A study's main tables and its paragraph of methods, as LaTeX and as Markdown."""

import re
from collections.abc import Iterator

from ciaogiro._text import printable

from . import _study_text as text
from . import _wording as wording
from ._game_groups import bots_at
from ._methods import methods
from ._report import Report, StudyResults
from ._wording import TextTable

_LATEX = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {"[": "{[}", "]": "{]}", "*": "{*}", "`": r"\textasciigrave{}", "\n": " "}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
)
_PACKAGES = r"% Needs \usepackage{booktabs} and, with pdfLaTeX, \usepackage[T1]{fontenc}"
# pdfLaTeX stops at a character that it does not know. This has it print the code point.
_STAND_IN = (
    r"\ifcsname u8:\detokenize{%s}\endcsname\else"
    r"\expandafter\gdef\csname u8:\detokenize{%s}\endcsname{(U+%04X)}\fi"
)
_MINUS = re.compile(r"(?<![^\s(])-(?=\d)")
_OPENING_QUOTE = re.compile(r'(?:(?<![^\s(])|(?<=\s"))"(?=\S)')
_MARKDOWN = re.compile(r"[\\`*_\[\]<>|&~$#@^]")


def latex(report: Report) -> str:
    lines = []
    for study in _with_games(report):
        for table in _tables(study):
            header, *rows = (" & ".join(map(_tex, row)) + r" \\" for row in table.lines)
            lines += ["", r"\begin{table}[tbp]", r"\centering\footnotesize"]
            lines += [r"\setlength{\tabcolsep}{4pt}", rf"\caption{{{_tex(table.caption)}}}"]
            lines += [rf"\begin{{tabular}}{{l{'r' * (len(table.header) - 1)}}}", r"\toprule"]
            lines += [header, r"\midrule", *rows, r"\bottomrule", r"\end{tabular}", r"\end{table}"]
        lines += ["", rf"\paragraph{{Methods.}} {_tex(methods(study))}"]
    rare = sorted({character for line in lines for character in line if character > "\xff"})
    stand_ins = [_STAND_IN % (character, character, ord(character)) for character in rare]
    return "\n".join([_PACKAGES, *stand_ins, *lines, ""])


def markdown(report: Report) -> str:
    lines = []
    for study in _with_games(report):
        for table in _tables(study):
            header, *rows = (f"| {' | '.join(map(_md, row))} |" for row in table.lines)
            rule = f"| --- |{' ---: |' * (len(table.header) - 1)}"
            lines += [f"**Table.** {_md(table.caption)}", "", header, rule, *rows, ""]
        lines += [f"**Methods.** {_md(methods(study))}", ""]
    return "\n".join(lines or [text.NO_GAMES, ""])


def _tex(plain: str) -> str:
    escaped = _OPENING_QUOTE.sub("{``}", printable(plain).translate(_LATEX))
    return _MINUS.sub("$-$", escaped).replace('"', "{''}")


def _md(plain: str) -> str:
    return _MARKDOWN.sub(r"\\\g<0>", printable(plain).replace("\n", " "))


def _with_games(report: Report) -> list[StudyResults]:
    """The studies, or open play where there is nothing else."""
    played = [each for each in report.studies if any(c.results for c in each.conditions)]
    return [each for each in played if each.name] or played


def _tables(study: StudyResults) -> Iterator[TextTable]:
    rows, (which, cells) = [], text.labels(study)
    for label, condition in zip(cells, study.conditions, strict=True):
        summary = condition.summary
        sizes = summary["people"], summary["games"] + summary["abandoned"]
        scores = map(wording.mean_reward, summary["abandoned_as_losses"].values())
        rows.append([*label, *(f"{size:,}" for size in sizes), *scores])
    header = [*which, "players" if study.scripted else "people", "games", "raw", "luck-adjusted"]
    has_bots = any(bots_at(condition.group.first) for condition in study.conditions)
    caption = (
        f"{wording.capital(wording.peoples(study.scripted))} mean reward"
        f"{' against each bot' * has_bots}, with 95% intervals: {text.name(study)}. "
        "Abandoned games count as losses."
    )
    yield TextTable([*map(wording.capital, header)], rows, caption)
    for header, rows, caption in text.comparisons(study):
        header = [*map(wording.capital, header[:-2]), "p", wording.capital(header[-1].split()[-1])]
        yield TextTable(header, rows, f"{caption}. {' '.join(text.findings(study)[1:])}")
