"""What may change once a study runs."""

import sys
from dataclasses import replace

import numpy as np
import pytest

from ciaogiro.envs import InputError
from ciaogiro.play.hosts import _bot_trials
from ciaogiro.play.hosts._study import StudyHost
from ciaogiro.play.store._store import Store
from tests.play.reporting import read_games
from tests.play.serving import UNIFORM, hosting, opponents, take_part
from tests.play.study.test_questions import CHECK, question


def test_a_rehearsal_is_marked_and_fixes_nothing(database, study):
    with Store(database) as store:
        take_part(StudyHost(store, study(games=1, max_participants=1), scripted=True), "script")
        take_part(StudyHost(store, study(games=2, max_participants=1)), "stand-in for a person")
    assert [game.scripted for game in read_games(database)] == [True, False, False]


@pytest.mark.parametrize("edit", ["comment", "bot", "helper", "weights"])
def test_a_function_that_was_changed_in_mid_study_is_refused(
    database, study, bot_module, tmp_path, edit
):
    source = f"""
        import numpy as np
        from my_helper import normalised
        WEIGHTS = np.loadtxt({str(tmp_path / "weights.txt")!r})
        def bot(observations, masks):
            return normalised(masks * WEIGHTS)
    """
    helper = "def normalised(odds):\n    return odds / odds.sum(1, keepdims=True)\n"

    def start(bot="", helper_edit="", last_weight=1):
        np.savetxt(tmp_path / "weights.txt", [1, 1, 1, 1, 1, last_weight])
        bot_module("my_helper", helper + helper_edit)
        bot_module("my_bot", f"{source}    {bot}")
        with hosting(database, study(bots=["my_bot:bot"], games=1)) as host:
            take_part(host, f"scripted {bot}")

    start()
    if edit == "comment":
        start(bot="# A remark.")
        assert len({game.opponent_id for game in read_games(database)}) == 1
        return
    change = {
        "bot": {"bot": "X = 1"},
        "helper": {"helper_edit": "X = 1"},
        "weights": {"last_weight": 3},
    }
    with pytest.raises(InputError, match="its bot my_bot:bot changed since"):
        start(**change[edit])


def test_in_open_play_an_edited_function_is_another_opponent(database, bot_module):
    for edit in ("", "X = 1"):
        bot_module("my_bot", UNIFORM + edit)
        with hosting(database, opponents(bots=["my_bot:bot"])) as host:
            host.join("key", "scripted")
            host.start("key", host.opponents[0])
    assert [game.opponent_id for game in read_games(database)] == [1, 2]


def test_a_study_keeps_its_shipped_bot_through_an_upgrade_and_refuses_a_retrained_one(
    tmp_path, study
):
    design = study(bots=["ppo", "best"], settings=None, games=1)

    def take_part_against(name, weights):
        bot = replace(weights, name=name)
        with hosting(tmp_path / f"{name}.db", replace(design, opponents=[bot])) as host:
            take_part(host, weights.name)

    old, new = design.opponents
    for name in ("ppo", "mine.safetensors"):
        take_part_against(name, old)
    take_part_against("ppo", new)
    assert [game.opponent_identity for game in read_games(tmp_path / "ppo.db")] == [
        old.identity
    ] * 2
    with pytest.raises(InputError, match="its bots changed"):
        take_part_against("mine.safetensors", new)


def test_a_design_may_change_only_until_somebody_has_joined(database, study):
    with hosting(database, study(games=4)):
        pass
    with hosting(database, study()) as host:
        host.join("key", "scripted", None, True)
    with hosting(database, study(consent="Reworded.")) as host:
        assert host.me("key").nickname
    with pytest.raises(InputError, match="its games changed"), hosting(database, study(games=4)):
        pass


FUN = question("fun", "scale")


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        (
            {"questions": [CHECK, FUN | {"text": "Fun?"}]},
            "its question 'fun' changed since: text was 'fun?'.",
        ),
        ({"questions": [CHECK]}, "its question 'fun' was removed since."),
        (
            {"questions": [FUN, CHECK]},
            "the order of its questions changed since: it was cross, fun.",
        ),
        ({"exclude": {"min_moves": 2}}, "its exclude changed since: min_moves was 1."),
        ({"bonus": {"per_win": 1, "currency": "$"}}, "its bonus changed since: it was not set."),
    ],
)
def test_a_refused_change_is_named_by_itself(database, study, changes, message):
    design = {"questions": [CHECK, FUN]}
    with hosting(database, study(**design)) as host:
        host.join("key", "scripted", None, True)
    with pytest.raises(InputError) as refusal, hosting(database, study(**design | changes)):
        pass
    assert f"and {message} Undo" in str(refusal.value)


def test_a_slow_bot_is_tried_briefly_warned_of_and_paced_near_its_own_time(
    database, study, bot_module, monkeypatch
):
    monkeypatch.setattr(_bot_trials, "_TRIAL_SECONDS", 0)
    monkeypatch.setattr(_bot_trials, "answer_seconds", lambda bot: [1.5, 1.5, 3.0])
    bot_module("my_bot", f"calls = []\n{UNIFORM}".replace("return", "calls.append(1)\n    return"))
    with (
        pytest.warns(UserWarning, match="my_bot:bot takes 1.5 seconds"),
        hosting(database, study(bots=["my_bot:bot"], practice_bot="my_bot:bot")) as host,
    ):
        assert host.pace == 3.5 and host.offer().slow_bots
    assert len(sys.modules["my_bot"].calls) < 10
