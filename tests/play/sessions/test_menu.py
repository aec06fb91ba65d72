"""Which games, table sizes and bots are on offer."""

from importlib.resources import files

import pytest

from ciaogiro.envs import InputError
from ciaogiro.play.sessions._menu import every_table, one_table
from tests.play.sessions.test_host import TABLES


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
