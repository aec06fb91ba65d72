"""The page in other languages. Only scripts take part."""

from playwright.sync_api import expect

from ciaogiro.play.common._catalogues import read_language
from ciaogiro.play.hosts._base import Host
from tests.play.messages import english_in, made_up, write_made_up
from tests.play.serving import SHORT, opponents, serving
from tests.play.web.page.steps import play_out, take_turns
from tests.play.web.page.test_layout import TABLES, check_states, offer

# Keeps all that the page has ever shown or told a screen reader, however briefly.
LISTEN = """
window.read = new Set();
const note = (node) => {
  if (node.nodeType === Node.TEXT_NODE && !node.parentElement?.closest("script, style, kbd, .art"))
    read.add(node.data);
  for (const name of ["aria-label", "title", "placeholder", "alt", "data-more", "data-too-old"])
    if (!node.closest?.(".poster")) read.add(node.getAttribute?.(name) ?? "");
  read.add(node.validity?.customError ? node.validationMessage : "");
  node.childNodes.forEach(note);
};
new MutationObserver(() => note(document.documentElement))
  .observe(document, { subtree: true, childList: true, attributes: true, characterData: true });
"""
NAMES = {"ciaogiro", "Ciao"}


def listen(page):
    page.add_init_script(LISTEN)


def english_seen(page):
    seen = page.evaluate("[...read].join(' ')")
    assert len(seen) > 1000 and "{" not in seen
    return english_in(seen) - NAMES


def press(page, english, role="button"):
    page.get_by_role(role, name=made_up(english), exact=True).first.click()


def test_a_whole_study_shows_no_english(visit, database, study, tmp_path):
    write_made_up(tmp_path / "own.po")
    check = {"id": "a", "when": "before", "kind": "choice", "text": "?", "choices": ["+", "-"]}
    asked = [
        check | {"correct": "-"},
        {"id": "b", "when": "game", "kind": "scale", "text": "?", "required": False},
        {"id": "c", "when": "end", "kind": "number", "text": "?", "min": 18},
    ]
    texts = {"name": "§", "consent": "§", "debrief": "§", "completion_code": "123"}
    offered = study(
        **texts,
        language="el",
        translations="own.po",
        games=1,
        practice_games=1,
        questions=asked,
        bonus={"per_win": 0.25, "currency": "€"},
    )
    with serving(database, offered) as link:
        page = visit(f"{link}?id=7", phone=True, before=listen)
        page.locator(".agree input").check()
        assert page.get_attribute("html", "lang") == "el" and "€0,25" in page.inner_text("main")
        press(page, "Take part")
        page.get_by_label("+").check()
        press(page, "Continue")
        page.wait_for_selector(".wrong")
        page.get_by_label("-").check()
        press(page, "Continue")
        press(page, "Start practice 1")
        for step in *["Next"] * 4, "Start playing", "Rules", "Close", "Moves", "Close":
            press(page, step)
        play_out(page)
        press(page, "Continue", "link")
        press(page, "Start game 1")
        play_out(page)
        press(page, "Continue", "link")
        press(page, "Continue")
        page.locator("input[name=q0]:not([type=radio])").fill("3")
        page.evaluate("document.body.className += ''")
        page.locator("input[name=q0]").fill("30,5")
        press(page, "Continue")
        expect(page.locator("output")).to_have_text("123")
        press(page, "Review game 1", "link")
        press(page, "Close")
        for _ in range(6):
            press(page, "Next")
        assert english_seen(page) == set()


def test_open_play_with_a_friend_shows_no_english(visit, database, tmp_path, monkeypatch):
    language = read_language("el", write_made_up(tmp_path / "own.po"))
    monkeypatch.setattr(Host, "language", language)
    menu = opponents(**SHORT) + opponents("giro_tactics", 3, ["random"], max_turns=9)
    with serving(database, menu) as link:
        maker = visit(link, before=listen)
        maker.locator("[name=game][value=giro_tactics]").check()
        maker.fill("[name=nickname]", "1")
        press(maker, "Invite friends")
        press(maker, "Make the table")
        address = maker.inner_text("output")
        guest = visit(address, phone=True, before=listen)
        guest.fill("[name=nickname]", "2")
        press(guest, "Take a seat")
        for page in maker, guest:
            press(page, "Skip the guide")
        take_turns([maker, guest])
        press(guest, "Menu", "link")
        press(maker, "Rematch")
        press(guest, "No")
        press(guest, "Play")
        press(guest, "Give up")
        press(guest, "Keep playing")
        # Bots are also shown by the names that commands know them by.
        left = {"Giro", "d", "Italia", "heuristic", "random"}
        assert english_seen(guest) <= left
        assert english_seen(maker) <= left | english_in(address + " " + maker.inner_text("output"))


def test_every_table_fits_every_window_in_italian(visit, database, tmp_path):
    tables = [table for table in TABLES if table[2]]
    with serving(database, offer(tables)) as link:
        page = visit(link, locale="it-IT")
        expect(page.locator("#open-rules")).to_have_text("Regole")
        check_states(page, tables, tmp_path / "fault.png")
