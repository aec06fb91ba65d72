"""The files that 0.3.0 wrote, by tests/formats/write_files.py, open through today's commands."""

import json
import shutil
from pathlib import Path

import pytest

from ciaogiro.bots import TextPlayer, load_bot
from ciaogiro.evaluation import bluffing
from ciaogiro.play import load_results
from ciaogiro.training import train
from tests.formats import write_files
from tests.formats.write_files import KEYS, TINY, browser, play, serving
from tests.play.reporting import change


@pytest.fixture(autouse=True)
def released(tmp_path, monkeypatch):
    folder = shutil.copytree(Path(write_files.__file__).with_name("0.3.0"), tmp_path / "files")
    monkeypatch.chdir(folder)
    # The games that were under way when the files were written have not run out of time since.
    change("study.db", "UPDATE tables SET deadline = deadline + 1e10 WHERE ended IS NULL")


@pytest.mark.parametrize("run", ["run_ppo", "run_lookahead", "run_sb3"])
def test_a_run_resumes_after_its_log(run, no_curves):
    log = Path(run, "log.jsonl")
    earlier = log.read_text().splitlines()
    steps = 2 * json.loads(earlier[-1])["steps"]
    assert load_bot(f"{run}/bot.safetensors").game.settings.planks == 1
    train(f"{run}/config.toml", run, resume=True, steps=steps)
    later = log.read_text().splitlines()
    assert later[: len(earlier)] == earlier and json.loads(later[-1])["steps"] == steps


def test_a_dataset_is_cloned(no_curves):
    bot = train("ciao_ciao_2p_clone", "cloned", dataset="dataset.npz", steps=256, measurements=1)
    assert load_bot(bot).game.settings.planks == 1


def test_a_named_functions_replies_are_not_paid_for_again():
    player = TextPlayer(write_files.honest, samples=2, cache="calls.db", name="honest")
    assert bluffing(player, **TINY).voluntary_lies == 0
    assert player.calls == 0


def test_the_report_has_the_scores_that_the_release_gave(ciaogiro):
    def scores(report):
        for bot in report["bots"]:
            yield from (bot["bot"], bot["people"], bot["games"])
            yield from (
                bot["abandoned_left_out"][way]["mean_reward"] for way in ("raw", "adjusted")
            )

    found = json.loads(ciaogiro("report", "--db", "study.db", "--json").out)
    expected = json.loads(Path("report.json").read_text("utf-8"))
    assert list(scores(found)) == pytest.approx(list(scores(expected)), abs=1e-6)


def test_a_study_goes_on_and_ids_that_differ_in_case_stay_apart():
    with serving("study serve study.toml --db study.db") as link:
        done, playing, joined = (browser(link, key) for key in KEYS.values())
        assert done("me")["ending"]["code"] == "DONE"
        assert [call("me")["recruiting_id"] for call in (playing, joined)] == [*KEYS][1:]
        play(playing, {}, to_the_end=True)
        assert len(playing("me")["games"]) == 3 and playing("me")["form"]
        assert joined("me")["games"] == []


def test_a_released_study_is_locked_to_the_reward_and_loads_as_frames(ciaogiro):
    Path("study.toml").write_text(
        f'outcome = "bluffs"\n{Path("study.toml").read_text("utf-8")}', "utf-8"
    )
    status, _, err = ciaogiro("study", "serve", "study.toml", "--db", "study.db", "--port", 0)
    assert status == 2 and "outcome changed since: it was 'reward'" in err
    assert list(load_results("study.db", ids=True).participants.recruiting_id) == [*KEYS]


def test_open_play_keeps_its_games():
    with serving("play --bot heuristic --set planks=3 --db open_play.db") as link:
        call = browser(link, KEYS["script-a"])
        assert len(call("me")["games"]) == 2 and call("games/1")["reward"] in (-1, 0, 1)
