"""From a Stable-Baselines3 model to a network with the same probabilities."""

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
from ._probe import check_wrappers
from ._wrappers import normalizer_of, trained_game

_HYPERPARAMETERS = (
    *("n_envs", "n_steps", "batch_size", "n_epochs"),
    *("learning_rate", "gamma", "gae_lambda", "ent_coef"),
)


def checkpoint_of(
    model: BaseAlgorithm,
    game: AnyGame,
    history: int | None = None,
    normalizer: VecNormalize | None = None,
) -> Checkpoint:
    """The model's policy as it is now, or a refusal if the checkpoint would be another policy."""
    try:
        own, turns = trained_game(model)
        if own is not None and (difference := own.difference(game)):
            raise InputError(f"it was trained on {difference}")
        turns = turns if history is None else game.checked_history(history)
        network = _checked_network(model, game, turns, normalizer)
    except InputError as error:
        raise type(error)(f"the model cannot be exported: {error}") from None
    seed = None if model.seed is None else int(model.seed)
    config = {"algorithm": type(model).__name__, "policy": type(model.policy).__name__}
    for key in _HYPERPARAMETERS:
        if isinstance(value := getattr(model, key, None), int | float) and np.isfinite(value):
            config[key] = value  # pyright: ignore
    return Checkpoint(game, "policy", network, config, seed, model.num_timesteps, history=turns)


def _checked_network(
    model: BaseAlgorithm, game: AnyGame, history: int, normalizer: VecNormalize | None
) -> Network | Graph:
    policy = model.policy
    _check(policy, game, history)
    check_wrappers(model)
    normalizer = normalizer_of(model, normalizer)
    _check_bounds(model, box(game.observation_space_high(history)), normalizer)
    actor = actor_of(policy, game, normalizer)
    network = actor.perceptron() or network_of(actor, game, history)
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


def actor_of(policy: Any, game: AnyGame, normalizer: VecNormalize | None) -> "Actor":
    """It shares the policy's weights, and has the normalizer's statistics as they are now."""
    kind = _RecurrentActor if isinstance(policy, RecurrentActorCriticPolicy) else Actor
    return kind(policy, normalizer, game.num_actions)


class Actor(nn.Module):
    """The path from a raw observation to the logits, without the critic."""

    def __init__(self, policy: Any, normalizer: VecNormalize | None, actions: int) -> None:
        super().__init__()
        self.extractor, self.head = policy.pi_features_extractor, policy.action_net
        self.hidden, self.actions = policy.mlp_extractor, actions
        self.scaling = None
        if normalizer is not None:
            statistics: Any = normalizer.obs_rms
            scale = np.sqrt(statistics.var + normalizer.epsilon)
            self.scaling = statistics.mean.copy(), scale, float(normalizer.clip_obs)

    def perceptron(self) -> Network | None:
        """A copy that needs no torch, if it is plain layers and nothing more."""
        layers = getattr(self.hidden, "policy_net", None)
        is_flat = type(self.extractor) is FlattenExtractor and not hasattr(self, "lstm")
        if not (is_flat and isinstance(layers, nn.Sequential)):
            return None
        try:
            network = perceptron_of([*layers, first_outputs(self.head, self.actions)])
        except InputError:
            return None
        size = self.extractor.features_dim
        if network.sizes[0] != size:
            return None
        some = torch.arange(4 * size).cos().view(4, size).to(self.head.weight)
        with evaluating(self):
            if not torch.equal(layers(some), self.hidden.forward_actor(some)):
                return None
        return network if self.scaling is None else _normalising(network, *self.scaling)

    def features(self, observations: Tensor) -> Tensor:
        if self.scaling is not None:
            mean, scale = (observations.new_tensor(array) for array in self.scaling[:2])
            observations = ((observations - mean) / scale).clamp(-self.scaling[2], self.scaling[2])
        return self.extractor(observations)

    def forward(self, observations: Tensor) -> Any:
        return self.head(self.hidden.forward_actor(self.features(observations)))[:, : self.actions]


class _RecurrentActor(Actor):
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


def _normalising(network: Network, mean: Any, scale: Any, clip: float) -> Network:
    """Fold the mean and the scale into the first layer, and clip the raw inputs instead."""
    weight = (network.weights[0] / scale).astype(np.float32)
    bias = (network.biases[0] - weight @ mean).astype(np.float32)
    reach = np.minimum(clip * scale, np.finfo(np.float32).max / 2)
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
