import json
import sys
from dataclasses import asdict, replace

import numpy as np
import pytest
from PIL import Image

from ciaogiro.bots import _loading
from ciaogiro.evaluation import exploitability, league, match
from ciaogiro.training import attack
from tests.bots.made import checkpoint, saved
from tests.envs.games import SHORT_BOARD, TINY_CIAO_CIAO

TINY = [f"--set={key}={value}" for key, value in TINY_CIAO_CIAO.items()]


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def as_json(result):
    if hasattr(result, "table"):
        more = {"table": [[cell and as_json(cell) for cell in row] for row in result.table]}
    else:
        more = {"adjusted": asdict(result.adjusted)}
    return json.loads(json.dumps(asdict(result) | more))


def test_eval_reports_the_match_and_the_exact_exploitability(ciaogiro):
    arguments = ["eval", "random", "--games", 500, "--seed", 3, *TINY]
    result = match("random", "heuristic", games=500, seed=3, **TINY_CIAO_CIAO)
    exact = exploitability("random", **TINY_CIAO_CIAO)
    assert json.loads(ciaogiro(*arguments, "--json").out) == as_json(result) | {
        "bot": "random",
        "against": "heuristic",
        "game": "ciao_ciao_v0",
        "players": 2,
        "exploitability": exact,
        "exploitability_upper_bound": None,
        "attack": None,
    }
    status, out, _ = ciaogiro(*arguments)
    assert f"luck taken out: {result.adjusted.mean_reward:+.4f}" in out
    assert "luck" not in ciaogiro(*arguments, "--raw").out
    assert status == 0 and f"{exact:.5f}, exactly" in out
    assert "{:+.3f} ({:+.3f} to {:+.3f})".format(result.mean_reward, *result.interval) in out


def test_eval_takes_the_game_from_a_checkpoint_and_calls_a_bound_a_bound(ciaogiro):
    saved("bot.safetensors", "giro_tactics", max_turns=8, **SHORT_BOARD)
    result = json.loads(ciaogiro("eval", "bot.safetensors", "--games", 50, "--json").out)
    assert result["game"] == "giro_tactics_v0" and result["exploitability"] is None
    out = ciaogiro("eval", "bot.safetensors", "--games", 50).out
    assert f"at most {result['exploitability_upper_bound']:.5f}" in out and "Called off" in out


@pytest.mark.parametrize(
    ("options", "remark"),
    [
        (["--players", 3], "--exact works it out"),
        (["--players", 4], "--attack gives a lower bound"),
        (["--game", "giro"], "has no choices"),
    ],
)
def test_eval_says_why_there_is_no_exploitability(ciaogiro, options, remark):
    assert remark in ciaogiro("eval", "random", "--games", 20, *options).out
    result = json.loads(ciaogiro("eval", "random", "--games", 20, *options, "--json").out)
    assert result["exploitability"] is result["exploitability_upper_bound"] is None


def test_a_trained_attackers_gain_is_called_a_lower_bound(ciaogiro):
    arguments = ["eval", "random", *TINY, "--games", 200, "--attack", "--attack-minutes", 0.001]
    assert "a lower bound on exploitability" in ciaogiro(*arguments).out
    found = json.loads(ciaogiro(*arguments, "--json").out)["attack"]
    assert found["interval"][0] < found["lower_bound"] < found["interval"][1]
    assert np.ptp(found["adjusted"]["interval"]) < np.ptp(found["interval"])


def test_an_attack_gives_the_same_lower_bound_in_the_json_and_in_python(ciaogiro):
    arguments = ["eval", "random", *TINY, "--games", 200, "--attack-steps", 2000, "--raw", "--json"]
    printed = json.loads(ciaogiro(*arguments).out)["attack"]
    found = attack("random", steps=2000, games=200, **TINY_CIAO_CIAO)
    assert printed["lower_bound"] == found.lower_bound > 0
    assert (printed["interval"], printed["steps"]) == (list(found.match.interval), found.steps)


