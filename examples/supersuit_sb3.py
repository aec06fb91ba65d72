"""SuperSuit: one PPO of Stable-Baselines3 plays every seat. Needs: pip install supersuit"""

from typing import Any

import supersuit
from stable_baselines3 import PPO
from stable_baselines3.common.utils import set_random_seed

from ciaogiro.adapters.sb3 import export
from ciaogiro.envs import make_parallel
from ciaogiro.evaluation import exploitability

SMALL: dict[str, Any] = {"planks": 4, "pawns": 3, "pawns_to_win": 2}
BOT, STEPS = "supersuit_bot.safetensors", 131_072

seats = supersuit.pettingzoo_env_to_vec_env_v1(make_parallel("ciao_ciao", flat=True, **SMALL))
env: Any = supersuit.concat_vec_envs_v1(seats, 32, base_class="stable_baselines3")
env.venv.reset(seed=0)  # SuperSuit's environment cannot take PPO's own `seed`.
set_random_seed(0)
# PPO reads no masks, so it first learns that a forbidden action forfeits the game.
model = PPO(
    "MlpPolicy",
    env,
    learning_rate=3e-3,
    n_steps=64,
    batch_size=1024,
    n_epochs=4,
    gae_lambda=0.8,
    ent_coef=0.05,
)
export(model, BOT)  # It leaves out the action that waits.
print(f"Exploitability untrained: {exploitability(BOT):.3f}")
export(model.learn(STEPS), BOT)
print(f"Exploitability after {STEPS:,} steps: {exploitability(BOT):.3f}")
