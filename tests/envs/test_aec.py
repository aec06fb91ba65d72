import copy
import io
import json
import pickle

import numpy as np
import pettingzoo
import pytest
from pettingzoo.test import api_test, render_test, seed_test
from pettingzoo.test.state_test import state_test
from PIL import Image

from ciaogiro.envs import make

from .games import (
    ACCEPT,
    CHALLENGE,
    CROSS,
    EVERY_TABLE,
    GAMES,
    announce,
    is_over,
    play,
    play_out,
    random_action,
    start,
)


def all_that_is_seen(env, agent):
    observation, pictures = env.observe(agent), []
    for env.render_mode in ("ansi", "rgb_array"):
        pictures.append(np.asarray(env.render()).tobytes())
    arrays = [observation[key].tolist() for key in ("observation", "action_mask")]
    return arrays, env.infos[agent], env.view(agent), pictures


class StateOnly:
    """`state_test` also wants a parallel environment, which a game of turns does not have."""

    def __init__(self, env):
        self.state_space, self.state, self.reset = env.state_space, env.state, env.reset


@pytest.mark.filterwarnings("ignore::UserWarning:pettingzoo")
@pytest.mark.parametrize(("game", "players"), EVERY_TABLE)
def test_pettingzoos_own_checks_pass(game, players):
    api_test(make(game, players), num_cycles=300)
    seed_test(lambda: make(game, players))
    state_test(make(game, players), StateOnly(make(game, players)), num_cycles=100)
    render_test(lambda render_mode=None: make(game, players, render_mode))


def test_a_sampled_action_is_legal_unless_a_mask_says_otherwise():
    env = start("ciao_ciao")
    env.step(announce(1))
    asked, waiting = env.action_space("player_1"), env.action_space("player_0")
    assert {asked.sample() for _ in range(100)} == {ACCEPT, CHALLENGE}
    assert asked.sample(np.eye(6, dtype=np.int8)[2]) == 2
    # Tianshou samples every seat's action from the first seat's space.
    assert {waiting.sample() for _ in range(100)} == {ACCEPT, CHALLENGE}


@pytest.mark.parametrize("game", GAMES)
def test_pettingzoos_registry_knows_the_game(game):
    env = pettingzoo.make("aec", f"ciaogiro/{game}-v0", num_players=3)
    assert (str(env), env.max_num_agents) == (f"{game}_v0", 3)


@pytest.mark.parametrize(
    ("game", "first", "second"),
    [
        ("ciao_ciao", ([CROSS, 1], [2, ACCEPT, ACCEPT]), ([3, 1], [2, ACCEPT, ACCEPT])),
        ("giro_tactics", ([1, 2, 3, 4, 6, 5, 5], [1]), ([4, 2, 3, 6, 2, 5, 5], [2])),
    ],
)
def test_hidden_dice_change_nothing_that_another_seat_sees(game, first, second):
    envs = [start(game, 3, dice) for dice, _ in (first, second)]
    assert envs[0].state().tolist() != envs[1].state().tolist()
    for actions in [*zip(first[1], second[1], strict=True), None]:
        for agent in ("player_1", "player_2"):
            assert all_that_is_seen(envs[0], agent) == all_that_is_seen(envs[1], agent)
        for env, action in zip(envs, actions or (), strict=False):
            env.step(action)


@pytest.mark.parametrize(
    ("game", "settings"), [("ciao_ciao", {}), ("giro_tactics", {"reward": "money"})]
)
def test_states_that_differ_for_the_mover_are_observed_differently(game, settings):
    env, rng, states = make(game, 3, **settings), np.random.default_rng(0), {}
    for seed in range(60):
        env.reset(seed=seed)
        while not is_over(env):
            view = env.view(env.agent_selection)
            seat = view["seat"]
            facts = [view.get(key) for key in ("claim", "die", "hand")]
            for key in view.keys() & {"positions", "pawns", "waits", "antes"}:
                facts.append((key, view[key][seat:] + view[key][:seat]))
            for other in [view.get("announcer"), *view.get("podium", [])]:
                facts.append(None if other is None else (other - seat) % 3)
            assert states.setdefault(env.last()[0]["observation"].tobytes(), facts) == facts
            env.step(random_action(env, rng))
    assert len(states) > 2000


