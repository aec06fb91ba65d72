"""The games in TextArena's own loop."""

import random

import pytest
import textarena as ta

import ciaogiro.adapters.textarena  # noqa: F401
from ciaogiro.envs import InputError, make_text


class Anything(ta.Agent):
    def __init__(self):
        self.rng = random.Random(0)

    def __call__(self, observation):
        legal = observation.rpartition("Legal answers: ")[2].split(", ")
        return f"Let me see. [{self.rng.choice(legal)}]"


@pytest.mark.parametrize(
    ("name", "game", "players", "settings"),
    [
        ("CiaoCiao-v0", "ciao_ciao", 3, {"planks": 3, "history": 2}),
        ("Giro-v0", "giro", 2, {}),
        ("GiroTactics-v0", "giro_tactics", 4, {}),
        ("GiroTactics-v0", "giro_tactics", 2, {"max_turns": 3}),
    ],
)
def test_its_loop_plays_the_game_that_make_text_does(name, game, players, settings):
    env, text, agent = ta.make(name, **settings), make_text(game, players, **settings), Anything()
    env.reset(num_players=players, seed=5)
    text.reset(seed=5)
    done = False
    while not done:
        player, observation = env.get_observation()
        assert (f"player_{player}", observation) == (text.agent_selection, text.last()[0])
        done, _ = env.step(action=(reply := agent(observation)))
        text.step(reply)
    rewards, info = env.close()
    assert rewards == dict(enumerate(text.rewards.values()))
    assert all(each["turn_count"] and not each["invalid_move"] for each in info.values())


def test_two_invalid_replies_lose_under_one_of_its_own_wrappers():
    env = ta.wrappers.LLMObservationWrapper(ta.make("CiaoCiao-v0-raw"))
    env.reset(num_players=2)
    assert env.step("no")[0] is False and "Your last reply" in env.get_observation()[1]
    assert env.step("never")[0] is True
    rewards, info = env.close()
    assert rewards == {0: -1, 1: 1} and info[0]["invalid_move"] and not info[1]["invalid_move"]
    with pytest.raises(InputError, match="call reset"):
        env.step("accept")
