"""A study in the page, from its consent to its code. Only scripts take part."""

import time
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from ciaogiro.play.store._erasure import forget
from ciaogiro.play.store._store import Store
from ciaogiro.play.study._design import Study
from ciaogiro.play.study._participants import issue_resume_token
from ciaogiro.play.web._server import running
from tests.play.proxy import CADDY, PASSWORD, USER, proxied
from tests.play.reporting import read_games
from tests.play.serving import hosting, serving, write_study
from tests.play.web.page.steps import TURN, own_moves, play_out, press, skip_guide, take_turns

CHECK = {"id": "cross", "when": "before", "kind": "choice", "text": "On a cross you must:"}
CHECK |= {"choices": ["pass", "bluff"], "correct": "bluff"}
TOO_LONG = "Please shorten this to 1000 characters. It has 1001."
BLOCK_STORAGE = """for (const name of ["localStorage", "sessionStorage"])
    Object.defineProperty(window, name, { get() { throw new DOMException("Blocked"); } })"""


@pytest.fixture
def study(tmp_path):
    def study(**changes):
        usual = {"games": 1, "practice_games": 0, "id_parameter": "PID", "bots": ["random"]}
        return Study.read(write_study(tmp_path, **usual | changes))

    return study


def agree(page, nickname=None):
    if nickname:
        page.get_by_label("Your nickname").fill(nickname)
    page.get_by_label("I agree").check()
    press(page, "Take part")
    return page


def read(database, what):
    with Store(database, write=False, create=False) as store, store.reading():
        return list(what(store))


def test_a_study_goes_through_its_check_games_and_questions_to_its_link(visit, database, study):
    asked = [
        {"id": "age", "when": "before", "kind": "number", "text": "Age", "min": 18},
        CHECK,
        {"id": "fun", "when": "game", "kind": "scale", "text": "Fun?", "labels": ["no", "very"]}
        | {"min": 0, "max": 10},
        {"id": "hand", "when": "end", "kind": "choice", "text": "Hand?", "required": False}
        | {"choices": ["left", "right"]},
        {"id": "more", "when": "end", "kind": "text", "text": "<b>More?</b>", "required": False},
    ]
    offer = study(
        practice_games=1,
        questions=asked,
        link_parameters=["SESSION"],
        bonus={"per_win": 0.25, "currency": "£"},
        debrief="Why we asked.",
        completion_link="https://recruit.invalid/done?cc={code}&s={SESSION}",
    )
    with serving(database, offer) as link:
        page = visit(f"{link}?pid=script-1&SESSION=s7", phone=True)
        expect(page.locator(".consent p").last).to_have_text("Only scripts take part.")
        assert "are computer programs" in page.inner_text("main")
        assert "£0.25 for each game" in page.inner_text("main")
        press(page, "Take part")
        assert page.locator(".agree input:invalid").count() == 1
        agree(page).get_by_label("Age").press_sequentially("2 hours")
        expect(page.get_by_label("Age")).to_have_value("2 hours")
        page.get_by_label("Age").fill("30,500")
        page.reload()
        press(page, "Continue")
        assert "30500" in page.get_by_label("Age").evaluate("field => field.validationMessage")
        page.get_by_label("Age").fill("30,5")
        press(page, "Continue")
        page.get_by_label("pass").check()
        assert "How to play" in page.inner_text("main")
        press(page, "Continue")
        expect(page.locator(".wrong")).to_be_visible()
        page.get_by_label("bluff").check()
        press(page, "Continue")
        for name in "practice 1", "game 1":
            press(page, f"Start {name}")
            play_out(skip_guide(page) if name == "practice 1" else page)
            assert page.get_by_role("link", name="Review").count() == 0
            page.get_by_role("link", name="Continue").click()
        page.get_by_label("6").check()
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        assert len({point.bounding_box()["y"] for point in page.locator(".option").all()}) == 1
        press(page, "Continue")
        page.get_by_label("left").check()
        press(page, "Clear my answer")
        page.get_by_label("<b>More?</b>").fill("r" * 1001)
        page.reload()
        expect(page.locator(".excess")).to_have_text(TOO_LONG)
        page.get_by_label("<b>More?</b>").fill("rrr")
        press(page, "Continue")
        code = page.inner_text(".code[translate=no]")
        assert page.inner_text(".debrief") == "Why we asked." and "£" in page.inner_text(".bonus")
        onward = page.get_by_role("link", name="recruiting site").get_attribute("href")
        assert onward == f"https://recruit.invalid/done?cc={code}&s=s7"
        page.get_by_role("link", name="Review game 1").click()
        expect(page.locator(".stepper")).to_be_visible()
    [person] = read(database, Store.participants)
    assert (person.recruiting_id, person.completion_code) == ("script-1", code)
    answers = [(one.question, one.value) for one in read(database, Store.answers)]
    assert answers == [
        ("age", 30.5),
        ("cross", "pass"),
        ("cross", "bluff"),
        ("fun", 6),
        ("hand", None),
        ("more", "rrr"),
    ]


