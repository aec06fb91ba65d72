"""Pickle one object of every kind, with what it does next. A release ran this in this folder.

python write_pickles.py bots|environments

Version 0.1.0 wrote bots_0.1.0.pickle.xz and environments_0.1.0.pickle.xz, and so on. Neither it
nor 0.2.0 could pickle Stable-Baselines3's environment.
"""

import lzma
import pickle
import sys

import gymnasium
import numpy as np

from ciaogiro import __version__
from ciaogiro.bots import load_bot
from ciaogiro.envs import make, make_batch
from ciaogiro.evaluation import best_response, league, match

SMALL = {"planks": 2, "pawns": 2, "pawns_to_win": 1}
IS_FIRST = __version__ == "0.1.0"


def bots():
    """For each kind: the pickle, some observations and masks, and the bot's probabilities."""
    found = {
        "random": load_bot("random", "giro"),
        "heuristic": load_bot("heuristic", "ciao_ciao", 3),
        "giro heuristic": load_bot("heuristic", "giro_tactics"),
        "nash": load_bot("nash", **SMALL),
        "best response": best_response("heuristic", **SMALL),
        "policy": load_bot("checkpoint_policy.safetensors"),
        "lookahead": load_bot("checkpoint_value.safetensors"),
        "giro lookahead": load_bot("checkpoint_value_giro_tactics.safetensors"),
        "function": load_bot(load_bot("heuristic").probabilities),
    }
    if not IS_FIRST:
        import torch

        members = (load_bot(f"crowd-{n}", **SMALL) for n in range(100))
        reacting = next(member for member in members if member.history)
        found |= {
            "nash for three": load_bot("nash", "ciao_ciao", 3, **SMALL),
            "best response for three": best_response("heuristic", num_players=3, **SMALL),
            "crowd": load_bot("crowd", **SMALL),
            "member": load_bot("crowd-3", **SMALL),
            "response to a member": best_response("crowd-3", **SMALL),
            "response to a member with history": best_response(reacting, **SMALL),
            "adaptive": load_bot("adaptive", **SMALL),
            "perceptron": load_bot("checkpoint_2_perceptron.safetensors"),
            "graph": load_bot("checkpoint_2_graph.safetensors"),
            "module": load_bot(torch.nn.Linear(82, 6)),
        }
        found["adaptive"].worst_case = 0.25
        found["heuristic"].name = "renamed"
    cases = {}
    for kind, bot in found.items():
        game = bot._game
        settings = game.plain_settings() | ({} if IS_FIRST else {"history": bot.history})
        batch = make_batch(game.name, 8, game.num_players, seed=0, **settings)
        step = batch.reset()
        for _ in range(5):
            step = batch.step(np.argmax(step.action_mask, axis=1))
        asked = step.observation, step.action_mask
        answer = (
            bot.probabilities(*asked) if IS_FIRST else bot.step(*asked, bot.initial_state(8))[0]
        )
        cases[kind] = pickle.dumps(bot), *(a.tolist() for a in (*asked, answer))
    return cases


def go_on(kind, thing):
    """What 40 more steps show, with the first legal action at each. The tests call this too."""
    kind, seen = kind.split()[0], []
    if kind == "match":
        adjusted = getattr(thing, "adjusted", None)
        return [thing.games, thing.mean_reward, *thing.interval], adjusted and adjusted.mean_reward
    if kind == "league":
        return thing.bots, thing.table[0][1].mean_reward
    for _ in range(40):
        if kind == "aec":
            if not thing.agents:
                thing.reset()
            observation, _, terminated, truncated, _ = thing.last()
            seen.append(observation["observation"].tolist())
            thing.step(None if terminated or truncated else observation["action_mask"].argmax())
        elif kind == "batch":
            masks = thing.reset(where=np.zeros(thing.num_envs, bool)).action_mask
            seen.append(thing.step(masks.argmax(axis=1)).observation.tolist())
        elif kind == "gymnasium":
            observation, _, ended, _, _ = thing.step(thing.unwrapped.action_masks().argmax())
            seen.append((thing.reset()[0] if ended else observation).tolist())
        elif kind == "vector":
            seen.append(thing.step(thing.action_masks().argmax(axis=1))[0].tolist())
        elif not thing.is_terminal():
            thing.apply_action(thing.legal_actions()[-1])
            seen.append(thing.observation_tensor(0))
    return seen


def environments():
    """For each kind: the pickle, made in the middle of play, and what `go_on` then saw."""
    import pyspiel

    import ciaogiro.adapters.openspiel  # noqa: F401

    recalling = {} if IS_FIRST else {"history": 2}
    found = {"openspiel": pyspiel.load_game("ciao_ciao").new_initial_state()}
    for game in ("ciao_ciao", "giro", "giro_tactics"):
        found[f"aec {game}"] = make(game, 3, **recalling)
        found[f"batch {game}"] = make_batch(game, 3, **recalling)
    for bot in ("random", "heuristic", "checkpoint_policy.safetensors"):
        options = {"opponent": bot, **load_bot(bot)._game.plain_settings(), **recalling}
        name = "ciaogiro.adapters:CiaoCiao-v0"
        found[f"gymnasium {bot}"] = gymnasium.make(name, **options)
        found[f"vector {bot}"] = gymnasium.make_vec(name, 3, **options)
    found["match"] = match("heuristic", "random", games=20, **SMALL)
    found["match for three"] = match("heuristic", "random", games=21, num_players=3, **SMALL)
    found["league"] = league(["heuristic", "random"], games=20, **SMALL)
    cases = {}
    for kind, thing in found.items():
        if hasattr(thing, "reset"):
            thing.reset(seed=0)
            go_on(kind, thing)
        elif kind == "openspiel":
            for _ in range(4):
                thing.apply_action(thing.legal_actions()[0])
        cases[kind] = pickle.dumps(thing), go_on(kind, thing)
    return cases


if __name__ == "__main__":
    with lzma.open(f"{sys.argv[1]}_{__version__}.pickle.xz", "wb") as file:
        pickle.dump({"bots": bots, "environments": environments}[sys.argv[1]](), file)
