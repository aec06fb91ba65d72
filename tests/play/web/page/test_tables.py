"""Friends at one table, each in a browser of their own."""

import time
from urllib.parse import urlsplit

from playwright.sync_api import expect

from ciaogiro.play.web._server import running
from tests.play.reporting import read_games
from tests.play.serving import SHORT, hosting, opponents, serving
from tests.play.serving import browser as client
from tests.play.web.page.steps import TURN, play_out, press, skip_guide, survey, take_turns

ASKED = ".choice:enabled"
LINE = "#top .commitment"


def make_table(page, seats=()):
    page.get_by_label("Your nickname").fill("Maker")
    press(page, "Invite friends")
    for seat, who in seats:
        page.get_by_label(f"Seat {seat}").select_option(label=who)
    page.get_by_label("Time for a move").select_option(label="10 minutes")
    press(page, "Make the table")
    return page.inner_text(".address")


def sit(page, nickname):
    page.get_by_label("Your nickname").fill(nickname)
    press(page, "Take a seat")
    return page


def test_friends_and_a_bot_play_on_through_a_restart(visit, database, tmp_path):
    offer = opponents(players=3, bots=["heuristic", "random"], **SHORT)
    with serving(database, offer) as link:
        maker = visit(link)
        address = make_table(maker, [(3, "The bot Joker")])
        expect(maker.locator("ol li")).to_have_text(["Maker (you)", "A free seat", "The bot Joker"])
        friend = sit(visit(f"{address}).", phone=True), "<b>A")
        skip_guide(friend)
        skip_guide(maker).wait_for_selector(ASKED)
        expect(maker.locator(".seats strong")).to_have_text(["You", "<b>A", "Joker"])
        expect(friend.locator(".seats strong")).to_have_text(["Maker", "You", "Joker"])
        expect(friend.locator("#prompt")).to_have_text("Maker is playing…")
        assert [page.locator(".board .die").count() for page in (maker, friend)] == [1, 0]
        survey(maker, tmp_path / "fault.png")
        maker.keyboard.press("2")
        expect(friend.locator("#prompt")).to_have_text("Maker claims a 2. Is it true?")
        late = visit(address)
        expect(late.locator("main")).to_contain_text("This table is full")
    expect(maker.get_by_role("alert")).to_contain_text("connection is lost")
    with serving(database, offer, urlsplit(link).port):
        expect(maker.locator("#notice")).to_be_empty(timeout=15_000)  # Less than a long poll.
        take_turns([maker, friend])
        expect(maker.locator("#notice")).to_be_empty()
        told = [page.locator(".latest p").count() for page in (maker, friend)]
        expect(maker.locator(".record")).to_contain_text("Against <b>A: ")
        maker.get_by_role("link", name="Menu").click()
        for deed in "withdraw", "wait":
            press(friend, "Rematch")
            expect(maker.locator(LINE)).to_contain_text("<b>A asks for a rematch")
            if deed == "withdraw":
                press(friend, "Close the table")
                expect(maker.locator(LINE)).to_be_hidden()
                friend.get_by_role("link", name="Game 1").click()
        press(maker, "Join")
        expect(friend.locator(".seats strong")).to_have_text(["You", "Joker", "Maker"])
    games = read_games(database)[:2]
    assert [game.status for game in games] == ["finished"] * 2
    assert told == [len(games[0].record.moves) + 1] * 2  # With the line on who goes first.


def test_a_bot_takes_over_after_a_warning_and_the_other_finishes(visit, database):
    clock = [time.time]
    with (
        hosting(database, opponents(**SHORT), clock=lambda: clock[0]()) as host,
        running(host) as link,
    ):
        maker = visit(link)
        friend = skip_guide(sit(visit(make_table(maker)), "Friend"))
        expect(maker.get_by_role("timer")).to_contain_text("s left")
        assert maker.locator(".guiding").count() == 1
        began = read_games(database)[0].updated
        clock[0] = lambda: began + 590  # It stands still, however slow the browser is.
        maker.reload()
        expect(maker.get_by_role("timer")).to_contain_text("then a bot takes your seat")
        maker.wait_for_selector(TURN)  # The guide gives way.
        expect(friend.get_by_role("timer")).to_contain_text("Maker: ")
        maker.get_by_role("link", name="home").click()
        expect(maker.locator(LINE)).to_contain_text("Your turn: ")
        expect(maker.locator(".past")).to_contain_text("in progress")
        press(maker, "Rules")
        expect(maker.get_by_role("dialog")).to_contain_text("then a bot takes your seat")
        maker.keyboard.press("Escape")
        clock[0] = lambda: time.time() + 700
        expect(maker.locator(".warning")).to_contain_text("went on without you")
        maker.get_by_role("link", name="Game 1: timed out").click()
        expect(maker.locator(".verdict")).to_have_text("Your time ran out.")
        expect(friend.locator(".latest")).to_contain_text("Maker ran out of time, and a bot")
        expect(friend.locator(".seats strong").first).to_have_text("Maker's bot")
        play_out(friend)
    assert [(g.status, g.left) for g in read_games(database)] == [
        ("abandoned", "timed out"),
        ("finished", None),
    ]


def test_a_table_can_be_left_closed_or_started_with_bots(visit, database):
    with serving(database, opponents("giro", 3)) as link:
        maker = visit(link)
        friend = visit(address := make_table(maker, [(3, "A friend")]))
        sit(friend, "Friend")
        expect(maker.locator("ol li")).to_have_text(["Maker (you)", "Friend", "A free seat"])
        press(friend, "Leave the table")
        expect(maker.locator("ol li").nth(1)).to_have_text("A free seat")
        friend.goto(address)
        press(friend, "Take a seat")
        friend.get_by_role("button", name="Leave the table").wait_for()
        for page in (maker, friend):
            page.get_by_role("link", name="home").click()
            expect(page.locator(LINE)).to_contain_text("waits for 1 more player")
        press(maker, "Invite friends")
        press(maker, "Make the table")
        expect(maker.get_by_role("dialog")).to_contain_text("Its guests are told: Friend")
        press(maker, "Close it")
        expect(friend.locator(LINE)).to_contain_text("was closed")
        friend.goto(maker.inner_text(".address"))
        friend.get_by_role("button", name="Take a seat").wait_for()
        press(maker, "Close the table")
        expect(friend.locator("main")).to_contain_text("This table was closed")
        press(maker, "Invite friends")
        press(maker, "Make the table")
        press(maker, "Start now, with bots")
        play_out(skip_guide(maker), moves=1)


def test_a_maker_at_the_menu_is_called_and_sees_who_has_gone(visit, database, tmp_path):
    with serving(database, opponents("giro", 6)) as link:
        maker = visit(link, phone=True)
        token = make_table(maker, [(3, "A friend")]).rpartition("/")[2]
        maker.get_by_role("link", name="home").click()
        maker.wait_for_selector(LINE)
        for name in "Alessandro", "Alessandra":
            with client(link) as friend:
                friend.post("me", json={"nickname": name})
                friend.post(f"tables/{token}/sit").raise_for_status()
        expect(maker.get_by_role("alert")).to_contain_text("Your game has begun")
        press(maker, "OK")
        skip_guide(maker).locator(ASKED).click()
        expect(maker.locator("#prompt")).to_have_text("Alessandro has lost the connection.")
        names = maker.locator(".seats bdi").all_inner_texts()
        assert [name[-2:] for name in names[1:3]] == ["ro", "ra"] and names[3] == "Hare"
        survey(maker, tmp_path / "fault.png")