def test_no_id_declining_and_failing_the_check_each_have_their_own_end(visit, database, study):
    codes = {"declined_code": "NOPE", "screened_out_code": "OUT"}
    with serving(
        database, study(require_id=True, questions=[CHECK], check_tries=1, **codes)
    ) as link:
        page = visit(link)
        expect(page.locator("main")).to_contain_text("no participant id")
        page.goto(f"{link}?PID=script-1")
        press(page, "No, thank you")
        expect(page.locator(".code")).to_have_text("NOPE")
        assert "Enter this code on the site that sent you" in page.inner_text("main")
        assert read(database, Store.participants) == []
        page.reload()
        agree(page).get_by_label("pass").check()
        press(page, "Continue")
        expect(page.locator(".code")).to_have_text("OUT")


def test_nobody_is_recorded_as_agreeing_to_a_text_that_they_did_not_see(visit, database, study):
    with serving(database, study(consent="First wording.")) as link:
        page = visit(f"{link}?PID=script-1")
        page.wait_for_selector(".consent")
    with serving(database, study(consent="Second wording."), urlsplit(link).port):
        agree(page).wait_for_selector(".whose")
    assert [one.consent for one in read(database, Store.participants)] == ["First wording."]


def test_people_who_share_a_browser_are_never_mixed(visit, database, study):
    with serving(database, study()) as link:
        page = agree(visit(f"{link}?PID=script-1"))
        expect(page.locator(".whose")).to_contain_text("script-1")
        page.goto(link)
        expect(page.locator("main")).to_contain_text(
            "last used by the participant with the id script-1"
        )
        page.get_by_role("link", name="That is my id").click()
        expect(page.locator(".whose")).to_contain_text("script-1")
        page.goto(link)
        press(page, "I am somebody else")
        page.goto(f"{link}?PID=script-2")  # Who reads the consent, and goes away.
        page.wait_for_selector(".consent")
        page.goto(link)
        expect(agree(page, "script with no id").locator(".whose")).to_contain_text("with no id")
        page.goto(f"{link}?PID=script-2")
        expect(agree(page).locator(".whose")).to_contain_text("script-2")
    people = [one.recruiting_id for one in read(database, Store.participants)]
    assert people == ["script-1", None, "script-2"]


def test_blocked_storage_is_warned_of_and_a_reload_goes_on(visit, database, study):
    with serving(database, study()) as link:
        page = visit(
            f"{link}?PID=script-1", before=lambda page: page.add_init_script(BLOCK_STORAGE)
        )
        expect(page.locator(".warning")).to_contain_text("blocks storage")
        agree(page).wait_for_selector(".whose")
        page.reload()
        press(page, "Start game 1")
        skip_guide(page).wait_for_selector(TURN)
        page.reload()
        play_out(page)
        page.get_by_role("link", name="Continue").click()
        expect(page.locator(".code")).to_be_visible()


def test_a_time_out_is_told_and_leads_to_the_code(visit, database, study):
    late = [0]
    with (
        hosting(database, study(), clock=lambda: time.time() + late[0]) as host,
        running(host) as link,
    ):
        page = agree(visit(f"{link}?PID=script-1"))
        press(page, "Start game 1")
        play_out(skip_guide(page), moves=1)
        page.get_by_role("link", name="home").click()
        onward = page.get_by_role("link", name="Go on with game 1")
        expect(onward).to_be_visible()
        late[0] = 24 * 3600
        onward.click()
        expect(page.locator(".verdict")).to_have_text("Your time ran out.")
        page.get_by_role("link", name="Continue").click()
        expect(page.locator(".code")).to_be_visible()
        assert "Game 1: timed out" in page.inner_text("main")


