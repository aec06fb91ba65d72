import codecs
from pathlib import Path

import numpy as np
import pytest

from ciaogiro import configs
from ciaogiro._settings import parse_overrides, read_settings
from ciaogiro.envs import InputError, make

BOARD = """\
# Côte d'Azur
reward = "money"
finish = 30
aces = [9, 18]
openings = []

[[black_squares]]
square = 7
name = "café"
go_to = 12
"""


def settings_in(tmp_path, content):
    path = tmp_path / "board.toml"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return make("giro", rules=path)._game.plain_settings()


def test_the_shipped_board_is_the_default_one():
    path = Path(configs.__path__[0], "boards", "giro.toml")
    assert make("giro", rules=path)._game == make("giro")._game


def test_keywords_override_the_file(tmp_path):
    (tmp_path / "rules.toml").write_text("planks = 5\npawns = 4")
    settings = make("ciao_ciao", rules=tmp_path / "rules.toml", pawns=np.int8(2))._game.settings
    assert (settings.planks, settings.pawns) == (5, 2)


@pytest.mark.parametrize(
    "content",
    [
        codecs.BOM_UTF8 + BOARD.encode(),
        BOARD.replace("\n", "\r\n"),
        BOARD.replace("\n", "\r"),
        BOARD.encode("utf-16"),
        BOARD.encode("utf-16-le"),
        BOARD.encode("utf-16-be"),
        BOARD.encode("utf-32"),
        BOARD.replace("finish", "Finish").replace("black_squares", "BLACK-SQUARES"),
        BOARD.replace("money", " Money").replace("go_to", "Go_To"),
        BOARD.replace("30", '"30"').replace("[9, 18]", '["18", 9.0]').replace("12", "'12'"),
        "format = 1\n" + BOARD,
    ],
)
def test_a_file_as_people_save_it_means_the_same(tmp_path, content):
    settings = settings_in(tmp_path, content)
    assert settings == settings_in(tmp_path, BOARD)
    assert (settings["finish"], settings["black_squares"][0]["name"]) == (30, "café")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("finsh = 30", "unknown key 'finsh'. Did you mean 'finish'?"),
        ('reward = "mony"', "Did you mean 'money'?"),
        ("stake = 1\nStake = 2", "'stake' is given twice"),
        ('max_turns = "1.000"', "max_turns: '1.000' is ambiguous"),
        ('max_turns = "1,000"', "max_turns: '1,000' is ambiguous"),
        ("max_turns = 1.000", "max_turns: '1.000' is ambiguous"),
        ("stake = 1.5", "stake: should be a valid integer"),
        ("stake = true", "stake: needs a number"),
        ("aces = 9", "aces: should be a list"),
        ("reward = \u201cwin\u201d", "straight quotes"),
        ("stake = \n", "line 1"),
        ("format = 2", "newer release"),
        ("x = " + "[" * 5000 + "]" * 5000, "nested more than 8 deep"),
        ("a.b.c.d.e.f.g.h.i.j = 1", "nested more than 8 deep"),
        ("#" * 300_000, "256 KiB"),
        (b"\xff\xfe\x00", "line 1 is not Unicode"),
        (BOARD.encode("latin-1"), "line 1 is not Unicode"),
        ("finish = 12", "finish: should be greater than or equal to 13"),
        ("finish = 256", "finish: should be less than or equal to 255"),
        ("finish = 50", "aces: square 54 is off the board"),
        ("aces = [7]", "square 7 has two roles"),
        ("aces = [9, 9]", "square 9 has two roles"),
        ("aces = [1]", "square 1 is an end of the board"),
        ("aces = [63]", "square 63 is an end of the board"),
        ("aces = [12]", "a rider is sent to square 12"),
        ("aces = [26]", "a rider is sent to square 26"),
        ("openings = [{dice = [1, 2], go_to = 64}]", "square 64 is off the board"),
        ("openings = [{dice = [1, 7], go_to = 5}]", "openings[0].dice[1]"),
        ("openings = [{dice = [1, 2], go_to = 5}, {dice = [2, 1], go_to = 6}]", "given twice"),
        ("black_squares = [{square = 5, miss = 1, trap = true}]", "two roles"),
        ("black_squares = [{square = 5, goto = 3}]", "Did you mean 'go_to'?"),
        ("black_squares = [{miss = 1}]", "black_squares[0].square: is missing"),
        ('black_squares = [{square = 5, name = "\\u001b[2J"}]', "cannot be shown"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_file_is_refused_with_its_name_and_the_cause(tmp_path, content, cause):
    with pytest.raises(InputError) as refusal:
        settings_in(tmp_path, content)
    assert "board.toml: " in str(refusal.value)
    assert cause in str(refusal.value)


@pytest.mark.parametrize(
    ("game", "arguments", "cause"),
    [
        ("ciao", {}, "Did you mean 'ciao_ciao'"),
        ("giro_v1", {}, "unknown game"),
        ("ciao_ciao", {"num_players": 5}, "from 2 to 4, not 5"),
        ("giro", {"num_players": 1}, "from 2 to 6, not 1"),
        ("giro", {"num_players": 2.5}, "whole number"),
        ("giro", {"render_mode": "rgb"}, "rgb_array"),
        ("giro", {"planks": 3}, "unknown key 'planks'"),
        ("giro", {"rules": "nowhere.toml"}, "nowhere.toml: cannot be read"),
        ("giro", {"rules": {"finish": 20}}, "path of a TOML file"),
        ("ciao_ciao", {"planks": 0}, "planks: should be greater than or equal to 1"),
        ("ciao_ciao", {"planks": 10**9}, "planks: should be less than or equal to 64"),
    ],
)
def test_bad_arguments_are_refused_with_the_cause(game, arguments, cause):
    with pytest.raises(ValueError, match=cause):
        make(game, **arguments)


def test_a_folder_is_not_a_file(tmp_path):
    with pytest.raises(InputError, match="cannot be read"):
        read_settings(tmp_path)


def test_overrides_are_read_as_toml_or_else_as_text():
    given = ["Planks=6", "reward=money", "hidden=[8, 8]", "settings.a=1e-3", "settings.b=true"]
    assert parse_overrides(given) == {
        "planks": 6,
        "reward": "money",
        "hidden": [8, 8],
        "settings": {"a": 0.001, "b": True},
    }
    with pytest.raises(InputError, match="key=value"):
        parse_overrides(["planks"])


def test_a_board_of_format_1_opens_whole():
    path = Path(__file__).parent.parent / "formats" / "board_1.toml"
    assert make("giro", rules=path)._game == make("giro")._game


@pytest.mark.parametrize("end", ["\r", "\r\n", "\r\r\n"])
def test_a_blank_line_in_a_text_outlives_any_line_ends(tmp_path, end):
    (path := tmp_path / "text.toml").write_bytes('text = """a\n\nb"""'.replace("\n", end).encode())
    assert read_settings(path) == {"text": "a\n\nb"}
