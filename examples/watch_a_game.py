"""Watch a bot play one game against `heuristic`: python examples/watch_a_game.py [BOT]"""

import sys

import numpy as np

from ciaogiro.bots import load_bot
from ciaogiro.envs import make

name = sys.argv[1] if len(sys.argv) > 1 else "best"
bots = {
    "player_0": load_bot(name, game="ciao_ciao", num_players=2),
    "player_1": load_bot("heuristic", game="ciao_ciao", num_players=2),
}
env = make("ciao_ciao", render_mode="ansi")
env.reset(seed=0)
rng = np.random.default_rng(0)

print(f"player_0 is {name}, and player_1 is heuristic.")
for agent in env.agent_iter():
    observation, reward, terminated, truncated, _ = env.last()
    if terminated or truncated:
        print(f"{agent} gets {reward:+.0f}")
        env.step(None)
    else:
        env.step(bots[agent].act(observation, rng))
        if env.view(agent)["claim"] is None:
            print(f"\n{env.render()}")
