"""The slice `history`, against the views' events, which know nothing of it."""

import numpy as np
import pytest

from ciaogiro.envs import BatchEnv, make, make_batch
from ciaogiro.envs._history import carried
from ciaogiro.envs._playthrough import Playthrough
from ciaogiro.envs._registry import configure
from ciaogiro.envs._seeding import new_streams

from .games import (
    ACCEPT,
    CHALLENGE,
    CROSS,
    GAMES,
    announce,
    is_over,
    play,
    random_action,
    random_actions,
    start,
)


def one_hot(size, index):
    return [float(n == index) for n in range(size)]


def turn_as_seen(event, own_die, observer, players):
    def seat(number):
        return one_hot(players, None if number is None else (number - observer) % players)

    if event["action"] == "throw":
        return seat(event["seat"]) + [x for die in event["dice"] for x in one_hot(6, die - 1)]
    challenger = event["seat"] if event["action"] == "challenge" else None
    die = own_die if event["announcer"] == observer else event["die"]
    claim = one_hot(4, event["claim"] - 1)
    return seat(event["announcer"]) + claim + seat(challenger) + one_hot(5, die)


@pytest.mark.parametrize("players", [2, 4])
@pytest.mark.parametrize("game", GAMES)
def test_history_is_the_last_turns_as_each_seat_saw_them(game, players):
    env, plain = start(game, players, history=3), start(game, players)
    rng, turns, run = np.random.default_rng(0), [], env.observation_slices["history"]
    while not is_over(env):
        announcer = env.view("player_0").get("announcer") or 0
        die, action = env.view(f"player_{announcer}").get("die"), random_action(env, rng)
        view = play(env, action)
        plain.step(action)
        if view.get("claim") is None:
            turns.insert(0, (view["history"][-1], die))
        for seat, agent in enumerate(env.possible_agents):
            seen = env.observe(agent)["observation"]
            expected = [x for turn in turns[:3] for x in turn_as_seen(*turn, seat, players)]
            assert seen[run].tolist() == expected + [0] * (run.stop - run.start - len(expected))
            assert np.array_equal(seen[: run.start], plain.observe(agent)["observation"])
            assert env.observation_space(agent)["observation"].contains(seen)


def test_a_challenge_shows_the_die_and_an_accepted_claim_hides_it_for_good():
    def seen(die, answer, agent):
        env = start("ciao_ciao", dice=[die, 2, 2, 2], history=8)
        play(env, announce(3), answer, announce(2), ACCEPT, announce(1), CHALLENGE)
        return env.observe(agent)["observation"].tolist()

    assert seen(CROSS, CHALLENGE, "player_1") != seen(1, CHALLENGE, "player_1")
    assert seen(CROSS, ACCEPT, "player_1") == seen(1, ACCEPT, "player_1")
    assert seen(CROSS, ACCEPT, "player_0") != seen(1, ACCEPT, "player_0")


@pytest.mark.parametrize("name", GAMES)
def test_a_series_carries_history_as_the_seats_go_round_and_then_forgets_it(name):
    game = configure(name, 3, settings={} if name == "ciao_ciao" else {"max_turns": 9})
    batch = BatchEnv(game, 20, seed=3, history=5, series=3, final_observations=True)
    step, rng, stream = batch.reset(), np.random.default_rng(0), new_streams(3, 1)
    earlier = []
    for number in range(7):
        one = Playthrough(game, earlier=earlier if number % 3 else [])
        one.roll(stream)
        assert step.observation[0, batch.observation_slices["history"]].any() == bool(number % 3)
        while not one.over:
            assert np.array_equal(step.observation[0], one.observation(one.to_act, 5))
            step = batch.step(actions := random_actions(step, rng))
            one.apply(actions[0])
            one.roll(stream)
        assert np.array_equal(step.final_observation[0], [one.observation(s, 5) for s in range(3)])
        earlier = carried(game, one.turns())
        # Whoever had seat 1 has seat 0, and remembers the same.
        memory = Playthrough(game, earlier=earlier).observation(0, 5)[game.observation_size :]
        assert np.array_equal(memory, one.observation(1, 5)[game.observation_size :])


@pytest.mark.parametrize("history", [-1, 257, 1.5, "2", True])
def test_history_is_a_whole_number_of_turns(history):
    for maker in (
        lambda: make("giro", history=history),
        lambda: make_batch("giro", 2, history=history),
    ):
        with pytest.raises(ValueError, match="history must be a whole number from 0 to 256"):
            maker()