@pytest.mark.parametrize(
    ("position", "rewards"),
    [
        ({"podium": [1, 1], "positions": [0, 8, 0]}, [-0.5, 1, -0.5]),
        ({"podium": [2, 2, 1], "pawns": [1, 0, 0]}, [-0.5, 0.25, 0.25]),
    ],
)
def test_a_win_on_anothers_turn_is_handed_to_each_seat_once(position, rewards):
    env, handed = start("ciao_ciao", 3, [CROSS], position), {}
    actions = iter([announce(1), CHALLENGE])
    for agent in env.agent_iter():
        _, reward, terminated, _, _ = env.last()
        handed.setdefault(agent, []).append(reward)
        env.step(None if terminated else next(actions))
    assert [sum(handed[agent]) for agent in env.possible_agents] == rewards
    assert [np.count_nonzero(handed[agent]) for agent in env.possible_agents] == [1, 1, 1]


@pytest.mark.parametrize("game", GAMES)
def test_an_action_is_accepted_exactly_when_the_mask_allows_it(game):
    env, rng = start(game, 3), np.random.default_rng(0)
    for _ in range(120):
        masks = {agent: env.observe(agent)["action_mask"] for agent in env.agents}
        for action, allowed in enumerate(masks.pop(env.agent_selection)):
            if allowed:
                pickle.loads(pickle.dumps(env)).step(action)
            else:
                with pytest.raises(ValueError, match="legal actions are"):
                    env.step(action)
        assert not any(mask.any() for mask in masks.values())
        env.step(random_action(env, rng))
        if is_over(env):
            env.reset()


@pytest.mark.parametrize("action", [4, 6, -1, 2**70, 1.0, "1", None, True, [1], np.float32(1)])
def test_a_bad_action_names_the_legal_ones_and_changes_nothing(action):
    env, untouched = start("ciao_ciao"), start("ciao_ciao")
    with pytest.raises(ValueError, match=r"0 \(announce 1\), 1 .*, 3 \(announce 4\)$"):
        env.step(action)
    assert play_out(env, 0) == play_out(untouched, 0)


@pytest.mark.parametrize("kind", [np.int8, np.uint8, np.int16, np.int64, np.uint64, np.array])
def test_numpy_integers_are_actions(kind):
    view = play(start("ciao_ciao"), kind(2))
    assert json.loads(json.dumps(view))["claim"] == 3


def test_what_was_handed_out_does_not_change_and_cannot_change_the_game():
    env = start("ciao_ciao")
    kept = env.last()[0]
    snapshot = copy.deepcopy(kept)
    for array in env.last()[0].values():
        array[:] = 9
    env.view("player_0")["positions"][0] = 9
    assert play(env, announce(1))["positions"] == [0, 0]
    play(env, ACCEPT)
    assert all(np.array_equal(kept[key], snapshot[key]) for key in kept)
    assert env.last()[0]["action_mask"].tolist() == [1, 1, 1, 1, 0, 0]


@pytest.mark.parametrize("game", GAMES)
def test_a_seed_gives_the_same_games_and_reset_goes_on_with_the_stream(game):
    def two_games(seed):
        env = start(game, seed=seed)
        first = play_out(env, 0)
        env.reset()
        return first, play_out(env, 0)

    first, second = two_games(5)
    assert (first, second) == two_games(5)
    assert first != second
    assert first != two_games(6)[0]


def test_scripted_dice_come_before_the_seeded_stream():
    dice = [start("giro_tactics", seed=3).view(agent)["hand"] for agent in ("player_0", "player_1")]
    env = start("giro_tactics", dice=[dice[1][0]], seed=3)
    assert dice[1][0] in env.view("player_0")["hand"]
    assert env.view("player_1")["hand"][0] in dice[0]


@pytest.mark.parametrize("game", GAMES)
@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_is_independent_and_goes_on_identically(game, clone):
    env = start(game, 3, dice=[1, 2, 3, 4] * 3)
    env.step(random_action(env, np.random.default_rng(0)))
    before, twin = env.view("player_0"), clone(env)
    ending = play_out(twin, 1)
    assert env.view("player_0") == before
    assert play_out(env, 1) == ending


