"""Stable-Baselines3's MaskablePPO, in self-play against a pool of its past selves.

The pool and the averaged bot are those of the `SelfPlay` callback. This adds the schedules, and a
state from which a run resumes exactly. A step is one decision of the learner.
"""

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

from ...adapters.sb3._self_play import SelfPlay
from ...adapters.sb3._vec_env import LearnerVecEnv
from ...bots._loading import BotSource
from ...bots.networks._perceptron import Network
from ...bots.networks._torch_layers import ACTIVATIONS
from ...envs._game import AnyGame
from .._config import RunConfig, Widths
from .._trainer import Arrays, Trainer, prefixed, under
from ._torch import check_rollout, check_size, load_network, restore_torch, to_network, torch_state
from .ppo._config import PPOConfig
from .ppo._trainer import CRITIC_FIRST, PPO


class SB3Config(RunConfig):
    hidden: Widths = Field((128, 128), description="The widths of the policy and of the critic")
    activation: Literal["relu", "tanh", "silu"] = Field("relu", description="Between the layers")
    num_envs: int = Field(1024, ge=1, le=1_048_576, description="Environments stepped at once")
    # Steps of each environment between updates
    rollout: int = Field(16, ge=2, le=4096)
    epochs: int = Field(2, ge=1, le=100, description="Passes over each rollout")
    # Decisions in a gradient step. It must divide `num_envs` times `rollout`, or exceed it
    minibatch: int = Field(1024, ge=2)
    learning_rate: float = Field(2e-3, gt=0, description="At the start. It falls to 0")
    gae_lambda: float = Field(0.7, ge=0, le=1, description="0 trusts the critic, 1 the outcome")
    clip: float = Field(0.2, gt=0, description="How far one rollout may change a probability")
    entropy: float = Field(0.2, gt=0, description="The pull towards uniform play at the start")
    final_entropy: float = Field(0.12, gt=0, description="And at the end")
    # The share of the run so far over which the bot's weights are averaged
    averaging: float = Field(0.1, gt=0, le=1)
    pool: int = Field(3, ge=0, le=64, description="Past selves to play, besides the present one")
    pool_every: int = Field(2, ge=1, description="Updates between one past self and the next")
    init: str | None = Field(None, description="A bot to start from")


class _ScaledEnv(LearnerVecEnv):
    """The critic's loss shares a gradient with the policy's, so rewards must stay near 1."""

    def step_wait(self) -> VecEnvStepReturn:
        observations, rewards, dones, infos = super().step_wait()
        for env in np.flatnonzero(dones):
            infos[env]["TimeLimit.truncated"] = False  # By the rules, such a race pays 0.
        return observations, rewards / np.float32(self.opposition.game.reward_scale), dones, infos


class SB3(Trainer[SB3Config]):
    config_type = SB3Config

    def __init__(self, game: AnyGame, config: SB3Config, *, init: BotSource | None = None) -> None:
        super().__init__(game, config)
        self._init = config.init if init is None else init
        self.iteration_steps = config.num_envs * config.rollout
        check_size([game.observation_size, *config.hidden, game.num_actions])
        check_rollout(self.iteration_steps * game.observation_size)
        if self.iteration_steps % config.minibatch and self.iteration_steps > config.minibatch:
            raise InputError(
                f"minibatch: must divide num_envs times rollout, {self.iteration_steps:,}"
            )
        self._build()

    def _build(self, start: Network | None = None) -> None:
        game, config = self.game, self.config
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
        self.self_play = SelfPlay(
            pool=config.pool,
            pool_every=config.pool_every,
            averaging=config.averaging,
            measure_every=None,  # The run measures.
        )
        if start is not None:
            load_network(self.policy, start)
        self.self_play.init_callback(self.model)
        self.average, *past = (
            nn.Sequential(actor.hidden.policy_net, actor.head)
            for actor in (self.self_play.average, *self.self_play.past)
        )
        self.networks = nn.ModuleDict(
            {"model": whole, "average": self.average, "pool": nn.ModuleList(past)}
        )
        self.env.seed(config.seed)
        self.env.reset()

    def begin(self) -> None:
        """Start from `init` as `ppo` does, which takes its layers or else imitates it."""
        if self._init is not None:
            shape = {"hidden", "activation"}
            common = self.config.model_dump(include={*RunConfig.model_fields, *shape})
            ppo = PPO(self.game, PPOConfig(**common), init=self._init)
            ppo.begin()
            self.config = self.config.model_copy(update=ppo.config.model_dump(include=shape))
            self._build(to_network(ppo.policy, self.config.activation))

    def iterate(self, progress: float, rng: np.random.Generator) -> dict[str, float]:
        config, model = self.config, self.model
        rate = config.learning_rate * (1 - progress)
        model.lr_schedule = lambda _: rate
        model.ent_coef = config.entropy * (config.final_entropy / config.entropy) ** progress
        self.env.np_random = rng
        self.self_play.updates = self.steps // self.iteration_steps
        self.policy.requires_grad_(self._init is None or progress >= CRITIC_FIRST)
        # The games go on from where they are, also after a resume.
        model._last_obs = self.env.opposition.learners.observation.copy()
        model._last_episode_starts = np.zeros(config.num_envs, np.bool_)
        try:
            with _global_generators(rng):
                model.learn(
                    self.iteration_steps, self.self_play, log_interval=2, reset_num_timesteps=False
                )
        except ValueError:
            seen = torch.tensor(self.env.opposition.learners.observation, device=model.device)
            if self.policy(seen).isfinite().all():  # Huge weights can overflow, although finite.
                raise
            return {"the policy": float("nan")}  # Torch refuses to sample from such a policy.
        self.steps += self.iteration_steps
        logged = model.logger.name_to_value
        return {
            "entropy": -float(logged["train/entropy_loss"]),
            "value_error": float(logged["train/value_loss"]) ** 0.5,
            "divergence": float(logged["train/approx_kl"]),
            "learning_rate": rate,
        }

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
