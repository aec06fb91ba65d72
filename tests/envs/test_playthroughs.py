"""One whole game of each kind is kept as text, so that any change of rule or observation shows.

A released game must not change: make a new version beside it. To write a new game's file, run
this module: python -m tests.envs.test_playthroughs
"""

import json
from pathlib import Path

import numpy as np
import pytest

from ciaogiro.envs import make

from .games import is_over, random_action

FOLDER = Path(__file__).with_name("playthroughs")
GAMES = {"ciao_ciao_v0": 3, "giro_v0": 2, "giro_tactics_v0": 3}


def transcript(game, choose):
    env = make(game, GAMES[game], render_mode="ansi")
    env.reset(seed=11)
    lines = [env.render(), ""]
    while not is_over(env):
        agent, seen = env.agent_selection, env.last()[0]
        parts = {name: seen["observation"][run] for name, run in env.observation_slices.items()}
        entries = [
            f"{name} "
            + ",".join(f"{i}" + f"={x:.3g}" * (x != 1) for i, x in enumerate(part.tolist()) if x)
            for name, part in parts.items()
            if part.any()
        ]
        action = choose(env)
        env.step(action)
        lines += [
            f"{agent} sees {'; '.join(entries)}; legal {np.flatnonzero(seen['action_mask'])}",
            f"action {action}: {env.action_names[action]}",
            f"  {json.dumps(env.view(agent)['history'][-1])}",
        ]
    return "\n".join([*lines, "", env.render(), f"rewards {env.rewards}", ""])


@pytest.mark.parametrize("game", GAMES)
def test_the_kept_game_replays_to_the_letter(game):
    kept = (FOLDER / f"{game}.txt").read_text()
    actions = (int(line[7]) for line in kept.splitlines() if line.startswith("action "))
    assert transcript(game, lambda env: next(actions)) == kept


if __name__ == "__main__":
    generator = np.random.default_rng(3)
    for name in GAMES:
        if not (path := FOLDER / f"{name}.txt").exists():
            path.write_text(transcript(name, lambda env: random_action(env, generator)))
