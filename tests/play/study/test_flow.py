import pytest

from ciaogiro.play.common._refusal import Refusal
from tests.play.reporting import read_games, statuses
from tests.play.serving import hosting, play_on, take_part
from tests.play.study.test_questions import CHECK, question


def test_nothing_is_recorded_without_consent(database, study):
    with hosting(database, study()) as host:
        with pytest.raises(Refusal, match="consent"):
            host.join("key", "scripted", None, False)
        assert host.me("key").nickname is None


def test_the_code_and_the_reviews_come_only_after_the_last_game(database, study):
    with hosting(database, study(practice_games=1)) as host:
        host.join("key", None, "script-1", True)
        for _ in range(3):
            shown = host.start("key")
            assert host.me("key").ending is None
            with pytest.raises(Refusal, match="after your last game"):
                host.review("key", 1)
            play_on(host, "key", shown)
        assert len(host.me("key").ending.code) == 8
        assert host.review("key", 1).steps
        with pytest.raises(Refusal, match="all of this study's games"):
            host.start("key")
    games = read_games(database)
    assert [game.practice for game in games] == [True, False, False]
    assert {game.opponent for game in games[1:]} == {"heuristic", "random"}
    assert {(game.study, game.recruiting_id) for game in games} == {("Scripted", "script-1")}


def test_a_game_left_past_the_limit_is_abandoned_and_still_counts(database, study):
    now = [0]
    with hosting(database, study(abandon_minutes=1), clock=lambda: now[0]) as host:
        host.join("key", "scripted", None, True)
        shown = host.start("key")
        assert not shown.may_leave
        now[0] += 59
        shown = play_on(host, "key", shown, moves=1)
        now[0] += 59
        assert host.look("key", 1).status == "in progress"
        now[0] += 1
        with pytest.raises(Refusal, match="abandoned"):
            play_on(host, "key", shown)
        play_on(host, "key", host.start("key"))
        assert host.me("key").ending.code
    assert [game.status for game in read_games(database)] == ["abandoned", "finished"]


def test_knowing_a_recruiting_id_does_not_give_its_games(database, study):
    with hosting(database, study()) as host:
        host.join("first", None, "script-1", True)
        with pytest.raises(Refusal, match="joined already"):
            host.join("second", None, "script-1", True)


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


@pytest.mark.parametrize(
    ("changes", "told"),
    [
        ({}, "are computer programs."),
        ({"num_players": 3, "table": {"people": 2}}, "people and computer programs"),
        ({"table": {"people": 2}}, "are other people. A program takes the seat"),
        ({"hide_bots": True, "debrief": "They were bots."}, "are other players."),
    ],
)
def test_people_are_told_whom_they_face_unless_the_file_hides_it(database, study, changes, told):
    with hosting(database, study(**changes)) as host:
        assert told in host.offer().study.company


def test_the_debrief_comes_at_every_ending_of_a_participant(database, study, clock):
    design = {"debrief": "Why we asked.", "games": 1, "screened_out_code": "OUT"}
    with hosting(database, study(**design), clock=clock) as host:
        endings = [take_part(host, "finisher").ending]
        host.join("idle", "idle", None, True), host.start("idle")
        clock.now += 1800
        endings.append(host.me("idle").ending)
    table = {"people": 2, "wait_seconds": 0, "fallback": "finish"}
    second = study(name="Second", table=table, questions=[CHECK], check_tries=1, **design)
    with hosting(database, second) as host:
        for answer in ("pass", "bluff"):
            host.answer(answer, host.join(answer, answer, None, True).form.id, {"cross": answer})
            endings.append(host.wait(answer).ending)
    assert len({ending.text for ending in endings}) == 4
    assert {ending.debrief for ending in endings} == {"Why we asked."}


def test_a_late_game_reads_no_more_rows_than_an_early_one(database, study, monkeypatch):
    monkeypatch.setattr("ciaogiro.play.store._transactions._CHECKPOINT_SECONDS", 600)
    design = study(games=30, max_participants=1, questions=[question("fun", "scale", "game")])
    with hosting(database, design) as host:
        host.join("key", "scripted", None, True)
        transactions, read = host._store.transactions, []
        for connection in (transactions._reader, transactions._writer):
            make = connection.row_factory
            connection.row_factory = lambda *row, make=make: read.append(1) or make(*row)
        between_games = []
        for _ in range(29):
            play_on(host, "key", host.start("key"))
            read.clear()
            host.offer()
            me = host.answer("key", host.me("key").form.id, {"fun": 4})
            between_games.append(len(read))
    assert len(set(between_games[2:])) == 1
    assert [game.number for game in me.games] == list(range(1, 30))
