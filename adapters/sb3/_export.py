"""From a Stable-Baselines3 model to a network with the same probabilities."""

from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from sb3_contrib.common.recurrent.policies import RecurrentActorCriticPolicy
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.policies import ActorCriticPolicy
from stable_baselines3.common.torch_layers import FlattenExtractor
from stable_baselines3.common.vec_env import VecNormalize
from torch import Tensor, nn

from ciaogiro._errors import InputError

from ...bots._agent import arrays_of
from ...bots._bot import Masks, State
from ...bots.networks._checkpoint import Checkpoint
from ...bots.networks._graph import Graph
from ...bots.networks._perceptron import Network
from ...bots.networks._torch_layers import first_outputs
from ...bots.networks._torch_layers import network_of as perceptron_of
from ...bots.networks._torch_module import TOLERANCE, evaluating, largest_gap, network_of
from ...envs._aec import box
from ...envs._game import AnyGame
from ...envs._state import Floats
from ._wrappers import normalizer_of


def policy_network(
    model: BaseAlgorithm, game: AnyGame, history: int, normalizer: VecNormalize | None
) -> Network | Graph:
    """A perceptron where the policy is one, and otherwise a graph."""
    policy = model.policy
    _check(policy, game, history)
    normalizer, actions = normalizer_of(model, normalizer), game.num_actions
    _check_bounds(model, box(game.observation_space_high(history)), normalizer)
    if (network := _perceptron(policy, actions)) is None:
        kind = _RecurrentActor if isinstance(policy, RecurrentActorCriticPolicy) else _Actor
        network = network_of(kind(policy, normalizer, actions), game, history)
    elif normalizer is not None:
        network = _normalising(network, normalizer)
    # A subclass can compute anything from plain layers, so try both on some random play.
    bot = Checkpoint(game, "policy", network, history=history).bot("the export")
    with evaluating(policy):
        gap = largest_gap(bot, partial(_as_sb3_plays, policy, normalizer), bot.initial_state)
    if not gap <= TOLERANCE:
        raise InputError(f"its probabilities differ from those of its layers by up to {gap:.2g}")
    return network


def _check(policy: Any, game: AnyGame, history: int) -> None:
    observations, actions = policy.observation_space, policy.action_space
    size = game.observed_size(history)
    if isinstance(observations, spaces.Dict):
        raise InputError("its observations are dicts: train on make_parallel(..., flat=True)")
    with_and_without_wait = [spaces.Discrete(game.num_actions + more) for more in (1, 0)]
    if observations.shape != (size,) or actions not in with_and_without_wait:
        raise InputError(
            f"it maps observations of shape {observations.shape} to {actions}, and {game} has "
            f"({size},) and Discrete({game.num_actions}). Give the game, the players, the "
            "settings and the history that it was trained on."
        )
    if not isinstance(policy, ActorCriticPolicy | MaskableActorCriticPolicy):
        raise InputError(
            f"{type(policy).__name__} gives no probabilities of actions, as the policies of "
            "MaskablePPO, RecurrentPPO, PPO and A2C do"
        )
    if not all(weight.isfinite().all() for weight in policy.parameters()):
        raise InputError("its weights hold NaN or infinity")


def _check_bounds(model: BaseAlgorithm, ours: spaces.Box, normalizer: VecNormalize | None) -> None:
    """A loaded model has lost its wrappers. Its space and its last observations still tell."""
    theirs: Any = model.observation_space
    last = model._last_obs if normalizer is None else model._last_original_obs
    if not (np.allclose(theirs.low, ours.low) and np.allclose(theirs.high, ours.high)):
        fault = "space has other bounds than the game's"
    elif isinstance(last, np.ndarray) and ((last < ours.low) | (last > ours.high + 1e-6)).any():
        fault = "values went beyond the game's bounds"
    else:
        return
    raise InputError(
        f"its observation {fault}, so it was trained on other settings or under a wrapper such as "
        "NormalizeObservation. Of those that change observations, only VecNormalize is kept."
    )


