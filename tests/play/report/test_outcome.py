"""What a study's bots are compared by, and when they are not compared."""

import random
import re

import pytest
from scipy import stats

from ciaogiro.play import load_results
from tests.play.serving import hosting, play_on, take_part


def test_a_habit_as_the_outcome_leads_the_contrast_the_table_and_the_methods(
    database, study, report, tmp_path
):
    with hosting(database, study(outcome="challenges", games=4)) as host:
        rng = random.Random(0)
        for key in "ABCDEFGH":
            host.join(key, key, None, True)
            for _ in range(4):
                shown = host.start(key)
                while shown.legal:
                    action = rng.choice(shown.legal)["action"]
                    shown = host.move(key, shown.number, shown.step, action)
    result = report(database, "--markdown", tmp_path / "t.md", "--html", tmp_path / "r.html")
    [main], text = result["contrasts"], (tmp_path / "t.md").read_text("utf-8")
    decisions = load_results(database).decisions
    own = decisions.groupby(["participant", "bot"]).challenge.mean().unstack().astype(float)
    expected = stats.ttest_rel(own.heuristic, own.random)
    assert (result["format"], main["outcome"], main["people"]) == (2, "challenges", 8)
    assert main["interval"] == pytest.approx(list(expected.confidence_interval()))
    assert main["p_value"] == pytest.approx(expected.pvalue)
    assert [
        (entry["outcome"], entry["comparisons"]) for entry in result["secondary_contrasts"]
    ] == [(key, 4) for key in ("reward", "bluffs", "bluffs_by_choice", "right_challenges")]
    _, rates, difference, secondary, methods = re.split(r"\*\*\w+\.\*\*", text)
    assert f"| heuristic | 8 | 16 | {own.heuristic.mean():.3f} (" in rates
    assert f"| {main['difference']:+.3f} (" in difference and "| adjusted reward |" in secondary
    assert (
        "main outcome, fixed with the design, was each participant's rate of challenges" in methods
    )


@pytest.mark.parametrize("outcome", ["reward", "bluffs"])
@pytest.mark.parametrize(
    ("changes", "finishers", "leavers"),
    [({}, "A", ""), ({"order": "blocks"}, "A", "BCDE"), ({"assignment": "between"}, "ABC", "")],
)
def test_too_few_people_give_no_comparison(
    changes, finishers, leavers, outcome, database, study, report, ciaogiro, tmp_path
):
    with hosting(database, study(games=4, outcome=outcome, **changes)) as host:
        for key in finishers:
            take_part(host, key)
        for key in leavers:
            host.join(key, key, None, True)
            play_on(host, key, host.start(key))
    result = report(database, "--markdown", tmp_path / "t.md")
    assert len(result["bots"]) == 2 and result["contrasts"] == result["secondary_contrasts"] == []
    for text in (ciaogiro("report", "--db", database).out, (tmp_path / "t.md").read_text("utf-8")):
        assert "Too few have played" in text and "Welch" not in text and " minus " not in text


def test_leaving_after_the_practice_game_is_called_that(database, study, clock, ciaogiro):
    with hosting(database, study(practice_games=1), clock=clock) as host:
        host.join("A", "A", None, True)
        play_on(host, "A", host.start("A"))
    out = ciaogiro("report", "--db", database).out
    assert "for leaving before the counted games" in out and "no move" not in out
