import json
from pathlib import Path

import pytest
from torch import nn

from ciaogiro.bots import save_bot
from ciaogiro.bots.networks._checkpoint import Checkpoint

RUN = Path(__file__).parents[1] / "formats" / "0.3.0" / "run_sb3"


def test_a_released_run_is_described(ciaogiro):
    about = json.loads(ciaogiro("bots", RUN, "--json").out)
    assert (about["game"], about["players"], about["steps"]) == ("ciao_ciao_v0", 2, 256)
    lines = dict(line.split(maxsplit=1) for line in ciaogiro("bots", RUN).out.splitlines())
    assert lines["settings.planks"] == "1" and lines["config.algorithm"] == "sb3"
    assert json.loads(lines["network.sizes"])[1:-1] == about["config"]["hidden"]


def test_a_graph_with_no_record_of_its_training_is_described(ciaogiro, tmp_path):
    save_bot(nn.Sequential(nn.Linear(82, 6), nn.GELU()), tmp_path / "bot", game="ciao_ciao")
    out = ciaogiro("bots", tmp_path / "bot").out
    assert "ONNX graph" in out and "not recorded" in out


def test_a_strangers_config_stays_text(ciaogiro, tmp_path):
    known = Checkpoint.load(RUN / "bot.safetensors")
    Checkpoint(known.game, "policy", known.network, {"\x1b[2J": "a\nsteps 9"}).save(tmp_path / "b")
    out = ciaogiro("bots", tmp_path / "b").out
    assert "\x1b" not in out and "a\\nsteps 9" in out


@pytest.mark.parametrize(
    ("file", "cause"), [("nash", "is no checkpoint"), ("gone.safetensors", "cannot be read")]
)
def test_what_is_no_checkpoint_is_refused(ciaogiro, file, cause):
    status, _, err = ciaogiro("bots", file)
    assert status == 2 and cause in err
