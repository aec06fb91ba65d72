"""Every sentence of the methods is true of the study's design."""

import re

import pytest

from tests.play.serving import hosting, take_part
from tests.play.sessions.steps import play_together
from tests.play.study.test_waiting_room import wait_together

THREE = ["heuristic", "random", "nash"]
DESIGNS = [
    ({}, "divided among the bots evenly", "table"),
    ({"games": 1}, "assigned to one bot", "divided"),
    ({"games": 3}, "as evenly as their number allows", "assigned"),
    ({"bots": THREE}, "assigned 2 of the 3 bots", "divided"),
    ({"bots": ["random"]}, "The bot in these games was random, whose name was", "assigned"),
    (
        {"hide_bots": True, "debrief": "Bots."},
        'only that they would face "other players"',
        "beforehand",
    ),
    ({"bonus": {"per_win": 0.5, "currency": "EUR"}}, "bonus of 0.50 EUR for each win", "table"),
    ({"num_players": 3, "table": {"people": 2}}, "a bot that its players had met least", "divided"),
    (
        {"table": {"people": 2}},
        "2 people, anonymously, and no bot.",
        "in these games|each bot|divided|met least",
    ),
]


@pytest.mark.parametrize(("changes", "true", "false"), DESIGNS)
def test_the_methods_fit_the_design(database, study, clock, report, tmp_path, changes, true, false):
    with hosting(database, study(**changes), clock=clock) as host:
        if "table" in changes:
            for number in (1, 2):
                wait_together(host, "AB")
                play_together(host, clock, "AB", number)
        for key in "AB":
            take_part(host, key)
    result = report(database, "--markdown", tmp_path / "t.md")
    text = (tmp_path / "t.md").read_text("utf-8")
    assert true in text and not re.search(false, text.partition("**Methods.**")[2])
    if "no bot" in true:
        [only] = result["bots"]
        assert (only["bot"], only["tables"]) == ("no bot", 2) and "each bot" not in text
