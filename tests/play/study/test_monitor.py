"""`ciaogiro study watch`, `close` and `open`."""

import json
import re
import time

import pytest

from ciaogiro.play.common._refusal import Refusal
from tests.play.reporting import change
from tests.play.serving import hosting, play_on, take_part
from tests.play.study.test_questions import CHECK


def test_the_view_has_each_stage_the_balance_and_the_failures(ciaogiro, database, study, clock):
    clock.now = time.time() - 3600
    design = study(bots=["random"], games=1, max_participants=9, questions=[CHECK])
    with hosting(database, design, clock=clock) as host:

        def pass_the_check(key):
            host.answer(key, host.join(key, key, None, True).form.id, {"cross": "bluff"})
            return key

        host.join("leaver", "leaver", None, True)
        take_part(host, pass_the_check("finisher"))
        host.start(pass_the_check("unlucky"))
        change(database, "UPDATE tables SET failed = 1 WHERE ended IS NULL")
        clock.now += 3590
        host.start(pass_the_check("[b]player"))
        pass_the_check("resting"), host.join("reader", "reader", None, True)
        out = " ".join(ciaogiro("study", "watch", "--db", database).out.split())
    for fact in (
        ": open, 1 h 00 min since",
        "Finishers 1 of 9",
        "Drop-outs 1 (rules check: 1)",
        "Failed bots random: 1",
        "finished, 1 playing",
        "4 [b]player game 1 ",
        "5 resting before game 1 ",
        "6 reader rules check ",
    ):
        assert fact in out


def test_the_view_shows_who_waits(ciaogiro, database, study, clock):
    clock.now = time.time() + 3600  # So the place cannot lapse, however slow the test is.
    with hosting(database, study(table={"people": 2}), clock=clock) as host:
        host.join("Ann", "Ann", None, True), host.wait("Ann")
        assert "waiting room for game 1" in ciaogiro("study", "watch", "--db", database).out
        host.stop_waiting("Ann")
        assert re.search("Waiting room +empty", ciaogiro("study", "watch", "--db", database).out)


def test_the_view_does_not_depend_on_who_won(ciaogiro, database, study):
    with hosting(database, study(bonus={"per_win": 1, "currency": "$"})) as host:
        take_part(host, "key")
    views = []
    for share in (0, 1):
        change(database, "UPDATE games SET share = ?, reward = ?", share, 2 * share - 1)
        view = json.loads(ciaogiro("study", "watch", "--db", database, "--json").out)
        views.append(view | {"minutes": None})
    assert views[0] == views[1] and views[0]["finishers"] == 1


def test_closing_turns_newcomers_away_at_once_and_outlasts_a_restart(
    ciaogiro, database, study, tmp_path
):
    with hosting(database, study()) as host:
        host.join("early", "early", None, True)
        assert "is closed" in ciaogiro("study", "close", "--db", database).out
        with pytest.raises(Refusal, match="not taking new participants"):
            host.join("late", "late", None, True)
        assert play_on(host, "early", host.start("early")).status == "finished"
    with hosting(database, study()) as host:
        assert host.offer().study.closed and host.offer().study.full
        assert ciaogiro("study", "open", tmp_path / "study.toml", "--db", database).err == ""
        assert host.join("late", "late", None, True).stage == "game"
