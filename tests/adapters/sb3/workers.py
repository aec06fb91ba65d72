import sys

from stable_baselines3.common.vec_env import SubprocVecEnv


def in_workers(makers):
    return SubprocVecEnv(makers, "fork" if sys.platform == "linux" else "spawn")
