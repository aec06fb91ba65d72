"""One person against bots: that the page plays the stored game, whatever goes wrong."""

import re
from importlib.resources import files
from itertools import pairwise
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from ciaogiro.evaluation.records._replay import replay
from ciaogiro.play.common._terms import seat_names
from tests.play.reporting import read_games
from tests.play.serving import SHORT, opponents, serving
from tests.play.web.page.steps import (
    TURN,
    begin,
    behind,
    hurry,
    leave,
    own_moves,
    play_out,
    press,
    skip_guide,
)

LAP = {"finish": 20, "aces": [9], "openings": [], "black_squares": [{"square": 7, "go_to": 12}]}


def press_its_key(page, choice):
    page.keyboard.press(choice.get_attribute("aria-keyshortcuts"))


def tap_in_place(page, choice):
    expect(choice).not_to_contain_class("guarded")
    box = choice.bounding_box()
    page.touchscreen.tap(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)


def names_in(record):
    """Rookie plays under its own name, unless the game is pure luck."""
    players = record.game.num_players
    if not record.game.has_choices:
        return seat_names(players, record.seat)
    names = [f"Rookie {letter}" for letter in "ABCDE"[: players - 1]] if players > 2 else ["Rookie"]
    names.insert(record.seat, "You")
    return names


def assert_shows_the_stored_game(page, database):
    record = read_games(database)[-1].record
    game, view = record.game, replay(record).end.view(None)
    names = names_in(record)
    places, first = (".plank", 1) if game.name == "ciao_ciao" else (".square", 0)
    for name, position in zip(names, view["positions"], strict=True):
        if position:
            piece = page.locator(f"[data-piece='{name}']").bounding_box()
            place = page.locator(places).nth(position - first).bounding_box()
            assert 0 < piece["x"] + piece["width"] / 2 - place["x"] < place["width"]
            assert 0 < piece["y"] + piece["height"] * 0.7 - place["y"] < place["height"]
    sentence = game.narrate(view["history"][-1], names)
    assert page.locator(".latest p").last.text_content().startswith(sentence)
    return {names[seat] for seat in view["winners"] or []}


@pytest.mark.parametrize(
    ("game", "players", "phone"),
    [
        ("ciao_ciao", 2, False),
        ("ciao_ciao", 4, True),
        ("giro", 6, False),
        ("giro_tactics", 2, True),
    ],
)
def test_a_game_is_chosen_and_played_to_its_end(visit, database, game, players, phone):
    tables = dict.fromkeys([("giro", 3), (game, 3), (game, players)])
    offer = [opponents(*table, **SHORT if "ciao" in table[0] else LAP)[0] for table in tables]
    with serving(database, offer) as link:
        page = visit(link, phone)
        page.check(f"[name=game][value={game}]")
        page.check(f"[name=players][value='{players}']")
        play_out(begin(page), tap_in_place if phone else press_its_key)
        winners, verdict = assert_shows_the_stored_game(page, database), page.inner_text(".verdict")
        assert set(page.locator(".verdict bdi[translate=no]").all_inner_texts()) == winners - {
            "You"
        }
        assert verdict.startswith("You lose") == ("You" not in winners)
        assert page.get_by_role("link", name="Review").count() == 1
        outcome = {"You lo": "0 won, 1 lost", "You wi": "1 won, 0 lost"}.get(verdict[:6], "1 drawn")
        expect(page.locator(".record")).to_contain_text(outcome)
        page.get_by_role("button", name="Rematch").evaluate("one => (one.click(), one.click())")
        expect(page.locator(".title p")).to_contain_text("game 2", ignore_case=True)
        expect(page.locator("#notice")).to_be_hidden()
        page.wait_for_selector(".choice:enabled")  # With no guide this time.
        assert ("Against Rookie" in page.inner_text(".title")) == (game != "giro")
    first, second = read_games(database)
    assert (first.record.game.name, first.record.game.num_players) == (game, players)
    assert (first.status, second.opponent_id) == ("finished", first.opponent_id)


