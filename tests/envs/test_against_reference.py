"""The kernels agree with the plain-Python rules, move for move."""

import numpy as np
import pytest

from ciaogiro.envs import make
from ciaogiro.envs._playthrough import Playthrough
from ciaogiro.envs._registry import configure

from .games import EVERY_TABLE, GAMES, random_settings
from .reference import REFERENCES


def compare_one_game(game, settings, rng):
    dice = rng.choice(game.faces, 2100).tolist()
    reference = REFERENCES[game.name](game.num_players, dice, **settings).begin()
    playthrough = Playthrough(game)
    dice, doubt = iter(dice), rng.random()
    while True:
        while playthrough.dice_due:
            playthrough.apply_die(next(dice))
        seat = int(rng.integers(reference.players))
        expected = reference.view(seat)
        view = game.view(playthrough.state, seat)
        view |= {"seat": seat, "to_act": playthrough.to_act, "winners": playthrough.winners()}
        assert {key: view[key] for key in expected} == expected
        assert playthrough.legal_actions() == reference.legal
        if reference.to_act is None:
            assert playthrough.rewards() == pytest.approx(reference.rewards())
            return
        action = reference.legal[rng.integers(len(reference.legal))]
        if game.name == "ciao_ciao" and action >= 4:
            action = 5 if rng.random() < doubt**2 else 4
        reference.step(action)
        playthrough.apply(action)


@pytest.mark.parametrize(("game", "players"), EVERY_TABLE)
def test_the_standard_game_follows_the_reference(game, players):
    rng, standard = np.random.default_rng(players), configure(game, players)
    for _ in range(1000):
        compare_one_game(standard, {}, rng)


@pytest.mark.parametrize(("game", "players"), EVERY_TABLE)
def test_changed_settings_follow_the_reference(game, players):
    rng = np.random.default_rng(players)
    for _ in range(100):
        settings = random_settings(game, rng)
        if game == "ciao_ciao":
            settings["crosses"] = int(rng.integers(9))
        changed = configure(game, players, None, settings)
        for _ in range(10):
            compare_one_game(changed, settings, rng)


@pytest.mark.parametrize("game", GAMES)
def test_the_environment_follows_the_reference_on_scripted_dice(game):
    rng = np.random.default_rng(0)
    for _ in range(40):
        players, settings = int(rng.integers(2, 5)), random_settings(game, rng)
        dice = rng.choice(configure(game, players, None, settings).faces, 400).tolist()
        reference = REFERENCES[game](players, dice, **settings).begin()
        env = make(game, players, **settings)
        env.reset(options={"dice": dice})
        while reference.to_act is not None:
            assert env.agent_selection == f"player_{reference.to_act}"
            assert np.flatnonzero(env.last()[0]["action_mask"]).tolist() == reference.legal
            action = rng.choice(reference.legal)
            reference.step(action)
            env.step(action)
        assert env.view("player_1").items() >= reference.view(1).items()
        assert list(env.rewards.values()) == pytest.approx(reference.rewards())
        assert all(env.truncations.values()) == (reference.winners == [])
