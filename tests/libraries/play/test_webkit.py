"""The page plays, and fits its window, in Safari's engine."""

import shutil

import pytest

from tests.play.serving import serving
from tests.play.web.page.test_layout import check_states, offer
from tests.play.web.page.webkit import webkit

DRIVER = shutil.which("WebKitWebDriver")


@pytest.mark.skipif(not (DRIVER and shutil.which("xvfb-run")), reason="no WebKit or no Xvfb")
def test_both_boards_fit_every_window_in_webkit(tmp_path):
    tables = [("ciao_ciao", 2, "guide review"), ("giro_tactics", 6, "end")]
    with serving(tmp_path / "games.db", offer(tables)) as link, webkit(DRIVER) as tab:
        tab.goto(link)
        check_states(tab, tables, tmp_path / "fault.png")