def test_a_newcomer_on_a_phone_sees_every_opponent_and_gets_an_easy_one_in_a_tap(visit, database):
    offer = [*opponents(players=4, bots=["best", "heuristic", "random"]), *opponents("giro")]
    with serving(database, offer) as link:
        page = visit(link, phone=True)
        bar = page.wait_for_selector(".onward").bounding_box()
        options = page.locator(".opponents .option")
        assert options.locator("strong").all_inner_texts() == ["Joker", "Rookie", "Champ"]
        assert all(
            (box := one.bounding_box())["y"] + box["height"] < bar["y"] for one in options.all()
        )
        page.set_viewport_size({"width": 640, "height": 360})
        last, bar = options.last.bounding_box(), page.locator(".onward").bounding_box()
        assert last["y"] + last["height"] < bar["y"]
        page.set_viewport_size({"width": 360, "height": 640})
        press(page, "Play")
        page.wait_for_selector(".guiding")
        # A button that has just appeared lets a tap pass by.
        assert page.evaluate("""() => {
            document.querySelector("#open-rules").click();
            const close = document.querySelector("dialog button");
            const { x, y } = close.getBoundingClientRect();
            return document.elementFromPoint(x + 20, y + 20) !== close;
        }""")
        press(page, "Close")
        skip_guide(page)
        while page.locator(".choice:enabled").first.inner_text().startswith("Accept"):
            page.locator(".choice").first.press("Enter")
        page.locator(".choice").first.press("Enter")
        page.wait_for_selector(".choice:enabled")
        in_sight = page.locator(".latest .fresh:not(.minor)")
        for line in in_sight.all():
            expect(line).to_be_in_viewport(ratio=0.99)
        told = " ".join(in_sight.all_inner_texts())
        assert re.match("You announced.*You (advanced|lost).*announced", told)
        for address in "game/abc", "review/0":
            page.goto(f"{link}#{address}")
            expect(page.get_by_role("alert")).to_contain_text("This address leads nowhere")
        page.add_init_script("CSS.supports = () => false")
        page.reload()
        expect(page.get_by_role("alert")).to_contain_text("This browser is too old")
    [game] = read_games(database)
    assert (game.nickname, game.opponent) == ("Guest", "heuristic")


def test_no_style_is_nested_which_safari_15_would_drop():
    for sheet in (files("ciaogiro.play.web") / "page").iterdir():
        if sheet.name.endswith(".css"):
            blocks = []
            for head, brace in re.findall(r"([^{}]*)([{}])", sheet.read_text("utf-8")):
                if brace == "}":
                    blocks.pop()
                else:
                    assert all("@" in outer for outer in blocks), head
                    blocks.append(head)


def test_the_keyboard_alone_goes_through_the_guide_to_a_game_and_its_rules(visit, database):
    with serving(database, opponents(bots=["heuristic", "random"], planks=5)) as link:
        page = visit(link)
        expect(page.get_by_role("heading")).to_be_focused()
        for key in ["Tab", "Tab", "Tab", "ArrowLeft", "Tab", *"rar", "Enter"]:
            page.keyboard.press(key)
        shades = set()
        for words in "to the podium", "must bluff", "challenge", "starts afresh", "most points":
            expect(page.locator("#prompt")).to_contain_text(words)
            shades.add(page.get_attribute(".shade", "d"))
            page.keyboard.press("Enter")
        page.wait_for_selector(TURN)
        assert len(shades) == 4 and page.get_attribute(".shade", "d") == ""
        assert "Podium" in page.text_content(".board") and "home" not in page.inner_text("main")
        page.keyboard.press("r")
        expect(page.get_by_role("dialog")).to_contain_text("Past plank 5")
        for key in ["1", "a", "Escape", "Tab", "Enter"]:
            page.keyboard.press(key)
        page.wait_for_selector(".latest p:has-text('You a')")
        page.wait_for_selector(TURN)
    [game] = read_games(database)
    assert (game.nickname, game.opponent, len(own_moves(database))) == ("rar", "random", 1)


