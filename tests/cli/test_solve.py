import json

import pytest
from PIL import Image

from ciaogiro.solvers import solve

TINY = ["--set", "planks=3", "--set", "pawns=2", "--set", "pawns_to_win=1"]
BARE = [
    "--set",
    "finish=13",
    "--set",
    "aces=[]",
    "--set",
    "openings=[]",
    "--set",
    "black_squares=[]",
]


def test_ciao_ciao_gives_the_value_and_the_states(ciaogiro):
    text = ciaogiro("solve", "ciao_ciao", *TINY)
    assert text.status == 0 and "+0.097626732160" in text.out and "100 states" in text.out
    answer = json.loads(ciaogiro("solve", "ciao_ciao", *TINY, "--json").out)
    value = pytest.approx(0.097626732160, abs=1e-9)
    assert answer == {
        "game": "ciao_ciao_v0",
        "players": 2,
        "exact": True,
        "value": value,
        "states": 100,
    }


def test_set_overrides_a_file_of_rules(ciaogiro, tmp_path):
    (rules := tmp_path / "rules.toml").write_text("planks = 5\npawns = 2\npawns_to_win = 1")
    answer = ciaogiro("solve", "ciao_ciao", "--rules", rules, "--set", "planks=3")
    assert "+0.097626732160" in answer.out


def test_giro_gives_its_odds_exactly(ciaogiro):
    out = ciaogiro("solve", "giro").out
    assert "exactly" in out and "Seat 1 wins: 0.4151403344" in out and "Draw: 0.1630953306" in out
    assert json.loads(ciaogiro("solve", "giro", "--json").out) == solve("giro")


def test_more_riders_are_marked_as_simulated(ciaogiro):
    out = ciaogiro("solve", "giro", "--players", 3, *BARE).out
    assert "simulation of 100,000 races" in out and "exactly" not in out
    assert out.count("95% interval") == 6


def test_giro_tactics_says_that_the_hands_are_open(ciaogiro):
    value = json.loads(ciaogiro("solve", "giro_tactics", *BARE, "--json").out)["value"]
    assert (
        f"open hands and perfect play: {value:+.12f}"
        in ciaogiro("solve", "giro_tactics", *BARE).out
    )


def test_plot_draws_perfect_play_and_adds_its_numbers(ciaogiro, tmp_path):
    plot = tmp_path / "new" / "perfect.png"
    status, out, err = ciaogiro("solve", "ciao_ciao", *TINY, "--plot", plot, "--json")
    assert status == 0 and f"Wrote {plot}" in err and Image.open(plot).format == "PNG"
    assert json.loads(out)["perfect_play"]["value"] == json.loads(out)["value"]


def test_the_answer_is_printed_even_if_the_plot_cannot_be_written(ciaogiro, tmp_path):
    (tmp_path / "file").touch()
    status, out, err = ciaogiro("solve", "ciao_ciao", *TINY, "--plot", tmp_path / "file" / "a.png")
    assert status == 2 and "+0.097626732160" in out and "a.png" in err


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["ciao"], "Did you mean 'ciao_ciao'"),
        (["ciao_ciao", "--players", 4], "eval --attack"),
        (["ciao_ciao", "--players", 5], "from 2 to 4"),
        (["ciao_ciao", "--set", "planks=64"], "limit of 2,000,000"),
        (["ciao_ciao", "--set", "plank=6"], "Did you mean 'planks'"),
        (["ciao_ciao", "--rules", "absent.toml"], "absent.toml: cannot be read"),
        (["ciao_ciao", "--plot", "rules.toml"], "must end in .png"),
        (["giro", "--plot", "giro.png"], "giro has no perfect play figure"),
        (["giro_tactics", "--set", "reward=money"], "`win` reward only"),
    ],
)
def test_a_mistake_gets_one_line_and_status_2(ciaogiro, tmp_path, monkeypatch, arguments, cause):
    monkeypatch.chdir(tmp_path)
    status, out, err = ciaogiro("solve", *arguments)
    assert (status, out, err.count("\n")) == (2, "", 1) and cause in err
    assert not list(tmp_path.iterdir())
