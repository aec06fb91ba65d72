"""`ciaogiro study plan`."""

import numpy as np
import pytest
from scipy import stats

from ciaogiro.evaluation import scripted_study
from tests.play.serving import SHORT, write_study

QUESTIONS = [
    {"id": "rule", "kind": "choice", "when": "before", "choices": [*"abcdef"], "correct": "e"},
    {"id": "age", "kind": "number", "when": "before", "min": 18},
    {"id": "debt", "kind": "number", "when": "end", "max": -0.5},
    {"id": "fun", "kind": "scale", "when": "block"},
    {"id": "notes", "kind": "text", "when": "end"},
]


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


@pytest.mark.parametrize(("assignment", "each"), [("within", 1), ("between", 2)])
def test_the_plan_for_a_habit_is_the_textbook_size_where_the_habit_really_differs(
    assignment, each, run
):
    plan = run("plan", "--sample", 600, assignment=assignment, outcome="challenges")
    games = scripted_study(["crowd"] * 600, ["heuristic", "random"], games=each, seed=9, **SHORT)
    (times, chances), (others, offered) = (
        g.habits[:, 2].reshape(each, -1, 2).sum(axis=0).T for g in games
    )
    more = np.random.default_rng(0).binomial(offered - others, 0.1 / (1 - plan["bots"][1]["rate"]))
    first, second = times / chances, (others + more) / offered
    spread = np.var(first - second) if each == 1 else 2 * (first.var() + second.var())
    textbook = spread * (stats.norm.ppf([0.975, 0.8]).sum() / 0.1) ** 2
    assert plan["outcome"] == "challenges" and plan["people"] == pytest.approx(textbook, rel=0.2)


def test_a_plan_shows_no_difference_that_a_rate_cannot_have(run):
    plan = run("plan", "--sample", 20, "--difference", 0.4, outcome="challenges")
    assert [row["difference"] for row in plan["by_difference"]] == [0.2, 0.4]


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
    out = ciaogiro("study", "plan", study, "--sample", 20, "--difference", 1e-4).out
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
        ("plan --difference 5", {"outcome": "bluffs"}, "0.05 is 5 points"),
        ("plan", {"outcome": "bluffs", "bots": ["nash"]}, "this study has only one"),
        ("plan", {"outcome": "bluff"}, "Did you mean 'bluffs'"),
        ("rehearse", {"game": "giro", "settings": {}, "outcome": "bluffs"}, "Known: reward."),
        ("rehearse --people 0", {}, "--people must be"),
        ("rehearse", {"bots": ["bets"]}, "Did you mean 'best'"),
    ],
)
def test_a_mistake_is_named_and_leaves_no_file(
    line, changes, cause, tmp_path, monkeypatch, ciaogiro
):
    monkeypatch.chdir(tmp_path)
    study = write_study(tmp_path, **changes)
    status, _, err = ciaogiro("study", *line.split(), study)
    assert status == 2 and cause in err and list(tmp_path.iterdir()) == [study]
