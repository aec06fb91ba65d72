"""The examples that need an optional library run in tests/libraries."""

import json
import re

import pytest

from ciaogiro.bots import load_bot
from ciaogiro.evaluation import exploitability
from tests.adapters.helpers import EXAMPLES, numbers


def test_gymnasium_env_plays_a_game(output):
    assert re.fullmatch(r"Seat [012] gets (-0.50|\+1.00)\n", output("gymnasium_env"))


def test_gymnasium_vector_finishes_games_in_every_environment(output):
    assert int(output("gymnasium_vector").split()[0].replace(",", "")) > 256


def test_sb3_maskable_ppo_reaches_0_7_against_random(output):
    assert numbers(output("sb3_maskable_ppo"))[0] >= 0.7


def test_sb3_self_play_reaches_0_25(output):
    untrained, *_, trained = numbers(output("sb3_self_play"))
    assert untrained > 0.8 and trained <= 0.25


def test_function_bot_is_a_bot_to_the_command_too(output, ciaogiro, monkeypatch):
    (printed,) = numbers(output("function_bot"))
    monkeypatch.chdir(EXAMPLES)
    status, out, _ = ciaogiro("eval", "function_bot:honest", "--against", "random", "--json")
    assert status == 0
    assert json.loads(out)["exploitability"] == pytest.approx(printed, abs=1e-3)
    assert json.loads(out)["mean_reward"] > 0.3 and printed < exploitability("random")


def test_pettingzoo_wrappers_punish_the_illegal_action(output):
    lines = sorted(output("pettingzoo_wrappers").splitlines())
    assert lines == ["player_0 gets +0", "player_1 gets -1", "player_2 gets +0"]


def test_sb3_history_beats_random_play_against_the_crowd(output):
    by_chance, trained = numbers(output("sb3_history"))
    assert trained > by_chance + 0.2 and load_bot("reader.safetensors").history == 8


def test_recurrent_ppo_saves_a_bot_with_memory_that_leaves_random_far_behind(output):
    reader, random, _, _ = numbers(output("recurrent_ppo"))
    assert reader > random + 200
    assert load_bot("reader.safetensors").has_state
