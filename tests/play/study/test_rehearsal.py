"""`ciaogiro study rehearse`."""

from collections import Counter

from ciaogiro.play.store._store import Store
from tests.play.reporting import rows
from tests.play.serving import hosting, play_on, write_study
from tests.play.study.test_planning import QUESTIONS


def test_a_rehearsal_goes_from_the_link_to_the_code(run, database, report, tmp_path):
    recruiting = {"require_id": True, "id_parameter": "PID", "link_parameters": ["SESSION"]}
    design = {"order": "blocks", "practice_games": 1, "max_participants": 4} | recruiting
    link = "https://example.org/?cc={code}&s={SESSION}"
    flags = "rehearse", "--people", 5, "--db", database
    done = run(*flags, questions=QUESTIONS, completion_code="C1", completion_link=link, **design)
    assert [done[key] for key in ("finished", "turned_away", "games")] == [4, 1, 12]
    assert done["ending"]["link"] == "https://example.org/?cc=C1&s=scripted"
    result = report(database, "--csv", tmp_path / "games.csv")
    assert result["scripted"] and result["contrasts"][0]["people"] == 4
    answers = [(e["id"], e["bot"], e["answers"]) for e in result["studies"][0]["answers"]]
    assert answers[2:5] == [("debt", None, 4), ("fun", "heuristic", 4), ("fun", "random", 4)]
    counted = [row for row in rows(tmp_path / "games.csv") if row["practice"] == "0"]
    assert len({(row["bot"], row["seat"], row["block"]) for row in counted}) == 8


def test_a_seed_repeats_a_rehearsal(run, report, tmp_path):
    scores = []
    for name, seed in (("a", 1), ("b", 1), ("c", 2)):
        run("rehearse", "--people", 2, "--db", tmp_path / name, "--seed", seed)
        scores.append(report(tmp_path / name)["contrasts"])
    assert scores[0] == scores[1] != scores[2]


def test_a_rehearsal_in_a_studys_database_leaves_its_report_alone(run, study, database, report):
    with hosting(database, study()) as host:
        host.join("key", "a script by the front door", None, True)
        play_on(host, "key", host.start("key"))
    before = report(database)
    run("rehearse", "--people", 2, "--db", database)
    assert report(database) == before | {"other_games": 4}
    assert report(database, "--scripted")["games"] == 4


def test_scripted_players_share_tables_and_guess_at_the_bot(run, database, report):
    guess = {"id": "who", "kind": "bot_seat", "when": "game"}
    table = {"num_players": 3, "table": {"people": 2}, "bots": ["heuristic"]}
    assert (
        run("rehearse", "--people", 2, "--db", database, questions=[guess], **table)["games"] == 4
    )
    with Store(database) as store, store.reading():
        assert Counter(game.table for game in store.each_game()) == {1: 2, 2: 2}
    [bot] = report(database)["bots"]
    assert (bot["people_at_table"], bot["recognised"]["guesses"]) == (2, 4)


def test_rehearsals_of_two_designs_are_never_pooled(run, ciaogiro, database, report, tmp_path):
    run("rehearse", "--people", 2, "--db", database, games=2)
    run("rehearse", "--people", 1, "--db", database, games=2, consent="Reworded.")
    refused = ciaogiro("study", "rehearse", write_study(tmp_path, games=4), "--db", database)
    assert refused.status == 2 and "--db" in refused.err
    assert report(database)["games"] == 6
