from functools import partial
from unittest.mock import Mock

import pytest

from ciaogiro.training import compare as real_compare
from ciaogiro.training.benchmark import _compare, _output
from ciaogiro.training.benchmark._protocol import CROWD, PROTOCOL


@pytest.fixture
def shipped(monkeypatch):
    """The published rows, which a test may fill."""
    rows = []
    for module in _compare, _output:
        monkeypatch.setattr(module, "published", lambda: rows)
    return rows


@pytest.fixture
def compare(tmp_path, monkeypatch, shipped):
    """`compare` by a protocol of a moment: 2 seeds, 2 points and 200 steps. It draws nothing."""
    monkeypatch.setitem(PROTOCOL, "seeds", 2)
    monkeypatch.setitem(PROTOCOL, "points", 2)
    for task in PROTOCOL["tasks"].values():
        monkeypatch.setitem(task, "steps", 200)
    monkeypatch.setitem(CROWD, "scored_series", 20)
    monkeypatch.setitem(CROWD, "curve_series", 2)
    monkeypatch.setattr(_compare, "draw", lambda comparison: Mock())
    monkeypatch.setattr(_compare, "_score_of", _compare._score_of.__wrapped__)
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    return partial(real_compare, out=tmp_path / "out", workers=1)
