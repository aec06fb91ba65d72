from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from ciaogiro.bots import _loading, load_bot
from ciaogiro.envs import InputError
from tests.bots.made import checkpoint, saved, situations, uniform
from tests.envs.games import SHORT_BOARD


@pytest.fixture
def shipped(tmp_path, monkeypatch):
    monkeypatch.setattr(_loading, "shipped_folder", lambda: tmp_path)
    return tmp_path


def assert_alike(bot, other, asked):
    np.testing.assert_array_equal(bot.probabilities(*asked), other.probabilities(*asked))


@pytest.mark.parametrize("name", ["random", "heuristic", "ppo", "best", "nash"])
def test_in_giro_every_name_throws(name):
    chances = load_bot(name, "giro", 3).probabilities(*situations("giro", 3))
    assert (chances == [1, 0, 0, 0, 0, 0, 0]).all()


def test_a_shipped_name_picks_the_file_for_its_game_and_table_size(shipped):
    for seed, (players, name) in enumerate([(2, "ppo"), (3, "ppo"), (3, "best")]):
        saved(shipped / f"ciao_ciao_{players}p_{name}.safetensors", players=players, seed=seed)
    bot = load_bot(" PPO", "Ciao-Ciao", 3)
    assert bot.name == "ppo"
    assert_alike(bot, checkpoint(players=3, seed=1).bot(""), situations(players=3))
    with pytest.raises(InputError, match=r"no best bot is shipped.*train ciao_ciao_2p_ppo"):
        load_bot("best")
    with pytest.raises(InputError, match="made for pawns=7, not pawns=5"):
        load_bot("ppo", pawns=5)


def test_a_file_or_its_run_folder_knows_the_game(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("USERPROFILE", str(tmp_path))  # The same, on Windows.
    path = saved(tmp_path / "my run" / "bot.safetensors", "giro_tactics", 4, **SHORT_BOARD)
    expected = checkpoint("giro_tactics", 4, **SHORT_BOARD).bot("")
    for source in (path, str(path), path.parent, "my run", "~/my run/bot.safetensors"):
        assert_alike(load_bot(source), expected, situations("giro_tactics", 4, **SHORT_BOARD))


def test_a_name_wins_over_a_folder_of_that_name_unless_it_is_written_as_a_path(
    tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    saved(tmp_path / "random" / "bot.safetensors")
    assert_alike(load_bot("random"), load_bot(uniform), situations())
    for source in ("./random", Path("random")):
        assert_alike(load_bot(source), checkpoint().bot(""), situations())


@pytest.mark.parametrize(
    "source",
    [uniform, SimpleNamespace(probabilities=uniform), "tests.bots.made:uniform"],
    ids=["function", "object", "reference"],
)
def test_a_users_own_policy_is_a_bot(source):
    bot, asked = load_bot(source, "giro_tactics"), situations("giro_tactics")
    assert_alike(bot, load_bot("random", "giro_tactics"), asked)


def test_a_loaded_bot_stays_itself_and_keeps_its_game():
    bot = load_bot("heuristic", num_players=3, planks=5)
    assert load_bot(bot) is bot
    with pytest.raises(InputError, match="made for planks=5, not planks=8"):
        load_bot(bot, "ciao_ciao")


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("hf://me/bots/bot.safetensors", "a checkpoint needs a path.* are for language models"),
        ("hf:me/bots/bot.safetensors", "a checkpoint needs a path"),
        ("https://example.org/bot.safetensors", "a checkpoint needs a path"),
        ("heuristc", "unknown bot 'heuristc'. Did you mean 'heuristic'"),
        ("", "unknown bot ''"),
        ("missing.safetensors", "missing.safetensors: cannot be read: (No such file|File not)"),
        ("runs/missing", "runs.missing: cannot be read"),
        ("x" * 300, "unknown bot"),
        ("absent_module:policy", "cannot be imported: No module named 'absent_module'"),
        ("tests.bots.made:absent", "cannot be imported.*absent"),
        ("math:pi", "is not a bot"),
        (None, "None is not a bot"),
        (SimpleNamespace, "is a class: give an object of it"),
    ],
)
def test_what_is_not_a_bot_is_refused_with_the_cause(tmp_path, monkeypatch, source, message):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match=message):
        load_bot(source)


@pytest.mark.parametrize("table", [("ciao_ciao", 4), ("giro_tactics", 2)])
def test_nash_is_refused_where_the_game_is_not_solved(table):
    with pytest.raises(InputError, match=r"no nash bot.*`best`"):
        load_bot("nash", *table)


@pytest.mark.parametrize("source", ["./mybots.py:net", "mybots.py:net", "mybots.py"])
def test_a_python_file_is_answered_with_its_modules_name(source, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mybots.py").touch()
    with pytest.raises(InputError, match=r"give mybots:(net|NAME)"):
        load_bot(source)
