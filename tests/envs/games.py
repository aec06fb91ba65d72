"""Ways to set up and play games that many tests share."""

import numpy as np

from ciaogiro.envs import make

GAMES = ["ciao_ciao", "giro", "giro_tactics"]
EVERY_TABLE = [(game, n) for game in GAMES for n in range(2, 5 if game == "ciao_ciao" else 7)]
ACCEPT, CHALLENGE, CROSS, THROW = 4, 5, 0, 0
TINY_CIAO_CIAO = {"planks": 3, "pawns": 2, "pawns_to_win": 1}
SHORT_BOARD = {
    "finish": 20,
    "aces": [5, 14],
    "openings": [{"dice": [1, 1], "go_to": 13}],
    "black_squares": [
        {"square": 7, "miss": 1},
        {"square": 9, "trap": True},
        {"square": 17, "trap": True},
        {"square": 19, "go_to": 2},
    ],
}


def announce(number):
    return number - 1


def start(game, players=2, dice=(), position=None, seed=0, **settings):
    env = make(game, players, **settings)
    env.reset(seed=seed, options={"dice": dice, "position": position})
    return env


def play(env, *actions):
    for action in actions:
        env.step(action)
    return env.view("player_0")


def is_over(env):
    return env.terminations["player_0"] or env.truncations["player_0"]


def random_action(env, rng):
    legal = np.flatnonzero(env.observe(env.agent_selection)["action_mask"])
    return int(legal[rng.integers(len(legal))])


def random_actions(step, rng):
    return ((rng.random(step.action_mask.shape) + 1) * step.action_mask).argmax(axis=1)


def play_out(env, seed):
    """Play at random to the end, and return the last view."""
    rng = np.random.default_rng(seed)
    while not is_over(env):
        env.step(random_action(env, rng))
    return env.view("player_0")


def random_settings(game, rng):
    def between(low, high):
        return int(rng.integers(low, high + 1))

    if game == "ciao_ciao":
        limits = {"planks": 10, "pawns": 5, "podium_spaces": 9, "pawns_to_win": 5}
        return {key: between(1, high) for key, high in limits.items()}
    finish = between(13, 40) if rng.random() < 0.9 else 255
    squares = rng.permutation(np.arange(2, finish)).tolist()
    aces, black, plain = np.split(squares, np.sort(rng.integers(0, len(squares) + 1, 2)))

    def destination():
        return int(rng.choice([1, finish, *plain]))

    def effect():
        return [{"go_to": destination()}, {"miss": between(0, 10)}, {"trap": True}][between(0, 2)]

    throws = {tuple(sorted((between(1, 6), between(1, 6)))) for _ in range(between(0, 4))}
    return {
        "reward": ["win", "money"][between(0, 1)],
        "stake": between(0, 20),
        "ante": between(0, 3),
        "max_turns": between(1, 120),
        "finish": finish,
        "aces": aces.tolist(),
        "openings": [{"dice": list(dice), "go_to": destination()} for dice in sorted(throws)],
        "black_squares": [{"square": int(square), **effect()} for square in black],
    }
