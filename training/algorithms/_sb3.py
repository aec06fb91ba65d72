"""Stable-Baselines3's MaskablePPO, in self-play against a pool of its past selves.

The learner has one seat in each environment. Every other seat draws from the pool, which holds
the policy as it is now and as it was at regular intervals. The bot is a moving average of the
policy's weights, as in `ppo`. A step is one decision of the learner.
"""

import copy
from collections.abc import Generator
from contextlib import contextmanager
from typing import Literal

import numpy as np
import torch
from pydantic import Field
from sb3_contrib import MaskablePPO
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.vec_env.base_vec_env import VecEnvStepReturn
from torch import nn

from ciaogiro._errors import InputError

from ...adapters.sb3._vec_env import LearnerVecEnv
from ...bots.networks._perceptron import Network, PolicyBot
from ...bots.networks._torch_layers import ACTIVATIONS
from ...envs._game import AnyGame
from .._config import RunConfig, Widths
from .._trainer import Arrays, Trainer, prefixed, under
from ._torch import check_rollout, check_size, move_towards, restore_torch, to_network, torch_state


class SB3Config(RunConfig):
    hidden: Widths = Field((128, 128), description="The widths of the policy and of the critic")
    activation: Literal["relu", "tanh", "silu"] = Field("relu", description="Between the layers")
    num_envs: int = Field(1024, ge=1, le=1_048_576, description="Environments stepped at once")
    rollout: int = Field(16, ge=2, le=4096, description="Steps of each between updates")
    epochs: int = Field(2, ge=1, le=100, description="Passes over each rollout")
    minibatch: int = Field(1024, ge=2, description="Decisions in a gradient step")
    learning_rate: float = Field(2e-3, gt=0, description="At the start. It falls to 0")
    gae_lambda: float = Field(0.7, ge=0, le=1, description="0 trusts the critic, 1 the outcome")
    clip: float = Field(0.2, gt=0, description="How far one rollout may change a probability")
    entropy: float = Field(0.2, gt=0, description="The pull towards uniform play at the start")
    final_entropy: float = Field(0.12, gt=0, description="And at the end")
    averaging: float = Field(0.1, gt=0, le=1, description="Of the run so far, the share averaged")
    pool: int = Field(3, ge=0, le=64, description="Past selves to play, besides the present one")
    pool_every: int = Field(2, ge=1, description="Updates between one past self and the next")


class _ScaledEnv(LearnerVecEnv):
    """The critic's loss shares a gradient with the policy's, so rewards must stay near 1."""

    def step_wait(self) -> VecEnvStepReturn:
        observations, rewards, dones, infos = super().step_wait()
        for env in np.flatnonzero(dones):
            infos[env]["TimeLimit.truncated"] = False  # By the rules, such a race pays 0.
        return observations, rewards / np.float32(self.opposition.game.reward_scale), dones, infos


class SB3(Trainer[SB3Config]):
    config_type = SB3Config

    def __init__(self, game: AnyGame, config: SB3Config) -> None:
        super().__init__(game, config)
        self.iteration_steps = config.num_envs * config.rollout
        check_size([game.observation_size, *config.hidden, game.num_actions])
        check_rollout(self.iteration_steps * game.observation_size)
        if self.iteration_steps % config.minibatch and self.iteration_steps > config.minibatch:
            raise InputError(
                f"minibatch: must divide num_envs times rollout, {self.iteration_steps:,}"
            )
        self.env = _ScaledEnv(game, config.num_envs, "random", None)
        self.model = MaskablePPO(
            "MlpPolicy",
            self.env,
            n_steps=config.rollout,
            batch_size=config.minibatch,
            n_epochs=config.epochs,
            gamma=1.0,
            gae_lambda=config.gae_lambda,
            clip_range=config.clip,
            policy_kwargs={
                "net_arch": list(config.hidden),
                "activation_fn": ACTIVATIONS[config.activation],
            },
            device=config.device,
        )
        self.model.set_logger(Logger(None, []))
        whole = self.model.policy
        self.policy = nn.Sequential(whole.mlp_extractor.policy_net, whole.action_net)
        self.average = copy.deepcopy(self.policy).requires_grad_(False)
        self.past = [copy.deepcopy(self.average) for _ in range(config.pool)]
        self.networks = nn.ModuleDict(
            {"model": whole, "average": self.average, "pool": nn.ModuleList(self.past)}
        )
        self.env.seed(config.seed)
        self.env.reset()

    def iterate(self, progress: float, rng: np.random.Generator) -> dict[str, float]:
        config, model = self.config, self.model
        rate = config.learning_rate * (1 - progress)
        model.lr_schedule = lambda _: rate
        model.ent_coef = config.entropy * (config.final_entropy / config.entropy) ** progress
        self.env.np_random = rng
        self.env.set_attr("opponent", self._pool())
        # The games go on from where they are, also after a resume.
        model._last_obs = self.env.opposition.learners.observation.copy()
        model._last_episode_starts = np.zeros(config.num_envs, np.bool_)
        try:
            with _global_generators(rng):
                model.learn(self.iteration_steps, log_interval=2, reset_num_timesteps=False)
        except ValueError:
            seen = torch.tensor(self.env.opposition.learners.observation, device=model.device)
            if self.policy(seen).isfinite().all():  # Huge weights can overflow, although finite.
                raise
            return {"the policy": float("nan")}  # Torch refuses to sample from such a policy.
        self.steps += self.iteration_steps
        share = min(self.iteration_steps / (config.averaging * self.steps), 1)
        move_towards(self.average, self.policy, share)
        logged = model.logger.name_to_value
        return {
            "entropy": -float(logged["train/entropy_loss"]),
            "value_error": float(logged["train/value_loss"]) ** 0.5,
            "divergence": float(logged["train/approx_kl"]),
            "learning_rate": rate,
        }

    def _pool(self) -> list[PolicyBot]:
        """The present policy and the past ones, of which the oldest makes room when it is time."""
        entries, since = divmod(self.steps // self.iteration_steps, self.config.pool_every)
        if self.past and since == 0:
            self.past[entries % len(self.past)].load_state_dict(self.policy.state_dict())
        networks = (
            to_network(self_, self.config.activation) for self_ in (self.policy, *self.past)
        )
        return [PolicyBot(self.game, "a past self", network) for network in networks]

    def network(self) -> Network:
        return to_network(self.average, self.config.activation)

    def state(self) -> Arrays:
        learned = torch_state(self.networks, self.model.policy.optimizer)
        return learned | prefixed("games", self.env.opposition.saved())

    def restore(self, state: Arrays) -> None:
        restore_torch(self.networks, self.model.policy.optimizer, state)
        self.env.opposition.restore(under("games", state))


@contextmanager
def _global_generators(rng: np.random.Generator) -> Generator[None]:
    """SB3 samples with torch's global generator and shuffles with NumPy's."""
    before = np.random.get_state()
    np.random.seed(rng.integers(2**32))
    torch.manual_seed(rng.integers(2**63))
    try:
        yield
    finally:
        np.random.set_state(before)
