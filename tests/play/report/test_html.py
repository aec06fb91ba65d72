"""The report's HTML file, in a real browser."""

import shutil
import sqlite3
from base64 import b64decode
from contextlib import closing
from xml.etree.ElementTree import fromstring

import pytest
from playwright.sync_api import sync_playwright

from ciaogiro.play.report._html import report_html
from ciaogiro.play.report._report import read_report
from ciaogiro.play.store._records import Answer
from ciaogiro.play.store._store import Store
from tests.evaluation.scripted import short_bridge, short_race
from tests.play.scripted import play_scripted

NAMES = ("<script>alert(1)</script>", '"><img src=x onerror=alert(1)>', "=1+1", "&amp; 名")
BOT = r"</svg><b>$\no{$ 名"


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    db = tmp_path_factory.mktemp("html") / "games.db"
    for name in NAMES:
        play_scripted(db, name, game=short_bridge(), games=4, study=NAMES[0])
    play_scripted(db, NAMES[0], game=short_bridge(), games=1, study=NAMES[0], leave_after=1)
    play_scripted(db, game=short_race(players=3), games=3, study="three", practice=True)
    with Store(db) as store, store.writing():
        store.add_study("three", {"practice_games": 3, "games": 1})  # So it is still under way.
        asked = {"id": "more", "kind": "text", "when": "end", "text": "More?"}
        store.add_study(NAMES[0], {"questions": [asked]})
        address = "https://example.org/" + "a1" * 200
        store.add_answer(Answer(1, NAMES[0], "more", "end", None, None, 1, address, None, 0))
    with closing(sqlite3.connect(db)) as connection, connection:
        connection.execute("UPDATE opponents SET name = ?", [BOT])
    with Store(db, write=False) as store, store.reading():
        return read_report(store, lambda _: None, ids=True)


@pytest.fixture(scope="module")
def opened(report, tmp_path_factory):
    """The page, and all that it fetched, logged or raised."""
    file, events = tmp_path_factory.mktemp("alone") / "report.html", []
    file.write_text(report_html(report), encoding="utf-8")
    with sync_playwright() as playwright:
        found = shutil.which("chromium") or shutil.which("chromium-browser")
        page = playwright.chromium.launch(executable_path=found).new_page(bypass_csp=True)
        page.on("request", lambda request: request.url == file.as_uri() or events.append(request))
        page.on("dialog", lambda dialog: (events.append(dialog), dialog.dismiss()))
        page.on("console", lambda message: events.append(message))
        page.goto(file.as_uri())
        yield page, events


def test_the_file_needs_nothing_else_and_draws_its_plots(opened):
    page, events = opened
    drawn = page.evaluate("[...document.images].map(i => i.naturalWidth > 300 && i.alt != '')")
    assert drawn == [True] * 5  # The overview, three for Ciao Ciao and one for the race.
    assert events == []


def test_names_stay_text(opened):
    page, events = opened
    page.get_by_text("Participants", exact=True).first.click()
    nicknames = page.locator("details", has_text="Participants").first.locator("td:nth-child(2)")
    assert tuple(nicknames.all_inner_texts()) == NAMES
    assert page.locator("h3").all_inner_texts() == [f"Against {BOT}", f"Practice against {BOT}"]
    assert page.inner_text("h2") == f'Study "{NAMES[0]}"'
    assert page.locator("script, b, [onerror]").count() == 0 and events == []


def test_the_overview_has_both_scores_both_ways_and_no_practice(opened, report):
    rows = opened[0].locator("table").first.locator("tbody tr").all()
    scores = report.summary().as_json()["bots"][0]
    ways = ("17", "1 as losses", "abandoned_as_losses"), ("16", "1 left out", "abandoned_left_out")
    for row, (games, abandoned, key) in zip(rows, ways, strict=True):
        *counts, raw, adjusted = row.locator("td").all_inner_texts()
        assert counts == [BOT, "4", games, abandoned]
        for cell, score in zip((raw, adjusted), scores[key].values(), strict=True):
            low, high = score["win_rate_interval"]
            assert cell == f"{score['win_rate']:.1%} ({100 * low:.1f} to {100 * high:.1f})"


def test_every_table_and_plot_names_its_study(opened):
    page, names = opened[0], (NAMES[0], "three")
    captions = page.evaluate(
        "[...document.querySelectorAll('table')].map(t => t.caption.textContent)"
    )
    drawings = [
        b64decode(src.split(",")[1])
        for src in page.evaluate("[...document.images].map(i => i.src)")
    ]
    texts = [" ".join(" ".join(fromstring(svg).itertext()).split()) for svg in drawings]
    assert len(captions) > 5
    assert all(any(f'study "{name}"' in text for name in names) for text in captions + texts)


def test_it_fits_a_phone(opened):
    opened[0].set_viewport_size({"width": 360, "height": 700})
    assert opened[0].evaluate("document.documentElement.scrollWidth") == 360


def test_a_long_address_in_an_answer_stays_on_the_page(opened):
    answers = opened[0].locator("details", has_text="More?")
    answers.locator("summary").click()
    assert answers.locator(".scroll").evaluate("box => box.scrollWidth <= box.clientWidth")
