"""What today's pickles hold. Those of the releases are in tests/core/test_pickles.py."""

import pickle

import numpy as np
import pytest

from ciaogiro.envs import BatchEnv, make, make_batch
from ciaogiro.envs._registry import configure
from tests.core.test_pickles import through_public_names

from .games import GAMES, SHORT_BOARD, start
from .test_batch import run


@pytest.mark.parametrize("game", GAMES)
def test_a_pickle_names_only_the_public_module(game):
    settings = {"planks": 3} if game == "ciao_ciao" else SHORT_BOARD
    rules = configure(game, 3, None, settings)
    things = (
        rules,
        make(game),
        start(game, 3, history=2, **settings),
        make_batch(game, 3, 3, **settings),
    )
    twin, unstarted, env, batch = through_public_names(things)
    assert twin == env._game == batch._game == rules
    with pytest.raises(AttributeError, match="call reset"):
        unstarted.last()
    with pytest.raises(ValueError, match="call reset"):
        batch.step([0, 0, 0])
    assert run(batch, steps=9) == run(things[3], steps=9)


def test_a_copy_keeps_what_its_user_set():
    env = start("ciao_ciao", render_mode="ansi")
    env.label, env.np_random = "mine", np.random.default_rng(0)
    env.action_space("player_0").seed(1)
    twin = pickle.loads(pickle.dumps(env))
    assert (twin.label, twin.render()) == ("mine", env.render())
    for _ in range(30):
        assert twin.action_space("player_0").sample() == env.action_space("player_0").sample()
        twin.reset()
        env.reset()
        assert twin.view("player_0") == env.view("player_0")


def test_a_copy_of_a_batch_keeps_its_options_and_its_series():
    game = configure("giro", 3, settings={"max_turns": 5})
    batch = BatchEnv(game, 5, 0, history=2, series=3, dtype="uint8", final_observations=True)
    run(batch, steps=7)
    step = batch.reset(where=np.zeros(5, bool))
    assert run(pickle.loads(pickle.dumps(batch)), step=step) == run(batch, step=step)
