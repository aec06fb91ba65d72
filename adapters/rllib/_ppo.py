"""RLlib's PPO in self-play: the environment, the masked module that all seats share, the config."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from ray.rllib.algorithms.ppo import PPOConfig
from ray.rllib.core.columns import Columns
from ray.rllib.core.rl_module.apis import ValueFunctionAPI
from ray.rllib.core.rl_module.multi_rl_module import MultiRLModuleSpec
from ray.rllib.core.rl_module.rl_module import RLModuleSpec
from ray.rllib.core.rl_module.torch import TorchRLModule
from ray.rllib.env.wrappers.pettingzoo_env import PettingZooEnv
from ray.util import log_once
from torch import Tensor, nn

from ciaogiro._errors import unknown, whole_number

from ...bots.networks._perceptron import Network
from ...bots.networks._torch_layers import ACTIVATIONS, network_of
from ...envs._aec import GameEnv
from ...envs._game import AnyGame
from ...envs._registry import configure

MODULE = "shared"
_ILLEGAL = -1e9  # Finite, because the entropy would be NaN with minus infinity.


def game_of(env_config: Mapping[str, Any]) -> AnyGame:
    return configure(env_config["game"], env_config["num_players"], None, env_config["settings"])


class TurnTakingEnv(PettingZooEnv):
    """Made from plain data, so that a worker on another machine needs none of our files."""

    def __init__(self, env_config: Any) -> None:
        super().__init__(GameEnv(game_of(env_config), history=env_config.get("history", 0)))
        self.agents = list(self.env.possible_agents)
        self.possible_agents = list(self.env.possible_agents)
        self._worker = getattr(env_config, "worker_index", None) or 0  # None outside a group.

    def reset(self, *, seed: int | None = None, options: Any = None) -> Any:
        if seed is not None:
            # RLlib adds the worker's number and the environment's to the seed, and sums collide.
            seed = np.random.SeedSequence([seed, self._worker]).generate_state(1, np.uint64).item()
        return super().reset(seed=seed, options=options)


class MaskedModule(TorchRLModule, ValueFunctionAPI):
    """A policy that never takes an illegal action, and a critic. Each sees one observation."""

    def setup(self) -> None:
        seen, actions = self.observation_space, self.action_space
        options: Any = self.model_config
        sizes = [seen["observation"].shape[0], *options["hidden"]]  # pyright: ignore
        self.policy = _perceptron([*sizes, int(actions.n)], options["activation"])  # pyright: ignore
        self.critic = _perceptron([*sizes, 1], options["activation"])

    def _forward(self, batch: dict[str, Any], **kwargs: Any) -> dict[str, Any]:
        seen = batch[Columns.OBS]
        logits = self.policy(seen["observation"]).masked_fill(seen["action_mask"] == 0, _ILLEGAL)
        return {Columns.ACTION_DIST_INPUTS: logits}

    def compute_values(self, batch: dict[str, Any], embeddings: Any = None) -> Tensor:
        return self.critic(batch[Columns.OBS]["observation"]).squeeze(-1)

    def network(self) -> Network:
        return network_of(list(self.policy))


def _perceptron(sizes: Sequence[int], activation: str) -> nn.Sequential:
    layers: list[nn.Module] = []
    for inputs, outputs in pairwise(sizes):
        layers += [nn.Linear(inputs, outputs), ACTIVATIONS[activation]()]
    return nn.Sequential(*layers[:-1])


def self_play_config(
    game: AnyGame, hidden: Sequence[int], activation: str, history: int = 0
) -> PPOConfig:
    if activation not in ACTIVATIONS:
        raise unknown("activation", activation, ACTIVATIONS)
    shape = {"hidden": [whole_number("each of hidden", n, 1) for n in hidden]}
    module = RLModuleSpec(MaskedModule, model_config=shape | {"activation": activation})
    played = {
        "game": game.full_name,
        "num_players": game.num_players,
        "settings": game.plain_settings(),
        "history": game.checked_history(history),
    }
    config = PPOConfig()
    log_once("PPO_on_new_api_stack")  # Uses up a warning that offers an API our module lacks.
    # RLlib's check of an environment plays an action that the mask forbids.
    config.environment(TurnTakingEnv, env_config=played, disable_env_checking=True)
    config.multi_agent(policies={MODULE}, policy_mapping_fn=lambda *_, **__: MODULE)
    config.rl_module(rl_module_spec=MultiRLModuleSpec(rl_module_specs={MODULE: module}))
    config.env_runners(num_env_runners=1, num_envs_per_env_runner=32)
    config.training(
        train_batch_size_per_learner=4096,
        minibatch_size=512,
        num_epochs=3,
        lr=1e-3,
        gamma=1.0,
        lambda_=0.8,
        clip_param=0.2,
        entropy_coeff=0.05,
        use_kl_loss=False,
        vf_clip_param=float("inf"),
    )
    # Every iteration asks after each lost worker, and by default waits 30 seconds for it.
    config.fault_tolerance(restart_failed_env_runners=True, env_runner_health_probe_timeout_s=1)
    return config