@pytest.mark.parametrize(
    ("game", "moves"), [("ciao_ciao", True), ("giro", True), ("ciao_ciao", False)]
)
def test_pieces_move_unless_less_motion_is_asked_for(visit, database, game, moves):
    with serving(database, opponents(game)) as link:
        page = visit(link, motion="no-preference" if moves else "reduce")
        page.evaluate("""() => {
            const animate = Element.prototype.animate;
            window.moved = [];
            Element.prototype.animate = function (...details) {
                moved.push(this.dataset.piece);
                return animate.apply(this, details);
            };
            localStorage["ciaogiro quick"] = true;
        }""")
        play_out(begin(page), moves=1 if game == "giro" else 2)
        assert_shows_the_stored_game(page, database)
        moved = page.evaluate("moved")
    assert any(moved) == bool(moved) == moves


def test_a_trapped_rider_is_told_how_a_trap_ends_and_can_skip_ahead(visit, database):
    """Only a 1 gets past the traps at the start. With this seed, only the bot throws one."""
    traps = [{"square": square, "trap": True} for square in range(2, 13)]
    openings = [{"dice": [high, 1], "go_to": 12 + high} for high in range(1, 7)]
    board = {"finish": 255, "aces": [], "openings": openings, "black_squares": traps}
    with serving(database, opponents("giro", **board), seed=0) as link:
        page = begin(visit(link, motion="no-preference"))
        page.click(".choice")
        expect(page.locator("#prompt")).to_contain_text("You are trapped until another rider lands")
        assert page.locator(".latest p").count() < 15
        skip = page.get_by_role("button", name="Skip ahead").bounding_box()
        assert skip["y"] + skip["height"] < page.locator(".controls").bounding_box()["y"]
        press(page, "Skip ahead")
        expect(page.locator(".verdict")).to_have_text("You lose. Fox wins.", timeout=10_000)
        assert page.locator(".latest p").count() > 30


def test_a_double_click_or_a_stale_tab_plays_no_second_move(visit, database):
    with serving(database, opponents("giro")) as link:
        page = begin(visit(link))
        stale = page.context.new_page()
        stale.goto(page.url)
        stale.wait_for_selector(TURN)
        page.click(".choice")
        # The second click comes late enough to find the next turn's button.
        page.locator(".choice:enabled").dispatch_event("click", {"detail": 2})
        stale.click(".choice")
        expect(stale.get_by_role("alert")).to_contain_text("moved on")
        stale.wait_for_selector(TURN)
        assert_shows_the_stored_game(stale, database)
    assert len(own_moves(database)) == 1


def test_a_tab_cannot_move_for_somebody_who_came_after_it(visit, database):
    with serving(database, opponents("giro")) as link:
        first = begin(visit(link), "script one")
        second = first.context.new_page()
        second.goto(link)
        press(second, "Play as somebody else")
        press(second, "Start afresh")
        begin(second, "script two")
        first.click(".choice")
        expect(first.get_by_role("alert")).to_contain_text("now plays as somebody else")
        expect(first.get_by_role("heading", level=1)).to_have_text("Ciao, script two!")
    records = [game.record for game in read_games(database)]
    assert len(records) == 2 and all(m.seat != r.seat for r in records for m in r.moves)


def test_a_reload_or_a_restart_resumes_the_game(visit, database):
    with serving(database, opponents()) as link:
        page = begin(visit(link))
        play_out(page, moves=3)
        before = page.inner_text("#prompt"), page.inner_text(".latest p:last-child")
        page.reload()
        page.wait_for_selector(TURN)
        assert (page.inner_text("#prompt"), page.inner_text(".latest p:last-child")) == before
    play_out(page, moves=1)
    expect(page.get_by_role("alert")).to_contain_text("cannot be reached")
    with serving(database, opponents(), urlsplit(link).port):
        play_out(page, moves=1)
        assert_shows_the_stored_game(page, database)
    assert len(own_moves(database)) == 4


