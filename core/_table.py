"""A table for the terminal, HTML, Markdown and LaTeX, and the escaper of each form.

Every cell is plain text, and is shown whole and as it is: nothing in it becomes markup or a
control code.
"""

import html
import math
import re
import shutil
import sys
from collections.abc import Callable, Sequence
from itertools import zip_longest
from typing import NamedTuple

from ._text import printable

_GAP = 3  # Between the columns in a terminal.
_LONGEST_WORD = 24  # A page may break a longer one, such as an address, anywhere.
_MARKDOWN = re.compile(r"[\\`*_\[\]<>|&~$#@^]")
_LATEX = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {"[": "{[}", "]": "{]}", "*": "{*}", "`": r"\textasciigrave{}", "\n": " "}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
)
_MINUS = re.compile(r"(?<![^\s(])-(?=\d)")
_OPENING_QUOTE = re.compile(r'(?:(?<![^\s(])|(?<=\s"))"(?=\S)')
_STAND_IN = (
    r"\ifcsname u8:\detokenize{%s}\endcsname\else"
    r"\expandafter\gdef\csname u8:\detokenize{%s}\endcsname{(U+%04X)}\fi"
)


class Table(NamedTuple):
    """Only HTML has a place for the caption. In the other forms, the text around it gives it.

    A row that is shorter than the header ends in empty cells.
    """

    caption: str
    header: Sequence[str]
    rows: Sequence[Sequence[object]]

    def show(self) -> None:
        """Print it. One too wide for the terminal comes in parts, each with the first column."""
        from rich import box
        from rich.console import Console
        from rich.table import Table as RichTable
        from rich.text import Text

        first, *others = self._columns(_as_printed)
        room = shutil.get_terminal_size().columns if sys.stdout.isatty() else math.inf
        parts = [[first]]
        for column in others:
            if len(parts[-1]) > 1 and _total_width([*parts[-1], column]) > room:
                parts.append([first])
            parts[-1].append(column)
        for number, columns in enumerate(parts):
            table = RichTable(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
            header, *rows = zip(*columns, strict=True)
            for title in header:
                table.add_column(Text(title), no_wrap=True)
            for row in rows:
                table.add_row(*map(Text, row))
            if number:
                print()
            # Without a height too, Rich takes a terminal that it does not know to be 80 wide.
            Console(width=_total_width(columns) + len(columns), height=len(first)).print(table)

    def as_text(self) -> str:
        """Columns that line up in a font of fixed width, with no rule and no colour."""
        columns = []
        for column in self._columns(_one_line):
            widest = max(map(_width, column))
            columns.append([cell + " " * (widest - _width(cell)) for cell in column])
        return "\n".join("  ".join(row).rstrip() for row in zip(*columns, strict=True))

    def as_html(self) -> str:
        """A cell with a very long word has the class `long`."""
        header, *rows = self._lines(printable)
        lines = ["<table>", f"  {element('caption', self.caption)}"]
        lines.append(f"  <thead><tr>{''.join(element('th', cell) for cell in header)}</tr></thead>")
        lines.append("  <tbody>")
        lines += [f"    <tr>{''.join(map(_html_cell, row))}</tr>" for row in rows]
        return "\n".join([*lines, "  </tbody>", "</table>"])

    def as_markdown(self, align: str = "") -> str:
        """`align` has `l` or `r` for each column. By default all are on the left."""
        header, *rows = self._lines(escape_markdown)
        rule = ["---:" if side == "r" else "---" for side in align.ljust(len(header), "l")]
        return "\n".join(f"| {' | '.join(row)} |" for row in (header, rule, *rows))

    def as_latex(self, align: str = "", booktabs: bool = False) -> str:
        """A `tabular`, with `align` as for Markdown. Put `latex_stand_ins` before it."""
        header, *rows = (" & ".join(row) + r" \\" for row in self._lines(escape_latex))
        top = middle = bottom = r"\hline"
        if booktabs:
            top, middle, bottom = r"\toprule", r"\midrule", r"\bottomrule"
        begin = rf"\begin{{tabular}}{{{align.ljust(len(self.header), 'l')}}}"
        return "\n".join([begin, top, header, middle, *rows, bottom, r"\end{tabular}"])

    def _columns(self, escape: Callable[[object], str]) -> list[list[str]]:
        columns = zip_longest(self.header, *self.rows, fillvalue="")
        return [[escape(cell) for cell in column] for column in columns]

    def _lines(self, escape: Callable[[object], str]) -> list[tuple[str, ...]]:
        return list(zip(*self._columns(escape), strict=True))


def escape_html(text: object) -> str:
    return html.escape(printable(text))


def escape_markdown(text: object) -> str:
    return _MARKDOWN.sub(r"\\\g<0>", printable(text).replace("\n", " "))


def escape_latex(text: object) -> str:
    """It also sets minus signs and quotation marks as such."""
    escaped = _OPENING_QUOTE.sub("{``}", printable(text).translate(_LATEX))
    return _MINUS.sub("$-$", escaped).replace('"', "{''}")


def latex_stand_ins(latex: str) -> list[str]:
    """pdfLaTeX stops at a character that it does not know. These have it print the code point."""
    rare = sorted({character for character in latex if character > "\xff"})
    return [_STAND_IN % (character, character, ord(character)) for character in rare]


def element(tag: str, text: object) -> str:
    """An HTML element that holds only this text."""
    return f"<{tag}>{escape_html(text)}</{tag}>"


def _html_cell(cell: str) -> str:
    if any(len(word) > _LONGEST_WORD for word in cell.split()):
        return f'<td class="long">{escape_html(cell)}</td>'
    return element("td", cell)


def _one_line(cell: object) -> str:
    return printable(cell).replace("\n", "\\n")


def _as_printed(cell: object) -> str:
    """Escapes are made before the columns are measured, since they are wider."""
    encoding = sys.stdout.encoding or "utf-8"
    return _one_line(cell).encode(encoding, "backslashreplace").decode(encoding)


def _width(cell: str) -> int:
    from rich.cells import cell_len

    return cell_len(cell)


def _total_width(columns: Sequence[Sequence[str]]) -> int:
    return sum(max(map(_width, column)) + _GAP for column in columns) - _GAP
