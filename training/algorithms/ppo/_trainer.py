"""Masked PPO (Schulman et al., 2017), with the pulls of magnetic mirror descent.

In self-play one policy plays every seat. The critic sees the whole state, secrets included, and
values each action for every seat at once, so a reward that arrives on another seat's move reaches
the seat that earned it. The policy learns from the critic's view of all actions, and from what the
action taken brought beyond that view, which is the part that PPO clips. The bot is a moving average
of the policy's weights, which evens out the circling of self-play around a mixed equilibrium. A
step is one decision of the learner.
"""

import copy
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from torch import nn

from ....bots._agent import arrays_of
from ....bots._loading import BotSource
from ....bots.networks._graph import Graph
from ....bots.networks._perceptron import Network
from ....bots.networks._torch_module import module_bot, move_towards, network_of
from ....envs._game import AnyGame
from ..._trainer import Arrays, Trainer
from ..._user_parts import bot_from, module_from
from ...benchmark._protocol import Members, measure_of
from .._array_module import ArrayModule, has_bfloat16
from .._soap import Soap
from .._torch import (
    load_network,
    perceptron,
    restore_torch,
    set_learning_rate,
    to_network,
    torch_state,
)
from ._config import PPOConfig
from ._kernels import Coefficients, Rollout, critic_gradient, policy_gradient, softmax, td_errors
from ._rollouts import Rollouts
from ._warm_start import copy_from_run, imitate, perceptron_in

_MAGNET_SHARE = 0.25  # Of a minibatch. This pull has little noise, so a sample of it will do.
CRITIC_FIRST = 0.03  # Of a warm-started run. An untrained critic would spoil a trained policy.


class PPO(Trainer[PPOConfig]):
    """`network`, `init` and `opponents` are objects in place of the config's names for them."""

    config_type = PPOConfig

    def __init__(
        self,
        game: AnyGame,
        config: PPOConfig,
        *,
        network: Callable[..., Any] | None = None,
        init: BotSource | None = None,
        opponents: Sequence[BotSource] | None = None,
    ) -> None:
        super().__init__(game, config)
        self.iteration_steps = config.num_envs * config.rollout
        self.history, self.series = config.history, config.series
        self.opponents = [bot_from("opponents", bot, game) for bot in opponents or config.opponents]
        if measure_of(config.task) == "reward" and not self.opponents:
            self.opponents = [Members(game)]
        self.conduct.track = "secrets"
        self._factory = config.network if network is None else network
        self._init = config.init if init is None else init
        self._build()

    def _build(self) -> None:
        game, config = self.game, self.config
        observed, start = game.observed_size(game.checked_history(config.history)), ()
        if self._factory is None:
            policy = perceptron([observed, *config.hidden, game.num_actions], config.activation)
        else:
            policy = module_from(self._factory, observed, game.num_actions)
            bot = module_bot(policy, game, config.history, f"network {config.network}")
            start = arrays_of(bot.initial_state(1))
        self.rollouts = Rollouts(game, config, self.opponents, start)
        seen = self.rollouts.seen
        outputs = seen.rewards.shape[2] * game.num_actions * (1 + seen.luck.shape[2])
        critic = perceptron([seen.inputs.shape[2], *config.hidden, outputs], config.activation)
        self.policy, self.average = policy, copy.deepcopy(policy).requires_grad_(False)
        self.networks = nn.ModuleList([policy, critic, self.average]).to(config.device)
        bfloat16 = config.bfloat16 and config.device == "cpu" and has_bfloat16()
        self._actor, self._critic, self._magnet = (
            ArrayModule(module, config.device, bfloat16) for module in self.networks
        )
        learned = [
            {"params": policy.parameters(), "betas": (config.momentum, 0.99)},
            {"params": critic.parameters()},
        ]
        options = {"lr": config.learning_rate, "weight_decay": config.weight_decay}
        if config.optimiser == "soap":
            self.optimiser = Soap(learned, **options)
        else:
            self.optimiser = torch.optim.AdamW(learned, fused=True, **options)  # pyright: ignore

    def begin(self) -> None:
        """Start from `init`: from its very weights where they fit, and else by imitating it."""
        if self._init is None:
            return
        teacher = bot_from("init", self._init, self.game, self.config.history)
        if self._factory is None and (network := perceptron_in(teacher, self.config.history)):
            shape = {"hidden": tuple(network.sizes[1:-1]), "activation": network.activation}
            self.config = self.config.model_copy(update=shape)
            self._build()
            load_network(self.policy, network)
        elif not copy_from_run(self._init, self.config, self.policy):
            imitate(teacher, self.policy, self._actor, self.rollouts)
        self.average.load_state_dict(self.policy.state_dict())

    def iterate(self, progress: float, rng: np.random.Generator) -> dict[str, float]:
        config = self.config
        rate = config.learning_rate * (1 - progress) + config.final_learning_rate * progress
        set_learning_rate(self.optimiser, rate)
        if self._init is not None and progress < CRITIC_FIRST:
            self.optimiser.param_groups[0]["lr"] = 0.0
        fall = (config.final_entropy / config.entropy) ** (progress**config.entropy_power)
        given = Coefficients(
            *map(float, (config.clip, config.entropy * fall, config.magnet, config.barrier))
        )
        if self._factory is not None:
            torch.manual_seed(rng.integers(2**63))  # Dropout then repeats in a resumed run.
        self.rollouts.play(self._actor, rng)
        measures = [
            self._learn(part, given)
            for _ in range(config.epochs)
            for part in self.rollouts.parts(rng)
        ]
        size = self.iteration_steps
        self.steps += size
        move_towards(self.average, self.policy, min(size / (config.averaging * self.steps), 1))
        entropy, value_loss, divergence = np.mean(measures, axis=0).tolist()
        return {
            "entropy": entropy,
            "value_error": value_loss**0.5,
            "divergence": divergence,
            "learning_rate": rate,
        }

    def _learn(self, part: tuple[slice, slice], given: Coefficients) -> tuple[float, ...]:
        seen = Rollout._make(np.ascontiguousarray(array[part]) for array in self.rollouts.seen)
        recurrent = self.rollouts.recurrent.part(*part)
        observations = seen.inputs[..., : self.rollouts.observed]
        probs, log_probs = softmax(self._actor(observations, recurrent, learn=True), seen.masks)
        q_values = self._critic(seen.inputs, learn=True)
        errors = td_errors(seen, probs, q_values, float(self.config.gae_lambda))
        some = slice(max(int(_MAGNET_SHARE * len(probs)), 1))
        magnet = self._magnet(observations[some], recurrent.part(some))
        gradient, entropy, divergence = policy_gradient(
            seen, probs, log_probs, q_values, errors, magnet, given
        )
        self._actor.backward(gradient)
        critic_gradient(seen, errors, q_values)  # Written over the values, which are done with.
        self._critic.backward(q_values)
        self.optimiser.step()
        return entropy, float(np.vdot(errors, errors)) / errors[:, 1:].size, divergence

    def network(self) -> Network | Graph:
        if self._factory is None:
            return to_network(self.average, self.config.activation)
        return network_of(self.average, self.game, self.config.history)

    def state(self) -> Arrays:
        return torch_state(self.networks, self.optimiser) | self.rollouts.state()

    def restore(self, state: Arrays) -> None:
        restore_torch(self.networks, self.optimiser, state)
        self.rollouts.restore(state)