def test_a_request_that_hangs_gives_a_message_and_a_retry_that_moves_once(visit, database):
    hung = []

    def hang(route):
        """The first request is lost on its way there, and the second on its way back."""
        hung.append(hung and route.fetch())

    with serving(database, opponents("giro")) as link:
        page = begin(visit(link, before=lambda page: page.clock.install()))
        for moves in 1, 2:
            page.route("**/moves*", hang, times=1)
            page.click(".choice")
            while len(hung) < moves:
                page.wait_for_timeout(50)
            page.clock.fast_forward(11_000)
            expect(page.get_by_role("alert")).to_contain_text("did not answer in time")
            press(page, "Try again")
            expect(page.locator(".latest p:has-text('You played')")).to_have_count(moves)
            page.wait_for_selector(TURN)
            assert_shows_the_stored_game(page, database)
            assert len(own_moves(database)) == moves


def test_art_that_fails_to_load_is_asked_for_again(visit, database):
    def fail(page):
        page.route("**/art.svg", lambda route: route.fulfill(status=502, body="<p>"), times=1)
        page.route("**/art.svg", lambda route: route.abort(), times=1)

    with serving(database, opponents()) as link:
        page = visit(link, before=fail)
        for words in "cannot be reached", "502":
            expect(page.locator("main").get_by_role("alert")).to_contain_text(words)
            press(page, "Try again")
        assert begin(page).locator("[data-piece=You]").bounding_box()["height"] > 30


def test_peoples_text_stays_text_on_a_board_of_their_own(visit, database):
    markup = "<script>alert(1)</script><img src=x>"
    black = [{"square": 4, "name": markup, "miss": 1}]
    board = {"finish": 20, "aces": [], "openings": [], "black_squares": black}
    with serving(database, opponents("giro", **board)) as link:
        page = begin(visit(link), markup)
        assert page.locator(".square").count() == 21
        assert page.text_content(".square.black title") == f"{markup}: miss 1"
        page.get_by_role("link", name="home").click()
        expect(page.get_by_role("heading", level=1)).to_have_text(f"Ciao, {markup}!")
        press(page, "Rules")
        expect(page.get_by_role("dialog")).to_contain_text(markup)
        assert page.locator("body > * script, main img, dialog img").count() == 0


def test_giving_up_is_at_the_table_and_is_confirmed_there_and_on_the_menu(visit, database):
    with serving(database, opponents()) as link:
        page = begin(visit(link, phone=True))
        press(page, "Give up")
        page.keyboard.press("Enter")
        page.get_by_role("link", name="home").click()
        press(page, "Give it up")
        press(page, "Keep playing")
        page.get_by_role("link", name="Go on with it").click()
        assert [game.status for game in read_games(database)] == ["in progress"]
        leave(page)
        expect(page.get_by_role("link", name="Game 1: abandoned")).to_be_visible()


def test_the_menu_keeps_the_opponent_describes_each_and_lists_every_game(visit, database):
    offer = [*opponents(bots=["heuristic", "random"]), *opponents(players=3, bots=["heuristic"])]
    offer += [*opponents(players=4, bots=["heuristic", "random"])]
    with serving(database, [*offer, *opponents("giro", bots=["random"], max_turns=3)]) as link:
        page, name = visit(link), "山田　太郎 👩‍💻 🫨"
        chosen, remark = page.locator(".opponents :checked ~ small"), page.get_by_role("status")
        page.locator(".opponents .option", has_text="Joker").click()
        for players, bot, words in (3, "heuristic", "does not play"), (4, "random", "any legal"):
            page.check(f"[name=players][value='{players}']")
            assert chosen.inner_text() == bot and words in remark.inner_text()
        with behind(page) as client:
            client.post("me", json={"nickname": name}).raise_for_status()
            race = client.get("offer").json()["opponents"][-1]["id"]
            for number in range(1, 13):
                client.post("games", json={"opponent": race}).raise_for_status()
                if number < 12:
                    hurry(client, number)
        page.get_by_label("Your nickname").fill(name)
        press(page, "Play")
        expect(page.get_by_role("alert")).to_contain_text("left this game unfinished")
        press(page, "OK")
        page.get_by_role("link", name="home").click()
        expect(page.locator(".past li")).to_have_count(12)
        assert page.text_content("h1") == f"Ciao, {name}!"
        oldest = page.locator(".past li").last
        assert oldest.inner_text().startswith(
            "Game 1: called off\nGiro d'Italia, 2 players, against the bots\n"
        )
        assert len(oldest.locator("time").inner_text()) > 12


