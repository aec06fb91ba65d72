"""The generated pages of the manual say what the code says."""

import re
import sys
from pathlib import Path
from runpy import run_path

import pytest

from ciaogiro.play.common._refusal import _STATUSES

GENERATOR = run_path(str(Path(__file__).parent.parent / "docs" / "generate.py"))


def committed(name):
    return (GENERATOR["FOLDER"] / name).read_text("utf-8")


@pytest.mark.parametrize("name", GENERATOR["PAGES"])
def test_the_page_is_up_to_date_and_needs_no_optional_library(name, monkeypatch):
    for library in "ray", "jax", "pyspiel", "textarena":
        monkeypatch.setitem(sys.modules, library, None)
    monkeypatch.setenv("COLUMNS", "40")
    assert committed(name) == GENERATOR["page"](name), "Run `make reference`"


def test_each_refusal_is_listed_with_its_status():
    rows = dict(re.findall(r"^\| (\d{3}) \| (.*)", committed("routes.md"), re.MULTILINE))
    for code, status in _STATUSES.items():
        assert f"`{code}`" in rows[str(status.value)]