@pytest.mark.parametrize(
    ("game", "options", "cause"),
    [
        ("ciao_ciao", {"dice": [5]}, "from 0 to 4"),
        ("giro", {"dice": [0]}, "from 1 to 6"),
        ("giro", {"dice": 3}, "list of faces"),
        ("giro", {"dices": [3]}, "Did you mean 'dice'"),
        ("giro", {"DICE": [3]}, "Did you mean 'dice'"),
        ("giro", {"pos": {}}, "Did you mean 'position'"),
        ("giro", {"positions": [5, 9]}, "Did you mean 'position'"),
        ("giro", {"position": [1, 2]}, "must be a dict"),
        ("ciao_ciao", {"position": {"positions": [9, 0]}}, "from 0 to 8"),
        ("ciao_ciao", {"position": {"positions": [1]}}, "each of 2 seats"),
        ("ciao_ciao", {"position": {"postions": [1, 1]}}, "Did you mean 'positions'"),
        ("ciao_ciao", {"position": {"podium": [0, 0, 0]}}, "has won already"),
        ("ciao_ciao", {"position": {"podium": [None] * 8}}, "podium is full"),
        ("ciao_ciao", {"position": {"podium": [2]}}, "from 0 to 1"),
        ("ciao_ciao", {"position": {"podium": [0], "pawns": [7, 7]}}, "over 7 pawns"),
        ("ciao_ciao", {"position": {"pawns": [0, 1]}}, "cannot be to_act"),
        ("ciao_ciao", {"position": {"pawns": [1, 0], "positions": [0, 2]}}, "must be 0"),
        ("giro", {"position": {"positions": [63, 0]}}, "from 0 to 62"),
        ("giro", {"position": {"positions": [5, 5]}}, "two riders"),
        ("giro", {"position": {"positions": [31, 5]}}, "trapped"),
        ("giro", {"position": {"waits": [1, 0]}}, "misses its turn"),
        ("giro", {"position": {"to_act": 2}}, "from 0 to 1"),
    ],
)
def test_bad_options_are_refused_and_leave_the_game_as_it_was(game, options, cause):
    env = start(game)
    with pytest.raises(ValueError, match=cause):
        env.reset(seed=9, options=options)
    assert play_out(env, 0) == play_out(start(game), 0)


def test_use_out_of_order_says_what_to_do():
    env = make("giro", max_turns=1)
    for early in (
        env.last,
        env.state,
        lambda: next(env.agent_iter()),
        lambda: env.step(0),
        lambda: env.view("player_0"),
    ):
        with pytest.raises(AttributeError, match=r"call reset\(\) first"):
            early()
    env.reset()
    env.step(0)
    with pytest.raises(ValueError, match="only legal action is None"):
        env.step(0)
    env.step(None)
    env.step(None)
    with pytest.raises(ValueError, match=r"call reset\(\)"):
        env.step(None)


def test_human_mode_prints_each_move(capsys):
    play(start("ciao_ciao", render_mode="human"), announce(3))
    assert "player_0 announced 3." in capsys.readouterr().out


@pytest.mark.parametrize("game", GAMES)
def test_the_picture_follows_the_pieces(game):
    starts = [{"positions": [square, 0]} for square in (1, 2)]
    first, second = (start(game, position=t, render_mode="rgb_array").render() for t in starts)
    assert first.dtype == np.uint8
    assert 0 < (first != second).any(axis=2).mean() < 0.05


@pytest.mark.parametrize("ending", ["truncations", "terminations"])
def test_a_wrapper_may_end_the_game(ending):
    env = start("ciao_ciao", 3)
    env.step(announce(1))
    setattr(env, ending, dict.fromkeys(env.agents, True))
    left = []
    for agent in env.agent_iter():
        assert env.last()[3 if ending == "truncations" else 2]
        env.step(None)
        left.append(agent)
    assert left == ["player_1", "player_0", "player_2"]


def test_a_generator_put_into_np_random_seeds_the_dice():
    def game(seed):
        env = make("giro")
        env.np_random = np.random.default_rng(seed)
        env.reset()
        return play_out(env, 0)

    assert game(7) == game(7) != game(8)


def test_jupyter_shows_the_public_picture_once_there_is_a_game():
    assert make("ciao_ciao")._repr_png_() is None
    shown = Image.open(io.BytesIO(start("ciao_ciao", dice=[CROSS])._repr_png_()))
    assert np.array_equal(shown, start("ciao_ciao", dice=[4], render_mode="rgb_array").render())
