"""Ray RLlib's PPO in multi-agent self-play, on this machine or on a cluster.

One masked policy plays every seat. Workers play the games, and this process learns. The bot is a
moving average of the policy's weights, as in `ppo`. A step is one decision.
"""

import copy
import time
from contextlib import ExitStack
from typing import Any, Literal

import numpy as np
from pydantic import Field
from torch import nn

from ciaogiro._errors import InputError
from ciaogiro._extras import needs

from ...bots.networks._perceptron import Network
from ...bots.networks._torch_module import move_towards
from ...envs._game import AnyGame
from .._config import RunConfig, Widths
from .._trainer import Arrays, Trainer
from ._torch import (
    check_size,
    restore_torch,
    set_learning_rate,
    to_network,
    torch_state,
)

with needs("ray"):
    import ray
    from ray.rllib.algorithms.ppo import PPO

    from ...adapters._ray import connect, private
    from ...adapters.rllib._ppo import MODULE, self_play_config

_SLOWEST_STEPS_A_SECOND = 100


class RLlibConfig(RunConfig):
    # A cluster's `host:port`, or `auto` for the one in `RAY_ADDRESS` or on this machine
    address: str | None = None
    workers: int = Field(1, ge=0, le=4096, description="Processes that play. With 0, this one does")
    hidden: Widths = Field((128, 128), description="The widths of the policy and of the critic")
    activation: Literal["relu", "tanh", "silu"] = Field("relu", description="Between the layers")
    num_envs: int = Field(32, ge=1, le=4096, description="Environments of each worker")
    rollout: int = Field(
        128, ge=16, le=4096, description="Steps of each environment between updates"
    )
    epochs: int = Field(3, ge=1, le=100, description="Passes over each rollout")
    minibatch: int = Field(512, ge=2, description="Decisions in a gradient step")
    learning_rate: float = Field(1e-3, gt=0, description="At the start. It falls to 0")
    gae_lambda: float = Field(0.8, ge=0, le=1, description="0 trusts the critic, 1 the outcome")
    clip: float = Field(0.2, gt=0, description="How far one rollout may change a probability")
    entropy: float = Field(0.1, ge=0, description="The pull towards uniform play")
    # The share of the run so far over which the bot's weights are averaged
    averaging: float = Field(0.2, gt=0, le=1)


class _PPO(PPO):
    def _setup_logdir(self) -> None:
        """RLlib would leave an empty folder in ~/ray_results for every run."""


class RLlib(Trainer[RLlibConfig]):
    config_type = RLlibConfig

    def __init__(self, game: AnyGame, config: RLlibConfig) -> None:
        super().__init__(game, config)
        check_size([game.observation_size, *config.hidden, game.num_actions])
        # RLlib steps all of a worker's environments together, so it may take one step more of each.
        self.iteration_steps = max(config.workers, 1) * config.num_envs * (config.rollout + 1)
        if config.device != "cpu":
            raise InputError("device: rllib learns on the CPU. Use ppo for another device.")
        with ExitStack() as stack:
            cpus = max(config.workers, 1) if config.address is None else None
            stack.enter_context(connect(config.address, num_cpus=cpus))
            if (available := int(ray.cluster_resources().get("CPU", 0))) < config.workers:
                raise InputError(
                    f"workers: {config.workers} need a CPU each, and the cluster at "
                    f"{config.address} has {available}. Add a node, or lower workers."
                )
            self.algorithm: Any = _PPO(self._rllib_config())
            stack.callback(self.algorithm.stop)
            learner = private(self.algorithm.learner_group, "_learner")
            self.module, self.optimiser = learner.module[MODULE], learner.get_optimizer(MODULE)
            self.average = copy.deepcopy(self.module.policy).requires_grad_(False)
            self.networks = nn.ModuleDict({"module": self.module, "average": self.average})
            self.sampled = 0
            self.running = stack.pop_all()

    def _rllib_config(self) -> Any:
        config = self.config
        size = max(config.workers, 1) * config.num_envs * config.rollout
        ppo = self_play_config(self.game, config.hidden, config.activation)
        ppo.env_runners(
            num_env_runners=config.workers,
            num_envs_per_env_runner=config.num_envs,
            rollout_fragment_length=config.rollout,
            # RLlib drops a rollout that takes over a minute, however long it was asked to be.
            sample_timeout_s=60 + config.num_envs * config.rollout / _SLOWEST_STEPS_A_SECOND,
        )
        ppo.training(
            train_batch_size_per_learner=size,
            minibatch_size=min(config.minibatch, size),
            num_epochs=config.epochs,
            lambda_=config.gae_lambda,
            clip_param=config.clip,
            entropy_coeff=config.entropy,
        )
        # RLlib adds to its seed, and gives the sum to generators that take 32 bits.
        return ppo.debugging(seed=int(np.random.default_rng(config.seed).integers(2**31)))

    def iterate(self, progress: float, rng: np.random.Generator) -> dict[str, float]:
        workers = self.algorithm.env_runner_group
        has_no_worker = self.config.workers and not workers.num_healthy_remote_workers()
        if has_no_worker and not self.algorithm.restore_env_runners(workers):
            return {"workers": 0}  # Asked to train, RLlib would warn of slow workers every second.
        rate = self.config.learning_rate * (1 - progress)
        set_learning_rate(self.optimiser, rate)
        began, busy_before = time.perf_counter(), time.thread_time()
        result = self.algorithm.train()
        busy = (time.thread_time() - busy_before) / (time.perf_counter() - began)
        numbers = {
            "workers": workers.num_healthy_remote_workers(),
            "waiting": max(1 - busy, 0),  # The most that more workers could save.
        }
        size = int(result.get("num_env_steps_sampled_lifetime", 0)) - self.sampled
        if size <= 0:  # The last worker has just been lost.
            return numbers
        self.sampled += size
        self.steps += size
        share = min(size / (self.config.averaging * self.steps), 1)
        move_towards(self.average, self.module.policy, share)
        learned = result["learners"][MODULE]
        return numbers | {
            "entropy": float(learned["entropy"]),
            "value_error": float(learned["vf_loss"]) ** 0.5 / self.game.reward_scale,
            "learning_rate": rate,
        }

    def network(self) -> Network:
        return to_network(self.average, self.config.activation)

    def state(self) -> Arrays:
        return torch_state(self.networks, self.optimiser)

    def restore(self, state: Arrays) -> None:
        """The workers begin new games."""
        restore_torch(self.networks, self.optimiser, state)
        self.algorithm.env_runner_group.sync_weights(
            from_worker_or_learner_group=self.algorithm.learner_group, inference_only=True
        )

    def close(self) -> None:
        self.running.close()
