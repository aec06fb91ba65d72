import json
import os

import pytest

from ciaogiro.bots.networks._checkpoint import Checkpoint
from ciaogiro.evaluation import exploitability

from ..training.runs import TORCH_RAISES, arrays, flags

pytestmark = pytest.mark.usefixtures("no_curves")
CONFIG = """# Tiny, for a café laptop
algorithm = "ppo"
game = "ciao_ciao"
steps = 1024
num_envs = 64
hidden = [8]
learning_rate = 0.004
measurements = 1

[settings]
planks = 2
pawns = 2
"""


def test_it_trains_for_the_minutes_given_and_says_where_the_bot_is(ciaogiro, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    outcome = ciaogiro(
        "train", "ciao_ciao_2p_ppo", "--minutes", 0.01, "--seed", 4, *flags(), "--json"
    )
    result = json.loads(outcome.out)
    assert result["bot"] == os.path.join("runs", "ciao_ciao_2p_ppo", "bot.safetensors")
    assert result["seconds"] >= 0.6
    assert result["exploitability"] == pytest.approx(exploitability(result["bot"]))
    made_by = Checkpoint.load(result["bot"])
    assert (made_by.seed, made_by.config["minutes"], made_by.config.get("steps")) == (4, 0.01, None)


def test_a_config_as_people_save_it_gives_the_same_weights(ciaogiro, tmp_path):
    loud = (
        CONFIG.replace("ppo", "PPO")
        .replace("num_envs", "Num-Envs")
        .replace("[settings", "[Settings")
    )
    quoted = CONFIG.replace("1024", '"1024"').replace("0.004", '"0.004"').replace("= 2", '= "2"')
    forms = [text.encode() for text in (CONFIG, CONFIG.replace("\n", "\r\n"), loud, quoted)]
    forms += [CONFIG.encode(encoding) for encoding in ("utf-8-sig", "utf-16", "utf-32")]
    weights = []
    for number, content in enumerate(forms):
        (tmp_path / "config.toml").write_bytes(content)
        assert (
            ciaogiro("train", tmp_path / "config.toml", "--out", tmp_path / str(number)).status == 0
        )
        weights.append(arrays(tmp_path / str(number) / "state.safetensors"))
    assert all(other == weights[0] for other in weights)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["giro_2p_ppo"], "Train on giro_tactics"),
        (["ciao_ciao_5p_ppo"], "from 2 to 4"),
        (["ciao_ciao_2p_pop"], "Did you mean 'ppo'?"),
        (["ciao_ciao"], "unknown config"),
        (["missing.toml"], "cannot be read"),
        (["ciao_ciao_2p_ppo", "--set", "entropi=1"], "Did you mean 'entropy'?"),
        (["ciao_ciao_2p_ppo", "--set", "planks=0"], "planks"),
        (["ciao_ciao_2p_ppo", "--minutes", "0"], "minutes"),
        (["ciao_ciao_2p_ppo", "--resume"], "no run in"),
        (["ciao_ciao_2p_ppo", "--resume", "--overwrite"], "not both"),
        pytest.param(["ciao_ciao_2p_ppo", "--set", "device=abacus"], "device", marks=TORCH_RAISES),
        (["ciao_ciao_2p_ppo", "--set", "hidden=[4096,4096,4096]"], "over the limit"),
        (["ciao_ciao_2p_ppo", "--set", "num_envs=1000000", "--set", "rollout=4096"], "GiB"),
    ],
)
def test_a_mistake_is_named_and_starts_no_run(ciaogiro, tmp_path, arguments, cause):
    outcome = ciaogiro("train", *arguments, "--out", tmp_path / "run")
    assert (outcome.status, outcome.out) == (2, "")
    assert cause in outcome.err and len(outcome.err.splitlines()) <= 2
    assert not list(tmp_path.glob("run/[!.]*"))


def test_a_file_is_no_folder_for_a_run(ciaogiro, tmp_path):
    (tmp_path / "file").write_text("mine")
    for out in (tmp_path / "file", tmp_path / "file" / "run"):
        outcome = ciaogiro("train", "ciao_ciao_2p_ppo", "--out", out)
        assert outcome.status == 2 and "file" in outcome.err
    assert (tmp_path / "file").read_text() == "mine"
