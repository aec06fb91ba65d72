"""The results that ship with the package."""

from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from ciaogiro.training.benchmark import _compare, _output
from ciaogiro.training.benchmark._protocol import PROTOCOL, published


@pytest.mark.parametrize("result", published(), ids=lambda r: f"{r['task']}-{r['algorithm']}")
def test_a_published_result_is_of_the_protocol_and_of_todays_defaults(result):
    task, scores = PROTOCOL["tasks"][result["task"]], result["exploitability"]
    config = _compare._request(result["algorithm"], task).config().plain()
    assert config == result["config"] | {"seed": 0}
    assert result["on_protocol"] and result["seeds"] == [0, 1, 2, 3, 4]
    assert result["points"] == list(np.linspace(0, task["steps"], 21)[1:])
    assert scores == [curve["exploitability"][-1] for curve in result["curves"]]
    expected = stats.t.interval(0.95, 4, np.mean(scores), stats.sem(scores))
    assert result["interval"] == pytest.approx(expected, abs=1e-5)


def test_the_manuals_table_is_the_published_one():
    tasks = list(PROTOCOL["tasks"])
    comparison = {"protocol": 1, "tasks": tasks, "results": [], "published": published()}
    page = (Path(__file__).parents[3] / "docs" / "benchmark.md").read_text("utf-8")
    assert _output.as_markdown(comparison).partition("\n\n")[0] in page
