import random
from collections import Counter

import pytest

from ciaogiro.envs import InputError
from ciaogiro.play.store._erasure import forget
from ciaogiro.play.store._store import Store
from tests.play.reporting import change, statuses
from tests.play.serving import hosting, play_on
from tests.play.study.test_questions import CHECK
from tests.play.study.test_waiting_room import wait_together


def test_the_files_rules_name_why_each_person_is_left_out(database, study, clock):
    rules = {"max_abandoned": 0, "min_finished": 2, "min_median_seconds": 1}
    with hosting(database, study(exclude=rules), clock=clock) as host:

        def play(key, seconds, moves=1000):
            game = host.start(key)
            while game.legal and (moves := moves - 1) >= 0:
                clock.now += seconds
                game = play_on(host, key, game, 1)
            clock.now += 1800 * bool(game.legal)

        for key in ("steady", "hasty", "idle", "quitter", "halfway", "listed"):
            host.join(key, None, key, True)
        for _ in range(2):
            play("steady", 2), play("listed", 2), play("hasty", 0.5), play("idle", 2, moves=0)
        play("halfway", 2), play("quitter", 2, moves=1), play("quitter", 2)
        clock.now += 1800
        host.join("newcomer", "newcomer", None, True)
    with hosting(database, study(exclude=rules | {"ids": ["listed"]}), clock=clock):
        pass
    assert {name: one.excluded for name, one in statuses(database, clock).items()} == {
        "steady": None,
        "hasty": "min_median_seconds",
        "idle": "min_moves",
        "quitter": "max_abandoned",
        "halfway": "min_finished",
        "listed": "ids",
        "newcomer": None,
    }
    with pytest.raises(InputError, match="its exclude changed"), hosting(database, study()):
        pass


CODES = {"completion_code": "DONE", "screened_out_code": "OUT"}
BLAMELESS = {
    "no_turn": "because their games ended before their first turn",
    "game_failed": "because a bot or the server failed in their games",
    "no_table": "because no table was found for them",
}


@pytest.mark.parametrize("reason", [*BLAMELESS, "server stopped"])
def test_someone_who_could_not_play_gets_the_code_and_the_true_reason(
    database, study, clock, ciaogiro, tmp_path, reason
):
    waits = {"people": 2, "wait_seconds": 0, "fallback": "finish"}
    table = {"no_table": waits, "server stopped": waits | {"fallback": "bots"}}.get(reason)
    with hosting(database, study(games=1, table=table, **CODES), clock=clock) as host:
        host.join("key", "unlucky", None, True)
        if table:
            host.wait("key")
            clock.now += 1800
        elif reason == "no_turn":
            play_on(host, "key", host.start("key"))
            change(database, "UPDATE games SET own_moves = 0")
        else:
            host.start("key")
            change(database, "UPDATE tables SET failed = 1")
        assert (host.me("key").stage, host.me("key").ending.code) == ("done", "DONE")
    reason = reason if reason in BLAMELESS else "game_failed"
    assert f"excluded: {reason}" in ciaogiro("study", "participants", "--db", database).out
    assert BLAMELESS[reason] in ciaogiro("report", "--db", database).out


def test_a_failed_game_is_not_held_against_the_games_to_finish(database, study, clock):
    with hosting(database, study(games=3, exclude={"min_finished": 2}), clock=clock) as host:
        for key, fates in {"unlucky": "fail leave play", "idle": "fail leave leave"}.items():
            host.join(key, key, None, True)
            for fate in fates.split():
                game = play_on(host, key, host.start(key), None if fate == "play" else 1)
                if fate == "fail":
                    change(database, "UPDATE tables SET failed = 1 WHERE deadline > ?", clock.now)
                clock.now += 1800
                assert game.step
    found = {name: one.excluded for name, one in statuses(database, clock).items()}
    assert found == {"unlucky": "game_failed", "idle": "min_finished"}


def test_waiting_is_activity(database, study, clock):
    design = study(abandon_minutes=0.2, table={"people": 2, "move_seconds": 5})
    with hosting(database, design, clock=clock) as host:
        wait_together(host, ["Ann"])
        for _ in range(12):
            clock.now += 2
            host.wait("Ann")
        ann = statuses(database, clock)["Ann"]
    assert (ann.phase, ann.active - ann.person.joined) == ("playing", 24)


def test_the_stored_head_count_is_always_that_of_the_statuses(database, study, clock):
    rng, design = random.Random(0), study(questions=[CHECK], exclude={"max_abandoned": 0})
    with hosting(database, design, clock=clock) as host, Store(database, clock=clock) as store:
        seen = set()
        for step in range(250):
            key = str(rng.randrange(max(step // 12 - 3, 0), step // 12 + 1))
            me = host.join(key, key, None, True)
            if me.form:
                host.answer(key, me.form.id, {"cross": rng.choice(["bluff", "bluff", "pass"])})
            elif me.stage == "game":
                play_on(host, key, host.start(key), rng.choice([1, None]))
            clock.now += rng.choices([1, 900], [8, 1])[0]
            if step == 200:
                forget(store, 3)
            with store.writing():
                counted = [one for one in store.statuses("Scripted").values() if not one.excluded]
                for phase in ("playing", "finished", "gone"):
                    true = Counter(one.person.rotation for one in counted if one.phase == phase)
                    assert store.head_count("Scripted", False, phase)[0] == true
                    seen |= {phase} if true else set()
    assert len(seen) == 3


@pytest.mark.parametrize("rules", [{}, {"min_moves": 0, "min_finished": 1}])
def test_leaving_before_the_counted_games_is_a_reason_of_its_own(database, study, clock, rules):
    with hosting(database, study(practice_games=1, exclude=rules), clock=clock) as host:
        for key in ("consented", "practised", "idle"):
            host.join(key, key, None, True)
        for key in ("practised", "idle"):
            play_on(host, key, host.start(key))
        host.start("idle")
    clock.now += 1800
    found = [one.excluded for one in statuses(database, clock).values()]
    assert found == ["left_before_games"] * 2 + ["min_finished" if rules else "min_moves"]
