"""Our VecEnv against SB3's DummyVecEnv over our single environment, and how fast PPO learns on it.

python benchmarks/vec_env.py [--opponent BOT] [--json]
python benchmarks/vec_env.py --learn [--json]
"""

import argparse
import json
import statistics
import time
from functools import partial
from typing import Any

import gymnasium
import numpy as np
import torch
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.evaluation import evaluate_policy
from sb3_contrib.common.maskable.utils import get_action_masks
from stable_baselines3.common.vec_env import DummyVecEnv, VecEnv
from threadpoolctl import threadpool_limits

from ciaogiro.adapters.sb3 import make_vec_env
from ciaogiro.bots import load_bot
from ciaogiro.envs import InputError

TARGET_REWARD, TARGET_SECONDS, GAMES = 0.7, 120, 2048


def steps_a_second(env: VecEnv, seconds: float, rng: np.random.Generator) -> float:
    """The CPU time counted is that of what MaskablePPO asks for: the masks and the step."""
    spent, steps = 0.0, 0
    while spent < seconds:
        noise = 1 + rng.random((env.num_envs, env.action_space.n))
        began = time.process_time()
        env.step((get_action_masks(env) * noise).argmax(axis=1))
        spent += time.process_time() - began
        steps += env.num_envs
    return steps / spent


def spread(values: list[float]) -> dict[str, float]:
    return {"median": statistics.median(values), "min": min(values), "max": max(values)}


def compare(tables: int, opponent: str, repeats: int, seconds: float, seed: int) -> dict[str, Any]:
    bot, rng = load_bot(opponent, "ciao_ciao"), np.random.default_rng(seed)

    def single() -> gymnasium.Env:
        return gymnasium.make("ciaogiro.adapters:CiaoCiao-v0", opponent=bot).unwrapped

    envs = make_vec_env("ciao_ciao", tables, opponent=bot), DummyVecEnv([single] * tables)
    for env in envs:
        env.seed(seed)
        env.reset()
        steps_a_second(env, seconds, rng)  # Compiles, and spreads the tables over a game.
    rates = [[steps_a_second(env, seconds, rng) for env in envs] for _ in range(repeats)]
    return {
        "tables": tables,
        "opponent": opponent,
        "repeats": repeats,
        "vec_env": spread([ours for ours, _ in rates]),
        "dummy_vec_env": spread([dummy for _, dummy in rates]),
        "ratio": spread([ours / dummy for ours, dummy in rates]),
    }


def learn(tables: int, seed: int) -> dict[str, Any]:
    """Train until the 95% interval of sampled play is above the target. Measuring counts too."""
    began, cpu_began = time.perf_counter(), time.process_time()
    make_env = partial(make_vec_env, "ciao_ciao", tables, opponent="random")
    options = {"n_steps": 32, "batch_size": 1024, "n_epochs": 4, "learning_rate": 2e-3}
    model = MaskablePPO("MlpPolicy", make_env(), seed=seed, device="cpu", **options)
    test = make_env(seed=seed + 1)
    while True:
        model.learn(32_768, reset_num_timesteps=False)
        mean, deviation = evaluate_policy(model, test, GAMES, deterministic=False)
        margin, seconds = 1.96 * deviation / GAMES**0.5, time.perf_counter() - began
        if mean - margin >= TARGET_REWARD or seconds > TARGET_SECONDS:
            return {
                "reached": bool(mean - margin >= TARGET_REWARD and seconds <= TARGET_SECONDS),
                "mean_reward": float(mean),
                "interval": [float(mean - margin), float(mean + margin)],
                "steps": model.num_timesteps,
                "seconds": seconds,
                "cpu_seconds": time.process_time() - cpu_began,
            }


def describe(result: dict[str, Any]) -> str:
    if "reached" in result:
        return (
            "MaskablePPO against random: {mean_reward:.3f} ({interval[0]:.3f} to {interval[1]:.3f})"
            " after {steps:,} steps, {seconds:.1f} s, {cpu_seconds:.1f} CPU s. "
        ).format(**result) + f"Target {'reached' if result['reached'] else 'missed'}."
    rate = "{median:,.0f} steps/s ({min:,.0f} to {max:,.0f})"
    return (
        "{tables} tables against {opponent}: the median of {repeats}, and the range\n".format(
            **result
        )
        + f"make_vec_env  {rate.format(**result['vec_env'])}\n"
        + f"DummyVecEnv   {rate.format(**result['dummy_vec_env'])}\n"
        + "ratio         {median:.1f} ({min:.1f} to {max:.1f})".format(**result["ratio"])
    )


def main() -> None:
    parser = argparse.ArgumentParser(description="Two-player Ciao Ciao in SB3, on one thread.")
    parser.add_argument("--learn", action="store_true", help="time MaskablePPO to 0.7 instead")
    parser.add_argument("--tables", type=int, default=256)
    parser.add_argument("--opponent", default="ppo", help="a bot's name or a checkpoint")
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--seconds", type=float, default=2, help="of each repeat")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--json", action="store_true")
    args = parser.parse_args()
    if args.repeats < 1 or not args.seconds > 0 or args.seed < 0:
        parser.error("--repeats and --seconds must be above 0, and --seed 0 or more")
    torch.set_num_threads(1)
    try:
        with threadpool_limits(1):
            if args.learn:
                result = learn(args.tables, args.seed)
            else:
                result = compare(args.tables, args.opponent, args.repeats, args.seconds, args.seed)
    except InputError as error:
        parser.error(str(error))
    print(json.dumps(result) if args.json else describe(result))


if __name__ == "__main__":
    main()
