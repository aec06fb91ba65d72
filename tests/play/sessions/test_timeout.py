import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from ciaogiro.play.sessions import _timeout
from tests.play.reporting import statuses
from tests.play.serving import hosting, play_on, take_part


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


def test_a_bot_has_one_call_at_a_time_and_does_not_wait_for_another_bot(monkeypatch):
    monkeypatch.setattr(_timeout, "_TURN_SECONDS", 60)
    entered, release = threading.Event(), threading.Event()
    with ThreadPoolExecutor(2) as pool:
        pool.submit(_timeout.within, 60, lambda: entered.set() or release.wait(), ["slow"])
        assert entered.wait(60)
        same = pool.submit(_timeout.within, 60, release.is_set, ["slow"])
        assert _timeout.within(60, release.is_set, ["other"]) is False
        release.set()
        assert same.result()
