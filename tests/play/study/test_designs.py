"""Who meets which bot, who counts, and what may change once a study runs."""

import random
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest

from ciaogiro.envs import InputError
from ciaogiro.play.sessions._host import Host
from ciaogiro.play.sessions._refusal import Refusal
from ciaogiro.play.store._store import Store
from tests.play.reporting import read_games
from tests.play.serving import hosting, opponents, play_on, take_part

UNIFORM = "def bot(observations, masks):\n    return masks / masks.sum(1, keepdims=True)\n"


def statuses(database, clock=time.time):
    with Store(database, write=False, create=False, clock=clock) as store, store.reading():
        return {one.person.nickname: one for one in store.statuses("Scripted").values()}


def cells(database, status="finished"):
    games = [game for game in read_games(database) if game.status == status]
    return sorted(Counter((game.opponent, game.record.seat) for game in games).values())


@pytest.mark.parametrize("bots", [2, 3, 4])
def test_blocks_put_each_bot_in_each_place_and_after_each_other_equally_often(study, bots):
    names = [f"crowd-{n}" for n in range(bots)]
    design = study(bots=names, order="blocks", games=2 * bots)
    places, follows = Counter(), Counter()
    for rotation in range(design.rotations):
        games = design.schedule(rotation, random.Random(0))
        order = [bot.name for bot, _ in games[::2]]
        assert order == [bot.name for bot, _ in games[1::2]] and sorted(order) == names
        assert len(set(games)) == len(games) and games[0][0] is design.leading_bot(rotation)
        places.update(enumerate(order))
        follows.update(pairwise(order))
    assert (len(places), len(set(places.values()))) == (bots * bots, 1)
    assert (len(follows), len(set(follows.values()))) == (bots * (bots - 1), 1)
    assert [design.block(n) for n in range(1, 5)] == [1, 1, 2, 2]


def test_between_people_each_meets_one_bot(database, study):
    with hosting(database, study(assignment="between", games=2)) as host:
        for number in range(4):
            take_part(host, f"scripted {number}")
    met = Counter((game.participant, game.opponent) for game in read_games(database))
    assert list(met.values()) == [2] * 4 and cells(database) == [2] * 4


@pytest.mark.parametrize("leave", ["after consent", "in a game", "in a game, long ago"])
def test_balance_holds_among_those_who_finish(database, study, clock, leave):
    with hosting(database, study(games=1), clock=clock) as host:
        for finisher in range(12):
            take_part(host, f"scripted {finisher}")
            for leaver in range(3):
                clock.now += 1
                host.join(key := f"leaver {finisher} {leaver}", key, None, True)
                if leave != "after consent":
                    host.start(key)
            clock.now += 3600 if "long ago" in leave else 1
    assert cells(database) == [3, 3, 3, 3]


def test_people_who_start_together_are_spread_evenly(database, study):
    with hosting(database, study(games=1)) as host:
        take_part(host, "scripted early")
        for key in (keys := [f"scripted {n}" for n in range(7)]):
            host.join(key, key, None, True)
        for key, game in [(key, host.start(key)) for key in keys]:
            play_on(host, key, game)
    assert cells(database) == [2, 2, 2, 2]


def test_the_cap_counts_finishers_and_those_who_still_may_finish(database, study, clock):
    with hosting(database, study(games=1, max_participants=2), clock=clock) as host:
        take_part(host, "finisher")
        host.join("leaver", "leaver", None, True)
        assert host.offer().study.full and host.join("leaver", "leaver", None, True)
        with pytest.raises(Refusal, match="all the participants"):
            host.join("third", "third", None, True)
        clock.now += 1800
        take_part(host, "third")
        clock.now += 1800
        assert host.offer().study.full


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


@pytest.mark.parametrize(("screening", "code"), [(None, "DONE"), ("OUT", "OUT")])
def test_someone_who_comes_back_after_a_time_out_is_told_and_goes_on(
    database, study, clock, screening, code
):
    design = study(completion_code="DONE", screened_out_code=screening)
    with hosting(database, design, clock=clock) as host:
        host.join("key", "scripted", None, True)
        host.start("key")
        clock.now += 1800
        me = host.me("key")
        assert me.notice.startswith("Game 1 was left too long") and me.open_game is None
        assert (me.games[0].outcome, me.next_game.label) == ("timed out", "Game 2")
        assert host.start("key").number == 2 and host.me("key").notice is None
        clock.now += 1800
        assert "left too long" in host.look("key", 2).notice
        assert host.me("key").ending.code == code
    assert statuses(database)["scripted"].excluded == "min_moves"


def test_a_rehearsal_is_marked_and_fixes_nothing(database, study):
    with Store(database) as store:
        take_part(Host(store, study(games=1, max_participants=1), scripted=True), "script")
        take_part(Host(store, study(games=2, max_participants=1)), "stand-in for a person")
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
            host.join("key", "scripted", None, False)
            host.start("key", host.opponents[0])
    assert [game.opponent_id for game in read_games(database)] == [1, 2]


@pytest.mark.parametrize("fault", ["release.wait()", "while True: pass", "1 / 0", "exit()"])
def test_a_bot_that_hangs_or_fails_voids_its_game_and_holds_up_no_other(
    database, study, bot_module, fault
):
    bot_module(
        "my_bot",
        f"""
        import threading
        faults, entered, release = [], threading.Event(), threading.Event()
        def bot(observations, masks):
            if faults and faults.pop():
                entered.set()
                {fault}
            return masks / masks.sum(1, keepdims=True)
        """,
    )
    waits = fault == "release.wait()"
    design = study(bots=["my_bot:bot"], bot_seconds=60 if waits else 0.3)
    import my_bot

    with hosting(database, design) as host, ThreadPoolExecutor(1) as pool:
        host.join("unlucky", "unlucky", None, True)
        game = host.start("unlucky")
        my_bot.faults.append(True)
        playing = pool.submit(play_on, host, "unlucky", game)
        assert my_bot.entered.wait(30)
        if waits:
            assert take_part(host, "other").ending and not playing.done()
            return my_bot.release.set()
        assert playing.result().status == "failed"
        assert "fault on our side" in host.me("unlucky").notice
        assert play_on(host, "unlucky", host.start("unlucky")).status == "finished"
    assert statuses(database)["unlucky"].abandoned == 0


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
