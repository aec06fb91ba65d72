"""Digests of seeded play, through names that version 0.1.0 has too.

That version wrote the file of digests: python tests/adapters/trails.py > tests/formats/trails.json
"""

import hashlib
import json
import warnings
from dataclasses import astuple

import gymnasium
import numpy as np

from ciaogiro.adapters.sb3 import make_vec_env
from ciaogiro.envs import make_batch

IDS = {"ciao_ciao": "CiaoCiao-v0", "giro": "Giro-v0", "giro_tactics": "GiroTactics-v0"}
MONEY = {"reward": "money", "max_turns": 40, "finish": 70}
CASES = {
    "batch ciao_ciao 2": {},
    "batch ciao_ciao 4": {"planks": 40, "pawns": 2, "podium_spaces": 20},
    "batch giro 6": {},
    "batch giro_tactics 3": MONEY,
    "NextStep ciao_ciao 2": {"opponent": "random"},
    "SameStep ciao_ciao 3": {"opponent": "heuristic", "planks": 2, "pawns_to_win": 1},
    "NextStep ciao_ciao 4": {"opponent": ["heuristic", "random"], "seat": 2},
    "NextStep giro_tactics 6": {"opponent": "heuristic"},
    "sb3 giro_tactics 3": {"opponent": "heuristic", **MONEY},
    "sb3 ciao_ciao 2": {"opponent": ["random", "heuristic"]},
    "single ciao_ciao 3": {"opponent": ["random", "heuristic"]},
    "single giro 2": {"max_turns": 20},
}
NUM_ENVS = 37


def choose(masks, rng, slips=0.0):
    noise = 1 + rng.random(np.shape(masks))
    return (noise * (masks | (rng.random(np.shape(masks)) < slips))).argmax(axis=-1)


def arrays(case):
    (path, game, players), options, rng = case.split(), CASES[case], np.random.default_rng(0)
    name, options = f"ciaogiro.adapters:{IDS[game]}", options | {"num_players": int(players)}
    if path == "batch":
        batch = make_batch(game, NUM_ENVS, seed=1, final_observations=True, **options)
        step = batch.reset()
        for n in range(1, 400):
            some = rng.random(NUM_ENVS) < 0.8
            actions = choose(step.action_mask, rng)
            step = batch.step(actions, where=some) if n % 97 else batch.reset(where=~some)
            yield from astuple(step)
    elif path == "sb3":
        env = make_vec_env(game, NUM_ENVS, seed=1, **options)
        yield env.reset()
        for _ in range(200):
            *results, infos = env.step(choose(np.array(env.env_method("action_masks")), rng, 0.002))
            yield from results
            for info in infos:
                yield info["TimeLimit.truncated"]
                yield info.get("terminal_observation", 0)
    elif path == "single":
        env = gymnasium.make(name, **options)
        info = env.reset(seed=1)[1]
        for _ in range(200):
            *results, info = env.step(choose(info["action_mask"], rng, 0.002))
            yield from (*results, info["seat"])
            if results[2] or results[3]:
                info = env.reset()[1]
    else:
        env = gymnasium.make_vec(name, NUM_ENVS, autoreset_mode=path, **options)
        info = env.reset(seed=1)[1]
        for _ in range(200):
            *results, info = env.step(choose(info["action_mask"], rng, 0.002))
            yield from (*results, info["seat"], info["action_mask"])
            yield from (last for last in info.get("final_obs", ()) if last is not None)


def digest(case):
    with warnings.catch_warnings(action="ignore"):
        return hashlib.sha256(b"".join(np.asarray(a).tobytes() for a in arrays(case))).hexdigest()[
            :16
        ]


if __name__ == "__main__":
    print(json.dumps({case: digest(case) for case in CASES}, indent=2))
