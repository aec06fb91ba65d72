"""Which games, table sizes and bots are on offer."""

from importlib.resources import files

import pytest

from ciaogiro.envs import InputError
from ciaogiro.play.sessions._menu import every_table, menu_entry, one_table
from tests.play.hosts.test_open_play import TABLES


def test_the_menu_has_every_game_at_every_table_size():
    menu = every_table([], None, None, None, {})
    assert {(one.game.name, one.game.num_players) for one in menu} == set(TABLES)


def test_changed_settings_take_the_trained_bots_off_the_menu():
    menu = every_table([], None, 2, None, {"planks": 5})
    assert [one.name for one in menu] == ["heuristic", "random"]


def test_settings_put_the_games_that_take_them_on_the_menu():
    board = files("ciaogiro.configs") / "boards" / "giro.toml"
    for options in [(None, {"reward": "money"}), (board, {})]:
        menu = every_table([], None, 2, *options)
        assert {one.game.name for one in menu} == {"giro", "giro_tactics"}
        assert one_table(["random"], None, None, *options)[0].game.name == "giro"
    with pytest.raises(InputError, match="Did you mean 'money'"):
        every_table([], None, None, None, {"reward": "mony"})
    with pytest.raises(InputError, match="Did you mean 'planks'"):
        every_table([], None, None, None, {"plancks": 3})


def test_bots_are_shown_by_character_and_strength_where_there_are_choices():
    def portraits(bots, game):
        entries = [menu_entry("", one) for one in one_table(bots, game, 2, None, {})]
        return [(one.name, one.title, one.strength) for one in entries]

    assert portraits(["random", "heuristic"], "ciao_ciao") == [
        ("random", "Joker", 1),
        ("heuristic", "Rookie", 2),
    ]
    assert portraits(["random"], "giro") == [("random", "random", None)]
