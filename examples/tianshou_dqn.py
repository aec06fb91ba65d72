"""Tianshou: DQN takes seat 0 against a random player, and becomes a bot."""

import logging

import numpy as np
import torch
from tianshou.algorithm.modelfree.dqn import DQN, DiscreteQLearningPolicy
from tianshou.algorithm.multiagent.marl import MultiAgentOffPolicyAlgorithm
from tianshou.algorithm.optim import AdamOptimizerFactory
from tianshou.algorithm.random import MARLRandomDiscreteMaskedOffPolicyAlgorithm as RandomPlayer
from tianshou.data import Collector, VectorReplayBuffer
from tianshou.env import DummyVectorEnv, PettingZooEnv
from tianshou.trainer import OffPolicyTrainerParams
from tianshou.utils.net.common import Net

from ciaogiro.envs import make
from ciaogiro.evaluation import match


def make_env() -> PettingZooEnv:
    return PettingZooEnv(make("ciao_ciao"))  # pyright: ignore[reportArgumentType]


logging.getLogger("tianshou").setLevel(logging.ERROR)  # It warns at length of two-seat rewards.
np.random.seed(0)
torch.manual_seed(0)
env, envs = make_env(), DummyVectorEnv([make_env] * 16)
envs.seed(0)
shape, actions = env.observation_space["observation"].shape, env.action_space
net = Net(state_shape=shape, action_shape=actions.n, hidden_sizes=[64])
policy = DiscreteQLearningPolicy(model=net, action_space=actions, eps_training=0.2)
dqn = DQN(
    policy=policy,
    optim=AdamOptimizerFactory(lr=2e-3),
    n_step_return_horizon=8,
    target_update_freq=20,
)
players = MultiAgentOffPolicyAlgorithm(algorithms=[dqn, RandomPlayer(actions)], env=env)
collector = Collector(players, envs, VectorReplayBuffer(20_000, 16), exploration_noise=True)
collector.collect(n_step=1024, random=True, reset_before_collect=True)
players.run_training(
    OffPolicyTrainerParams(
        training_collector=collector,
        max_epochs=1,
        epoch_num_steps=4096,
        collection_step_num_env_steps=512,
        update_step_num_gradient_steps_per_sample=0.02,
        batch_size=256,
        verbose=False,
        show_progress=False,
    )
)


@torch.no_grad()
def greedy(observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
    q_values = np.where(masks, net(observations)[0].numpy(), -np.inf)
    return np.eye(masks.shape[1])[q_values.argmax(axis=1)]


print(f"{match(greedy, 'random').mean_reward:+.2f} a game against random")