def test_someone_erased_with_the_page_open_is_told(visit, database, study):
    with serving(database, study()) as link:
        page = agree(visit(f"{link}?PID=script-1"))
        press(page, "Start game 1")
        skip_guide(page).wait_for_selector(TURN)
        with Store(database) as store:
            forget(store, 1)
        page.locator(".choice").first.click()
        expect(page.locator(".warning")).to_contain_text("erased")
        press(page, "Start afresh, as a new participant")
        page.wait_for_selector(".consent")


def test_the_researchers_link_goes_on_in_another_browser(visit, database, study):
    with serving(database, study()) as link:
        old = agree(visit(f"{link}?PID=script-1"))
        press(old, "Start game 1")
        play_out(skip_guide(old), moves=1)
        with Store(database) as store:
            token = issue_resume_token(store, 1)
        new = visit(f"{link}#resume/{token}")
        new.route("**/resume", lambda route: route.fetch() and route.abort(), times=1)
        press(new, "Go on here")  # The answer is lost.
        expect(new.locator("#notice")).to_contain_text("cannot be reached")
        new.reload()
        expect(new.locator(".whose")).to_contain_text("script-1")
        new.goto(f"{link}#resume/{token}")
        expect(new.locator(".whose")).to_contain_text("script-1")
        new.goto(f"{link}?PID=script-1")
        new.get_by_role("link", name="Go on with game 1").click()
        new.wait_for_selector(TURN)
        assert new.inner_text("#prompt") == old.inner_text("#prompt")
        old.locator(".choice").first.click()
        expect(old.locator(".warning")).to_contain_text("another browser")


def test_a_link_warns_before_it_takes_another_persons_place(visit, database, study):
    with serving(database, study()) as link:
        agree(visit(link), "Ann").wait_for_selector(".whose")
        page = agree(visit(link), "Ben")
        page.wait_for_selector(".whose")
        with Store(database) as store:
            token = issue_resume_token(store, 1)
        page.goto(f"{link}#resume/{token}")
        expect(page.locator(".warning")).to_contain_text("Ben has played in this browser")
        page.get_by_role("link", name="Cancel").click()
        expect(page.locator(".whose")).to_contain_text("Ben")


def test_a_waiting_room_seats_two_with_a_bot_and_asks_which_it_was(visit, database, study):
    question = {"id": "bot", "when": "game", "kind": "bot_seat", "text": "Which was the bot?"}
    race = {"game": "giro", "settings": {"max_turns": 3}, "num_players": 3}
    offer = study(**race, table={"people": 2, "move_seconds": 600}, questions=[question])
    with serving(database, offer) as link:
        pages = [agree(visit(f"{link}?PID=script-{number}")) for number in (1, 2)]
        for page in pages:  # The first has left when the second comes.
            press(page, "Start game 1")
            expect(skip_guide(page).get_by_role("timer")).to_contain_text("The wait ends within")
            if page is pages[0]:
                press(page, "Leave the waiting room")
                page.wait_for_selector(".whose")
        press(pages[0], "Start game 1")
        for page in pages:
            page.wait_for_selector(".seats")
            assert page.locator(".seats em, .guiding").count() == 0
        pages[0].goto(link + "?PID=script-1")  # It leads back to the table.
        take_turns(pages)
        page.get_by_role("link", name="Continue").click()
        expect(page.locator(".option")).to_have_text(["Fox", "Owl"])
        page.get_by_label("Owl").check()
        press(page, "Continue")
        expect(page.locator(".code")).to_be_visible()
    first, second = read_games(database)
    [answer] = read(database, Store.answers)
    guesser = first if first.participant == answer.participant else second
    assert first.table == second.table and answer.value == (guesser.record.seat + 2) % 3


@pytest.mark.skipif(not CADDY, reason="Caddy is not installed")
def test_it_plays_behind_a_password_under_a_path_with_no_slash(visit, database, study, tmp_path):
    with serving(database, study()) as upstream, proxied(upstream, tmp_path) as link:

        def without_redirect(page):
            """Unlike the Caddyfile, many proxies serve the path as it is."""
            page.route(f"{link}?*", lambda route: route.fulfill(response=route.fetch(url=upstream)))

        password = {"username": USER, "password": PASSWORD}
        options = {"http_credentials": password, "ignore_https_errors": True}
        page = visit(f"{link}?PID=script-1", before=without_redirect, **options)
        press(agree(page), "Start game 1")
        play_out(skip_guide(page), moves=1)
        assert page.url == f"{link}/?PID=script-1#game/1"
    assert len(own_moves(database)) == 1