def test_a_function_in_the_current_folder_is_a_bot(ciaogiro, tmp_path):
    (tmp_path / "own_bot.py").write_text("def play(o, m):\n    return m / m.sum(1, keepdims=True)")
    own, random = (ciaogiro("eval", bot, *TINY).out for bot in ("own_bot:play", "random"))
    assert own == random.replace("random", "own_bot:play")


def test_league_gives_text_json_and_a_heat_map(ciaogiro):
    bots = ["random", "heuristic", "nash"]
    result, arguments = league(bots, games=300, **TINY_CIAO_CIAO), [*bots, "--games", 300, *TINY]
    status, out, _ = ciaogiro("league", *arguments, "--json", "--plot", "league.png")
    assert status == 0 and Image.open("league.png").format == "PNG"
    assert json.loads(out) == {"game": "ciao_ciao_v0", "players": 2, **as_json(result)}
    last_row = ciaogiro("league", *arguments, "--raw").out.splitlines()[-1].split()
    means = [f"{cell.mean_reward:+.3f}" for cell in result.table[2][:2]]
    assert [last_row[0], *last_row[1::3]] == ["nash", f"{result.ratings[2]:+.0f}", *means]


@pytest.mark.skipif(sys.platform == "win32", reason="it forbids such a file name")
def test_a_bots_name_stays_text_in_the_terminal(ciaogiro):
    name = saved("[red]\x1b[2J.safetensors", **TINY_CIAO_CIAO)
    for command in (["eval", name], ["league", "random", name]):
        out = ciaogiro(*command, "--games", 10).out
        assert "[red]\\x1b[2J.safetensors" in out and "\x1b" not in out


def test_bots_lists_the_names_and_the_shipped_files(ciaogiro, tmp_path, monkeypatch):
    monkeypatch.setattr(_loading, "shipped_folder", lambda: tmp_path)
    made = replace(checkpoint(players=3), config={"algorithm": "ppo"}, steps=12_000)
    made.save("ciao_ciao_3p_best.safetensors")
    rows = json.loads(ciaogiro("bots", "--json").out)
    names = [row["name"] for row in rows]
    assert names[:3] == ["random", "heuristic", "nash"] and names[-1] == "best" and "crowd" in names
    assert (rows[-1]["game"], rows[-1]["players"]) == ("ciao_ciao", 3)
    assert "12,000 steps of ciao_ciao_3p_ppo" in ciaogiro("bots").out


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["eval", "nsah"], "Did you mean 'nash'"),
        (["eval", "random", "--against", "absent.safetensors"], "cannot be read"),
        (["eval", "empty.safetensors"], "empty.safetensors: is empty"),
        (["eval", "tiny.safetensors", "--players", 3], "made for 2 players, not 3"),
        (["eval", "tiny.safetensors", "--game", "ciao_ciao"], "planks=3, not planks=8"),
        (["eval", "nash", "--players", 4], "solver's limit"),
        (["eval", "random", "--players", 4, "--exact"], "solver's limit"),
        (["eval", "random", "--games", 0], "games must be"),
        (["eval", "random", "--seed", -1], "seed must be"),
        (["eval", "random", "--set", "planks"], "key=value"),
        (["eval", "random", "--game", "giro", "--attack"], "no choices"),
        (["eval", "random", "--attack", "--attack-minutes", 0], "minutes"),
        (["league", "random"], "number of bots"),
        (["league", "random", "nash", "--plot", "tiny.safetensors"], "must end in .png"),
    ],
)
def test_a_mistake_gets_one_line_and_status_2(ciaogiro, tmp_path, arguments, cause):
    saved("tiny.safetensors", **TINY_CIAO_CIAO)
    (tmp_path / "empty.safetensors").touch()
    status, out, err = ciaogiro(*arguments)
    assert (status, out, err.count("\n")) == (2, "", 1) and cause in err
