"""Stable-Baselines3: MaskablePPO plays against a pool of its past selves."""

from sb3_contrib import MaskablePPO

from ciaogiro.adapters.sb3 import SelfPlay, make_vec_env
from ciaogiro.evaluation import exploitability

env = make_vec_env("ciao_ciao", num_envs=256, planks=4, pawns=3, pawns_to_win=2)
tuned: dict = {"n_steps": 16, "batch_size": 1024, "n_epochs": 3, "gae_lambda": 0.7}
model = MaskablePPO("MlpPolicy", env, lambda left: 4e-3 * left, ent_coef=0.12, seed=0, **tuned)
print(f"Exploitability untrained: {exploitability(model):.3f}")
self_play = SelfPlay()
model.learn(800_000, callback=self_play)
print(f"Exploitability after {model.num_timesteps:,} steps: {exploitability(self_play.bot):.3f}")
