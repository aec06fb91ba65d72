"""What a script does in the page, in a person's place."""

import random
import time
from pathlib import Path

import httpx

from tests.play.reporting import read_games

SIZES = [(360, 640), (375, 553), (390, 664), (750, 342), (915, 412), (1280, 720), (1366, 650)]
TURN = ".choice:enabled, .verdict"
_SCRIPT = Path(__file__).with_name("layout.js").read_text(encoding="utf-8")


def viewport(size):
    return {"width": size[0], "height": size[1]}


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def leave(page):
    press(page, "Give up")
    page.get_by_role("dialog").get_by_role("button", name="Give up").click()


def skip_guide(page):
    press(page, "Skip the guide")
    return page


def begin(page, nickname="scripted"):
    page.get_by_label("Your nickname").fill(nickname)
    press(page, "Play")
    skip_guide(page).wait_for_selector(TURN)
    return page


def play_out(page, choose=lambda page, choice: choice.press("Enter"), moves=None):
    rng, made = random.Random(0), 0
    while page.wait_for_selector(TURN).get_attribute("class") != "verdict" and made != moves:
        choose(page, rng.choice(page.locator(".choice").all()))
        made += 1


def own_moves(database):
    record = read_games(database)[-1].record
    return [move for move in record.moves if move.seat == record.seat]


def run(page, code):
    """Run `code` in the page, with the functions of layout.js at hand."""
    return page.evaluate(f"async () => {{ {_SCRIPT}\n{code} }}")


def behind(page):
    """A client of the routes with this page's key, to get somewhere faster than by clicking."""
    link, key = run(
        page,
        """const slot = Object.keys(localStorage).find((name) => name.startsWith("ciaogiro key"));
        return [location.origin + location.pathname, localStorage[slot]];""",
    )
    headers = {"X-Ciaogiro-Key": key}
    return httpx.Client(base_url=f"{link}api/v2/", headers=headers, timeout=120, trust_env=False)


def hurry(client, number, until=lambda shown: False, choose=None):
    """Move by the routes, by default at random, to the end of the game or `until` a position."""
    shown, rng = client.get(f"games/{number}").json(), random.Random(0)
    while shown["legal"] and not until(shown):
        action = (choose or rng.choice)(shown["legal"])["action"]
        move = {"game": shown["id"], "step": shown["step"], "action": action}
        shown = client.post(f"games/{number}/moves", json=move).raise_for_status().json()
    return shown


def survey(page, picture=None, steps=()):
    """Hold the layout at every size, and give the places of the buttons at each.

    A review is surveyed at each of `steps` too. A screenshot of a fault is left in `picture`.
    """
    places = {}
    for size in SIZES:
        page.set_viewport_size(viewport(size))
        surveys = run(page, f"return _surveys({list(steps)});")
        faults = [fault for one in surveys for fault in one["faults"]]
        if faults and picture:
            page.screenshot(path=picture)
        assert not faults, (size, faults[:8])
        places[size] = [one["buttons"] for one in surveys]
    return places


def take_turns(pages, turns=None):
    """Move for whichever page is asked, for so many turns or until all show the end."""
    made, deadline = 0, time.monotonic() + 240
    while made != turns and not all(page.locator(".verdict").count() for page in pages):
        assert time.monotonic() < deadline, [page.inner_text("#prompt") for page in pages]
        for page in pages:
            if made != turns and page.locator(".choice:enabled").count():
                page.locator(".choice").last.press("Enter")
                made += 1
            page.wait_for_timeout(150)
