"""Three ways for a policy to begin as another bot: its layers, its run's weights, or imitation."""

import dataclasses
import os
from pathlib import Path

import numpy as np
import torch
from torch import nn

from ....bots._bot import Bot
from ....bots._seating import Seating
from ....bots.networks._perceptron import Network, PolicyBot
from ..._run_folder import RunFolder
from ..._trainer import under
from .._array_module import ArrayModule
from .._soap import Soap
from .._torch import set_learning_rate
from ._config import PPOConfig
from ._kernels import softmax
from ._rollouts import Rollouts

_IMITATION_UPDATES = 300
_IMITATION_RATE = 0.01


def perceptron_in(bot: Bot, history: int) -> Network | None:
    """The bot's layers if the trainer can hold them, with zeros for turns that it does not see."""
    network = bot.network if isinstance(bot, PolicyBot) else None
    if not isinstance(network, Network) or network.input_range is not None:
        return None
    if network.activation not in ("relu", "tanh", "silu") or max(network.sizes[1:]) > 4096:
        return None
    first, *rest = network.weights
    first = np.pad(first, ((0, 0), (0, bot.game.observed_size(history) - first.shape[1])))
    return dataclasses.replace(network, weights=[first, *rest])


def copy_from_run(source: object, config: PPOConfig, policy: nn.Module) -> bool:
    """Take the latest weights, if `source` is the folder of a run of this very network."""
    is_folder = isinstance(source, str) and os.path.isdir(os.path.expanduser(source))
    saved = RunFolder(Path(os.path.expanduser(str(source)))).load() if is_folder else None
    if saved is None or config.network is None or saved[0].config.get("network") != config.network:
        return False
    weights = {key: torch.tensor(array) for key, array in under("weights.2", saved[1]).items()}
    ours = policy.state_dict()
    if {k: t.shape for k, t in weights.items()} != {k: t.shape for k, t in ours.items()}:
        return False
    policy.load_state_dict(weights)
    return True


def imitate(teacher: Bot, policy: nn.Module, actor: ArrayModule, rollouts: Rollouts) -> None:
    """Fit the policy to what the teacher would do in the games that the policy plays."""
    config, seen = rollouts.config, rollouts.seen
    rng, envs = np.random.default_rng([config.seed, 0, 1]), np.arange(config.num_envs)
    seating, optimiser = Seating(teacher.game, [teacher], len(envs)), Soap(policy.parameters(), 0)
    seating.begin_series(envs, 0, rng)
    targets, updates = np.zeros(seen.masks.shape, np.float32), 0
    while updates < _IMITATION_UPDATES:
        rollouts.play(actor, rng)
        _, players, fresh = rollouts.recurrent
        for t in range(config.rollout):
            seating.begin_series(envs[fresh[:, t]], 0, rng)
            asked = seen.inputs[:, t, : rollouts.observed], seen.masks[:, t]
            [(_, targets[:, t])] = seating.decide(envs, players[:, t], *asked)
        for part in rollouts.parts(rng)[: _IMITATION_UPDATES - updates]:
            observations = seen.inputs[part][..., : rollouts.observed]
            logits = actor(observations, rollouts.recurrent.part(*part), learn=True)
            gradient = softmax(logits, seen.masks[part].copy())[0] - targets[part]
            gradient[:, -1] = 0
            gradient /= gradient[..., 0].size
            actor.backward(gradient)
            set_learning_rate(optimiser, _IMITATION_RATE * (1 - updates / _IMITATION_UPDATES))
            optimiser.step()
            updates += 1
