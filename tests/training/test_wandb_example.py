"""The manual's scripts for Weights & Biases, with a stand-in, since wandb is no dependency."""

import re
import sys
from pathlib import Path
from unittest.mock import MagicMock

PAGE = Path(__file__).parents[2] / "docs" / "how-to" / "log-to-tensorboard-and-wandb.md"


def test_they_send_plain_numbers_at_rising_steps(tmp_path, monkeypatch, no_curves):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(sys.modules, "wandb", wandb := MagicMock())
    scripts, namespace = re.findall(r"```py\n(.*?)```", PAGE.read_text("utf-8"), re.DOTALL), {}
    assert len(scripts) == 2
    for script in scripts:
        (log := wandb.init().__enter__().log).reset_mock()
        exec(script.replace("200_000", "20_000"), namespace)
        steps = [call.kwargs["step"] for call in log.call_args_list]
        assert steps == sorted(steps) and steps[-1] > steps[0]
        rows = [call.args[0] for call in log.call_args_list]
        assert "exploitability" in rows[-1]
        assert all(isinstance(value, int | float) for row in rows for value in row.values())
