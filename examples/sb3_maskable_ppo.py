"""Stable-Baselines3: train MaskablePPO against `random`, export it, and measure the export."""

from sb3_contrib import MaskablePPO

from ciaogiro.adapters.sb3 import export, make_vec_env
from ciaogiro.evaluation import match

env = make_vec_env("ciao_ciao", num_envs=256, opponent="random")
model = MaskablePPO("MlpPolicy", env, learning_rate=2e-3, n_steps=32, batch_size=1024, seed=0)
model.learn(65_536)
export(model, "sb3_bot.safetensors", game="ciao_ciao", num_players=2)
print(f"{match('sb3_bot.safetensors', 'random').mean_reward:+.2f} a game against random")
