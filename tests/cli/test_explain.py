import json
import re

import pytest
from PIL import Image

from ciaogiro.bots import load_bot
from ciaogiro.evaluation import explain, league, match

SMALL = {"planks": 2, "pawns": 2, "pawns_to_win": 2}
SET = [f"--set={key}={value}" for key, value in SMALL.items()]


def test_the_text_and_the_json_say_the_same(ciaogiro):
    text = ciaogiro("explain", "random", "heuristic", *SET).out
    found = json.loads(ciaogiro("explain", "random", "heuristic", "--json", *SET).out)
    assert f"wins {found['exploitability']:.5f} a game" in text
    assert f"1. {found['flaws'][0]['text']}" in " ".join(text.split())
    assert "podium" in text and set(found["rates"]) == {"bot", "nash", "opponent"}


def test_the_page_needs_no_other_file_and_a_name_stays_text(tmp_path):
    bot = load_bot("heuristic", **SMALL)
    bot.name = "<script>$\\x$\x1b"
    found = explain(bot)
    found.save(tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text()
    assert "<script" not in page and "&lt;script&gt;" in page and "\x1b" not in page + str(found)
    assert re.findall(r'(?:src|href)="(\w+):', page) == ["data"] * 4


def test_solve_draws_any_bot_beside_perfect_play(ciaogiro, tmp_path):
    plot = tmp_path / "random.png"
    done = ciaogiro("solve", "ciao_ciao", "--bot", "random", "--plot", plot, "--json", *SET)
    assert json.loads(done.out)["rates"]["bot"]["bluff"] == pytest.approx(5 / 6)
    assert Image.open(plot).format == "PNG"


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("explain ppo --html notes.txt", "must end in .html"),
        ("explain ppo --plot notes.txt", "must end in .png"),
        ("explain random --game giro", "giro has no explanation"),
        ("solve ciao_ciao --bot ppo", "--bot goes with --plot"),
    ],
)
def test_a_mistake_is_named(ciaogiro, command, cause):
    done = ciaogiro(*command.split())
    assert done.status == 2 and cause in done.err


def test_in_a_notebook_a_match_and_a_league_are_tables():
    result = match("heuristic", "random", games=20, **SMALL)
    assert f"<td>{result.mean_reward:+.3f} (" in result._repr_html_()
    page = league({"<b>": "random", "rules": "heuristic"}, games=20, **SMALL)._repr_html_()
    assert page.count("<tr>") == 3 and "<td>&lt;b&gt;</td>" in page and "±" in page