def review_of(page):
    with behind(page) as client:
        hurry(client, 1)
    page.reload()
    with page.expect_response("**/review") as answer:
        page.get_by_role("link", name="Review").click()
    expect(page.locator(".latest")).to_contain_text("The start.")
    return answer.value.json()


def test_a_review_has_what_was_noticed_each_roll_as_a_step_and_who_won(visit, database):
    noticed = {"noticed": ["You seldom challenge."]}  # A bot that notices is slow to load.
    with serving(database, opponents(**SHORT)) as link:
        page = begin(visit(link))
        page.route("**/review", lambda route: route.fulfill(json=route.fetch().json() | noticed))
        review, told = review_of(page), []
        assert page.locator(".noticed li").all_inner_texts() == noticed["noticed"]
        for _ in range(int(page.get_attribute(".stepper input", "max"))):
            page.keyboard.press("ArrowRight")
            told.append(page.inner_text(".latest p:last-child"))
            if "saw a" in told[-1] or "rolled" in told[-1]:
                pips = page.get_attribute(".board .die path", "d").count("h0") or "cross"
                assert f" a {pips}" in told[-1].split(":")[-2 if "saw" in told[-1] else 0]
        assert any("saw a" in one and "rolled" in then for one, then in pairwise(told))
        assert "win" in page.inner_text(".verdict")
        assert page.locator(".summary .mark").count() == len(review["costliest"]) > 0
        page.locator(".costly").first.click()
        decision = review["steps"][review["costliest"][0]]["decision"]
        move = f"Move {review['costliest'][0] + 1}"
        assert move.lower() in page.locator(".costly").first.inner_text()
        expect(page.locator("#prompt")).to_have_text(f"{move}. {decision['advice']}")
        page.wait_for_url(f"**/#review/1/{page.input_value('.stepper input')}")
        page.reload()
        expect(page.locator("#prompt")).to_contain_text(move)
        best = max(decision["options"].values())
        assert f"{best:.1%}" in " ".join(page.locator(".tile.better").all_inner_texts())
        page.set_viewport_size({"width": 360, "height": 640})
        page.goto(f"{link}#review/1")
        expect(page.get_by_role("dialog")).to_contain_text(review["verdict"])
        expect(page.locator("dialog .costly").last).to_be_in_viewport(ratio=1)


def test_a_rematch_under_changed_rules_asks_first(visit, database):
    with serving(database, opponents(**SHORT)) as link:
        play_out(page := begin(visit(link)))
        page.wait_for_selector(".record")
    with serving(database, opponents(**SHORT, crosses=3), urlsplit(link).port):
        press(page, "Rematch")
        expect(page.get_by_role("dialog")).to_contain_text("The rules have changed")
        press(page, "Play")
        expect(page.locator(".title p")).to_contain_text("game 2")
        play_out(page)
        assert sum(map(int, re.findall(r"\d", page.inner_text(".record")))) == 1


def test_the_pocket_is_drawn_and_a_review_shows_where_each_choice_led(visit, database):
    with serving(database, opponents("giro_tactics", **LAP)) as link:
        page = begin(visit(link))
        kept = page.locator(".choice").last.get_attribute("aria-keyshortcuts")
        page.keyboard.press(kept)
        page.wait_for_selector(".latest p:has-text('You played')")
        assert page.text_content(".banner title").endswith(f"only you see: {kept}")
        review = review_of(page)
        page.locator(".costly").first.click()
        rows = review["steps"][review["costliest"][0]]["decision"]["rows"]
        expect(page.locator(".target")).to_have_count(len(rows))
        assert set(page.locator(".tile small").all_inner_texts()) == {row["hint"] for row in rows}


def test_a_game_with_no_known_chances_is_reviewed_by_its_moves(visit, database):
    with serving(database, opponents("giro_tactics", 3, **LAP)) as link:
        page = begin(visit(link))
        assert not review_of(page)["available"]
        page.keyboard.press("ArrowRight")
        expect(page.locator(".latest p").last).to_contain_text("played")
        expect(page.locator("#prompt")).to_contain_text("Move 2.")
