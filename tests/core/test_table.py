"""In every form of a table, a cell is shown whole and as the text that it is."""

import sys
from xml.etree.ElementTree import fromstring

import pytest
from markdown_it import MarkdownIt

from ciaogiro._table import Table, latex_stand_ins

NAMES = ["~~s~~", "*a* _b_ `c`", "<b>&amp;</b>", "[a](b) ![c](d)", "a|b\\", '"it\'s"', "x" * 30]
MARKUP = Table("<i>", NAMES[:2], [[name, number] for number, name in enumerate(NAMES)])


def cells_of(html):
    rows = list(fromstring(html).iter("tr"))
    assert not any(len(cell) for row in rows for cell in row)
    return [[cell.text or "" for cell in row] for row in rows]


def test_markup_stays_text_in_html_and_in_rendered_markdown():
    expected = [NAMES[:2], *([name, str(number)] for number, name in enumerate(NAMES))]
    rendered = MarkdownIt().enable(["table", "strikethrough"]).render(MARKUP.as_markdown("lr"))
    assert cells_of(rendered) == cells_of(MARKUP.as_html()) == expected
    assert fromstring(MARKUP.as_html()).findtext("caption") == "<i>"
    assert [cell.get("style") for cell in fromstring(rendered).iter("th")] == [
        None,
        "text-align:right",
    ]


def test_latex_sets_commands_as_text_and_has_a_stand_in_for_a_rare_letter():
    latex = Table("", ["bot", "%"], [["[\\x]", -1], ["é名"]]).as_latex("lr")
    assert latex.splitlines() == [
        r"\begin{tabular}{lr}",
        r"\hline",
        r"bot & \% \\",
        r"\hline",
        r"{[}\textbackslash{}x{]} & $-$1 \\",
        r"é名 &  \\",
        r"\hline",
        r"\end{tabular}",
    ]
    [stand_in] = latex_stand_ins(latex)
    assert "(U+540D)" in stand_in


def test_plain_text_lines_up_after_wide_letters_and_control_codes():
    text = Table("", ["bot", "n"], [["名前", 1], ["a\n\x1b", 2]]).as_text()
    assert text.splitlines() == ["bot      n", "名前     1", r"a\n\x1b  2"]


@pytest.mark.parametrize(("bots", "is_terminal"), [(20, True), (64, False), (1, True)])
def test_a_wide_league_keeps_every_cell(bots, is_terminal, capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    monkeypatch.setenv("TERM", "dumb")
    monkeypatch.setattr(sys.stdout, "isatty", lambda: is_terminal)
    names = [f"名前{n}." if bots > 1 else "long" * 30 for n in range(bots)]
    rows = [[name, *(f"+{a}.{b} ± 0.017" for b in range(bots))] for a, name in enumerate(names)]
    Table("", ["bot", *names], rows).show()
    lines = capsys.readouterr().out.splitlines()
    for name, *cells in rows:
        own = [line for line in lines if line.startswith(name)]
        assert all(sum(cell in line for line in own) == 1 for cell in cells)
    if bots > 1:
        assert max(map(len, lines)) <= 80 if is_terminal else len(lines) == 2 + bots
