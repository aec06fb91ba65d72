"""Tianshou: one DQN plays both seats, and becomes a bot. Needs: pip install tianshou"""

import logging
from typing import Any

import numpy as np
import torch
from tianshou.algorithm.modelfree.dqn import DQN, DiscreteQLearningPolicy
from tianshou.algorithm.multiagent.marl import MultiAgentOffPolicyAlgorithm
from tianshou.algorithm.optim import AdamOptimizerFactory
from tianshou.data import Collector, VectorReplayBuffer
from tianshou.env import DummyVectorEnv, PettingZooEnv
from tianshou.trainer import OffPolicyTrainerParams
from tianshou.utils.net.common import Net

from ciaogiro.envs import make
from ciaogiro.evaluation import exploitability, match

SMALL: dict[str, Any] = {"planks": 4, "pawns": 3, "pawns_to_win": 2}
STEPS = 16_384


def make_env() -> PettingZooEnv:
    return PettingZooEnv(make("ciao_ciao", **SMALL))  # pyright: ignore[reportArgumentType]


@torch.no_grad()
def soft(observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
    """A softmax of the action values. Always taking the best would be easy to read."""
    weights = np.exp(net(observations)[0].numpy() / 0.15) * masks
    return weights / weights.sum(axis=1, keepdims=True)


logging.getLogger("tianshou").setLevel(logging.ERROR)  # It warns at length of two-seat rewards.
np.random.seed(0)
torch.manual_seed(0)
env, envs = make_env(), DummyVectorEnv([make_env] * 16)
envs.seed(0)
shape, actions = env.observation_space["observation"].shape, env.action_space
net = Net(state_shape=shape, action_shape=actions.n, hidden_sizes=[64])
policy = DiscreteQLearningPolicy(model=net, action_space=actions, eps_training=0.3)
dqn = DQN(
    policy=policy,
    optim=AdamOptimizerFactory(lr=2e-3),
    n_step_return_horizon=8,
    target_update_freq=20,
)
players = MultiAgentOffPolicyAlgorithm(algorithms=[dqn, dqn], env=env)
collector = Collector(players, envs, VectorReplayBuffer(20_000, 16), exploration_noise=True)
collector.collect(n_step=1024, random=True, reset_before_collect=True)
print(f"Exploitability untrained: {exploitability(soft, **SMALL):.3f}")
players.run_training(
    OffPolicyTrainerParams(
        training_collector=collector,
        max_epochs=1,
        epoch_num_steps=STEPS,
        collection_step_num_env_steps=512,
        update_step_num_gradient_steps_per_sample=0.02,
        batch_size=256,
        verbose=False,
        show_progress=False,
    )
)
print(f"Exploitability after {STEPS:,} steps: {exploitability(soft, **SMALL):.3f}")
print(f"{match(soft, 'random', **SMALL).mean_reward:+.2f} a game against random")
