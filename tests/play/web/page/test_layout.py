"""The board, the prompt, every button and the newest sentence are in the window together."""

import shutil

import pytest

from tests.play.serving import SHORT, opponents, serving
from tests.play.web.page.firefox import firefox
from tests.play.web.page.steps import SIZES, TURN, begin, behind, hurry, press, run, survey

# A game, a table size, and what is looked at besides a turn. Both Giro games have one board.
TABLES = [
    ("ciao_ciao", 4, "guide turns end review"),
    ("ciao_ciao", 3, ""),
    ("ciao_ciao", 2, ""),
    ("giro_tactics", 6, "guide end review"),
    *(("giro_tactics", players, "") for players in (5, 4, 3, 2)),
    ("giro", 6, ""),
]
MONEY = {"reward": "money"}
FIREFOX = shutil.which("firefox-esr") or shutil.which("firefox")


def click(page, selector, text=""):
    run(page, f"(await _found({selector!r}, {text!r})).click();")


def wait_for(page, selector):
    run(page, f"await _found({selector!r});")


def go(page, place, selector):
    run(page, f"document.querySelector('main').replaceChildren(); location.hash = {place!r};")
    wait_for(page, selector)


def assert_still(*turns):
    """Rows of as many buttons are in the same places, and all rows are at one height."""
    for size in SIZES:
        rows = [row for turn in turns for row in turn[size]]
        assert len({(y, height) for row in rows for _, y, _, height in row}) == 1, size
        assert len(set(map(str, rows))) == len(set(map(len, rows))), size


def offer(tables):
    """The short bridge takes the same room and is quick to review. Money has the longest ending."""
    bridges = {2: SHORT, 3: {}, 4: {}}
    return [
        opponents(game, size, ["random"], **bridges[size] if "ciao" in game else MONEY)[0]
        for game, size, _ in tables
    ]


def check_states(page, tables, picture):
    """Play each table in one page, which is resized rather than opened seven times."""
    wait_for(page, "[name=nickname]")
    with behind(page) as client:
        client.post("me", json={"nickname": "scripted"}).raise_for_status()
        for entry, (*_, more) in zip(client.get("offer").json()["opponents"], tables, strict=True):
            number = client.post("games", json={"opponent": entry["id"]}).json()["number"]
            go(page, f"game/{number}", ".controls button")
            if "guide" in more:
                survey(page, picture)
            run(page, "document.querySelector('.guiding .choices button')?.click();")
            turns = []
            # A table's first turns hold both an announcement and an answer.
            for _ in range(3 if "turns" in more else 1):
                if turns:
                    click(page, ".choice:enabled")
                wait_for(page, TURN)
                turns.append(survey(page, picture))
            assert_still(*turns)
            hurry(client, number)
            if "end" in more:
                go(page, "", "h1")
                go(page, f"game/{number}", ".verdict")
                survey(page, picture)
            if "review" in more:
                go(page, f"review/{number}", ".stepper")
                assert_still(survey(page, picture, steps=[1, 2, 3, 4, 10_000]))


def test_every_table_fits_every_window_in_chromium(visit, database, tmp_path):
    with serving(database, offer(TABLES)) as link:
        check_states(visit(link), TABLES, tmp_path / "fault.png")


@pytest.mark.skipif(not FIREFOX, reason="no Firefox on the PATH")
def test_both_boards_fit_every_window_in_firefox(database, tmp_path):
    tables = [("ciao_ciao", 2, "review"), ("giro_tactics", 6, "end")]
    with serving(database, offer(tables)) as link, firefox(FIREFOX, tmp_path) as tab:
        tab.goto(link)
        check_states(tab, tables, tmp_path / "fault.png")


def test_the_longest_words_fit_and_the_list_of_moves_pushes_nothing_away(visit, database, tmp_path):
    sentence = (
        "Hare played 6 and 6, bounced off the finish, rode 2 aces, and reached 42 (refreshment: "
        "back to 30), paying 1. Lynx lost square 30 and went to 60, paying 1."
    )

    def lengthen(route):
        shown = route.fetch().json()
        shown["sentences"][-1] = sentence
        for choice in shown["legal"]:
            choice["hint"] = "6+6, bounce, ace to 42, back to 30, swap with Lynx"
        route.fulfill(json=shown)

    with serving(database, opponents("giro_tactics", 6)) as link:
        page = begin(visit(link))
        before = survey(page)
        page.route("**/moves*", lengthen)
        page.locator(".choice").first.click()
        page.wait_for_selector(".choice:enabled:has-text('swap with Lynx')")
        assert page.inner_text(".latest p:last-child").startswith(sentence)
        page.set_viewport_size({"width": 750, "height": 342})
        press(page, "Moves")
        assert page.locator("dialog li").first.inner_text() == sentence
        press(page, "Close")
        assert_still(before, survey(page, tmp_path / "fault.png"))


def test_the_longest_warnings_fit_on_four_buttons_and_move_none(visit, database, tmp_path):
    def warn(route):
        shown = route.fetch().json()
        shown["prompt"] = "You rolled a cross, and the game is at stake. What do you say?"
        for choice in shown["legal"]:
            choice |= {"hint": "the truth: may draw or lose the game", "risky": True}
        route.fulfill(json=shown)

    with serving(database, opponents(players=4)) as link:
        page = begin(visit(link))
        with behind(page) as client:
            hurry(client, 1, until=lambda shown: len(shown["legal"]) == 4)
        go(page, "game/1/0", ".choice:enabled")
        before = survey(page)
        page.route("**/games/1?*", warn)
        go(page, "game/1", ".choice:enabled")
        assert page.locator(".choice.bold:has-text('lose the game')").count() == 4
        assert_still(before, survey(page, tmp_path / "fault.png"))