def _perceptron(policy: Any, actions: int) -> Network | None:
    hidden = getattr(policy.mlp_extractor, "policy_net", None)
    is_flat = type(policy.pi_features_extractor) is FlattenExtractor
    if is_flat and isinstance(hidden, nn.Sequential) and not hasattr(policy, "lstm_actor"):
        with suppress(InputError):
            return perceptron_of([*hidden, first_outputs(policy.action_net, actions)])
    return None


class _Actor(nn.Module):
    """The path from a raw observation to the logits, without the critic."""

    def __init__(self, policy: Any, normalizer: VecNormalize | None, actions: int) -> None:
        super().__init__()
        self.extractor, self.head = policy.pi_features_extractor, policy.action_net
        self.hidden, self.actions = policy.mlp_extractor, actions
        self.scaling = None
        if normalizer is not None:
            mean, scale = (a.astype(np.float32) for a in _mean_and_scale(normalizer))
            self.scaling = mean, scale, float(normalizer.clip_obs)

    def features(self, observations: Tensor) -> Tensor:
        if self.scaling is not None:
            mean, scale = (observations.new_tensor(array) for array in self.scaling[:2])
            observations = ((observations - mean) / scale).clamp(-self.scaling[2], self.scaling[2])
        return self.extractor(observations)

    def forward(self, observations: Tensor) -> Any:
        return self.head(self.hidden.forward_actor(self.features(observations)))[:, : self.actions]


class _RecurrentActor(_Actor):
    """SB3 keeps an LSTM's state as [layer, row, unit], and an agent's has its rows first."""

    def __init__(self, policy: Any, normalizer: VecNormalize | None, actions: int) -> None:
        super().__init__(policy, normalizer, actions)
        self.lstm = policy.lstm_actor

    def initial_state(self, count: int) -> State:
        return tuple(torch.zeros(2, count, self.lstm.num_layers, self.lstm.hidden_size))

    def forward(self, observations: Tensor, state: State) -> Any:  # pyright: ignore
        outputs, state = self.lstm(self.features(observations)[None], _swapped(state))
        return self.head(self.hidden.forward_actor(outputs[0]))[:, : self.actions], _swapped(state)


def _swapped(state: State) -> tuple[Tensor, ...]:
    return tuple(torch.as_tensor(a).transpose(0, 1).contiguous() for a in arrays_of(state))


def _mean_and_scale(normalizer: VecNormalize) -> tuple[Any, Any]:
    statistics: Any = normalizer.obs_rms
    return statistics.mean, np.sqrt(statistics.var + normalizer.epsilon)


def _normalising(network: Network, normalizer: VecNormalize) -> Network:
    """Fold the mean and the scale into the first layer, and clip the raw inputs instead."""
    mean, scale = _mean_and_scale(normalizer)
    weight = (network.weights[0] / scale).astype(np.float32)
    bias = (network.biases[0] - weight @ mean).astype(np.float32)
    reach = np.minimum(normalizer.clip_obs * scale, np.finfo(np.float32).max / 2)
    return replace(
        network,
        weights=[weight, *network.weights[1:]],
        biases=[bias, *network.biases[1:]],
        input_range=np.array([mean - reach, mean + reach], np.float32),
    )


def _as_sb3_plays(
    policy: Any, normalizer: VecNormalize | None, observations: Floats, masks: Masks, state: State
) -> tuple[Floats, State]:
    seen = observations if normalizer is None else normalizer.normalize_obs(observations)
    inputs = policy.obs_to_tensor(seen)[0]
    if state:
        memory = tuple(array.to(inputs.device) for array in _swapped(state))
        distribution, memory = policy.get_distribution(
            inputs, memory, inputs.new_zeros(len(inputs))
        )
        state = _swapped(memory)
    else:
        distribution = policy.get_distribution(inputs)
    logits = distribution.distribution.logits.cpu()[:, : masks.shape[1]]
    return logits.masked_fill(torch.tensor(masks == 0), -torch.inf).softmax(dim=1).numpy(), state
