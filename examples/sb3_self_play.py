"""Stable-Baselines3: MaskablePPO plays against its own latest export."""

from typing import Any

from sb3_contrib import MaskablePPO

from ciaogiro.adapters.sb3 import export, make_vec_env
from ciaogiro.evaluation import exploitability

SMALL: dict[str, Any] = {"planks": 4, "pawns": 3, "pawns_to_win": 2}
BOT = "sb3_bot.safetensors"

env = make_vec_env("ciao_ciao", num_envs=256, **SMALL)
model = MaskablePPO(
    "MlpPolicy",
    env,
    learning_rate=3e-3,
    n_steps=16,
    batch_size=1024,
    n_epochs=3,
    gae_lambda=0.7,
    ent_coef=0.15,
    seed=0,
)
export(model, BOT)
print(f"Exploitability untrained: {exploitability(BOT):.3f}")
for _ in range(25):
    env.set_attr("opponent", BOT)
    export(model.learn(4096, reset_num_timesteps=False), BOT)
print(f"Exploitability after {model.num_timesteps:,} steps: {exploitability(BOT):.3f}")
