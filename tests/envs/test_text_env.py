"""`make_text` plays the games that `make` does, in words."""

import copy
import random
import sys

import pytest
from gymnasium import spaces
from pettingzoo.test import api_test

from ciaogiro.envs import InputError, make, make_text
from tests.core.test_pickles import through_public_names


def started(dice, *arguments, **options):
    env = make_text("ciao_ciao", *arguments, **options)
    env.reset(seed=0, options={"dice": dice})
    return env


@pytest.mark.parametrize(
    ("game", "players"), [("ciao_ciao", 2), ("ciao_ciao", 4), ("giro", 3), ("giro_tactics", 2)]
)
def test_it_plays_the_same_game_as_the_environment_of_arrays(game, players):
    text, plain, rng = make_text(game, players), make(game, players), random.Random(0)
    text.reset(seed=3)
    plain.reset(seed=3)
    for agent in text.agent_iter():
        (prompt, *outcome, info), (seen, *expected, _) = text.last(), plain.last()
        legal = [name for name, m in zip(plain.action_names, seen["action_mask"], strict=True) if m]
        assert (agent, outcome) == (plain.agent_selection, expected)
        assert info == {"legal": legal, "invalid": 0} and prompt in text.observation_space(agent)
        assert all(answer in prompt.splitlines()[-1] for answer in legal)
        answer = rng.choice(legal) if legal else None
        text.step(answer and f"<think>Hmm.</think> **{answer.upper()}**")
        plain.step(answer and plain.action_names.index(answer))
    assert not plain.agents


def test_a_prompt_has_the_rules_of_its_settings_and_the_seats_view():
    env = started([0, 2, 3], planks=5, pawns=4, history=2, instructions="Sei una volpe.")
    for reply in ("announce 4", "challenge", "announce 2", "accept"):
        env.step(reply)
    prompt = env.last()[0]
    assert prompt.startswith("Sei una volpe.\n") and "plank 5" in prompt and "have 4" in prompt
    assert prompt.splitlines()[-8:-3] == [
        "You announced 4. Opponent challenged. The die was a cross.",
        "Opponent announced 2. All accepted.",
        "Now:",
        "You: plank 0, 3 pawns left.",
        "Opponent: plank 0, 3 pawns left.",
    ]
    assert "rolled a 3" in prompt and "Podium, from the first space: Opponent." in prompt


@pytest.mark.parametrize(
    ("game", "dice", "replies"),
    [
        ("ciao_ciao", ([0, 1], [3, 1]), ["announce 3", "accept", "accept"]),
        ("giro_tactics", ([1, 4, 5, 2, 3, 6, 6], [6, 4, 5, 2, 3, 6, 6]), None),
    ],
)
def test_no_prompt_or_info_depends_on_another_seats_secret(game, dice, replies):
    told = []
    for faces in dice:
        env = make_text(game, 3, history=2)
        env.reset(seed=0, options={"dice": faces})
        told.append([])
        for reply in replies or [f"keep {faces[0]}"]:
            env.step(reply)
            told[-1] += [(env.observe(agent), env.infos[agent]) for agent in env.agents[1:]]
    assert told[0] == told[1]


@pytest.mark.parametrize(("players", "rewards"), [(2, [1, -1]), (3, [0.25, -0.5, 0.25])])
def test_an_invalid_reply_is_asked_again_once_and_then_forfeits(players, rewards):
    env = started([1], players)
    first = env.last()[0]
    env.step("announce 1 or 2")
    assert env.agent_selection == "player_0" and env.last()[0].startswith(f"{first}\nYour last")
    env.step("announce 1")
    env.step("announce 1")
    assert env.agent_selection == "player_1" and not env.last()[2]
    env.step("")
    found = {}
    for agent in env.agent_iter():
        prompt, reward, terminated, _, info = env.last()
        assert terminated and "forfeited" in prompt and not info["legal"]
        found[agent] = reward, info["invalid"]
        env.step(None)
    assert [found[agent] for agent in env.possible_agents] == [(r, r < 0) for r in rewards]
    env.reset()
    assert env.last()[4]["legal"] and not env.last()[2]


@pytest.mark.parametrize("action", [0, None, b"announce 1"])
def test_an_action_that_is_no_string_is_an_error_and_changes_nothing(action):
    env = started([1])
    before = env.last()
    with pytest.raises(InputError, match="a reply in words"):
        env.step(action)
    assert env.last() == before


@pytest.mark.parametrize("clone", [copy.deepcopy, through_public_names])
def test_a_copy_goes_on_alike_and_apart(clone):
    env = started([1], instructions="Go.")
    env.step("what?")
    twin = clone(env)
    assert twin.last() == env.last()
    twin.step("announce 2")
    assert env.agent_selection == "player_0"
    env.step("announce 2")
    assert twin.last() == env.last()


@pytest.mark.filterwarnings("ignore:.*(space|NumPy array)")
@pytest.mark.parametrize(("game", "players"), [("ciao_ciao", 2), ("giro_tactics", 3)])
def test_pettingzoos_api_test_fails_only_at_asking_a_string_for_its_dtype(
    game, players, monkeypatch
):
    env, rng = make_text(game, players), random.Random(0)
    replies = ["accept", "announce 1", "throw", "keep 1", "what?"]
    monkeypatch.setattr(spaces.Text, "sample", lambda _: rng.choice(replies))
    with pytest.raises(AttributeError, match="'str' object has no attribute 'dtype'"):
        api_test(env)
    module = sys.modules[api_test.__module__]
    monkeypatch.setattr(module, "_test_observation_space_compatibility", lambda *_, **__: None)
    api_test(env)
