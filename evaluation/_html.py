"""Tables as HTML, for a notebook or a page. All text is escaped, so none can become markup."""

from collections.abc import Iterable, Sequence
from html import escape

from ciaogiro._text import printable


def element(tag: str, text: object) -> str:
    return f"<{tag}>{escape(printable(text))}</{tag}>"


def html_table(caption: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = ["".join(element("th", cell) for cell in header)]
    lines += ["".join(element("td", cell) for cell in row) for row in rows]
    return f"<table>{element('caption', caption)}<tr>{'</tr><tr>'.join(lines)}</tr></table>"
