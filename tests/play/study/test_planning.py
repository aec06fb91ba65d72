"""`ciaogiro plan` and `ciaogiro rehearse`."""

import json
from collections import Counter

import numpy as np
import pytest
from scipy import stats

from ciaogiro.evaluation import scripted_study
from ciaogiro.play.store._store import Store
from tests.play.reporting import rows
from tests.play.serving import SHORT, hosting, play_on, write_study

QUESTIONS = [
    {"id": "rule", "kind": "choice", "when": "before", "choices": [*"abcdef"], "correct": "e"},
    {"id": "age", "kind": "number", "when": "before", "min": 18},
    {"id": "debt", "kind": "number", "when": "end", "max": -0.5},
    {"id": "fun", "kind": "scale", "when": "block"},
    {"id": "notes", "kind": "text", "when": "end"},
]


@pytest.fixture
def run(tmp_path, ciaogiro):
    def command(name, *flags, questions=(), **changes):
        asked = [question | {"text": "?"} for question in questions]
        study = write_study(tmp_path, questions=asked, **changes)
        status, out, err = ciaogiro(name, study, *flags, "--json")
        assert status == 0, err
        return json.loads(out)

    return command


@pytest.mark.parametrize(("assignment", "each"), [("within", 1), ("between", 2)])
def test_the_plan_is_the_textbook_size_for_other_members_of_the_crowd(assignment, each, run):
    plan = run("plan", "--sample", 500, "--difference", 0.2, assignment=assignment)
    games = scripted_study(["crowd"] * 500, ["heuristic", "random"], games=each, seed=9, **SHORT)
    for key, adjusted in (("people", True), ("people_raw", False)):
        first, second = (g.scores("reward", adjusted).reshape(each, -1).mean(axis=0) for g in games)
        spread = np.var(first - second) if each == 1 else 2 * (first.var() + second.var())
        textbook = spread * (stats.norm.ppf([0.975, 0.8]).sum() / 0.2) ** 2
        assert plan[key] == pytest.approx(textbook, rel=0.2) and plan[key] % 4 == 0
    assert [row["people"] for row in plan["by_difference"]] == pytest.approx(
        [4 * plan["people"], plan["people"], plan["people"] / 4], rel=0.2
    )


def test_the_plans_time_follows_the_moves_and_the_questions(run):
    quick, slow = (run("plan", "--sample", 20, "--thinking", s)["minutes"] for s in (0, 60))
    asking = run("plan", "--sample", 20, "--thinking", 0, questions=QUESTIONS[1:4])["minutes"]
    assert 2 * 2 < slow - quick < 2 * 12  # A minute for each of a person's moves in two games.
    assert asking - quick == pytest.approx(0.5)


def test_the_plan_gives_the_chance_at_the_cap_and_allows_for_more_bots(run):
    flags = "plan", "--sample", 60, "--difference", 0.3
    two = run(*flags)["people"]
    below, at = (run(*flags, max_participants=cap) for cap in (two - 4, two))
    assert below["power_at_max_participants"] < 0.8 <= at["power_at_max_participants"]
    three = run(*flags, bots=["heuristic", "random", "nash"], games=3)
    assert three["comparisons"] == 3 and three["people"] > two


def test_the_plan_covers_shared_tables_one_bot_and_a_game_with_no_crowd(run, tmp_path, ciaogiro):
    shared = run("plan", "--sample", 24, num_players=3, table={"people": 2})
    assert shared["people"] % 4 == 0 and shared["simulated_players"] == 32
    race = {"finish": 13, "aces": [], "openings": [], "black_squares": []}
    study = write_study(tmp_path, game="giro_tactics", settings=race, bots=["random"])
    out = ciaogiro("plan", study, "--sample", 20, "--difference", 1e-4).out
    assert "needs over 100,000 people" in out and "between people and the bot" in out
    assert "scripted players (heuristic, random)" in out


@pytest.mark.parametrize(
    ("line", "changes", "cause"),
    [
        ("plan --difference 0", {}, "--difference must be"),
        ("plan --difference nan", {}, "--difference must be"),
        ("plan --power 80", {}, "such as 0.8"),
        ("plan", {"game": "giro", "settings": {}}, "giro has no choices"),
        ("plan", {"table": {"people": 2}}, "no bot"),
        ("rehearse --people 0", {}, "--people must be"),
        ("rehearse", {"bots": ["bets"]}, "Did you mean 'best'"),
    ],
)
def test_a_mistake_is_named_and_leaves_no_file(
    line, changes, cause, tmp_path, monkeypatch, ciaogiro
):
    monkeypatch.chdir(tmp_path)
    study = write_study(tmp_path, **changes)
    status, _, err = ciaogiro(*line.split(), study)
    assert status == 2 and cause in err and list(tmp_path.iterdir()) == [study]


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
