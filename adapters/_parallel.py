"""From a policy that was trained on `make_parallel` to one for the game itself."""

from typing import Any

import numpy as np

from ciaogiro._errors import InputError

from ..bots._bot import Masks
from ..bots._loading import is_network
from ..envs._state import Floats


def without_wait(policy: Any) -> Any:
    """A policy of `make_parallel`'s actions as a bot, which is asked only when it is to act.

    Args:
        policy: A PyTorch module from observations to logits, or a function from observations and
            masks to probabilities, whose last action waits. A module stays one, for `save_bot`.

    Example:
        exploitability(without_wait(torch.nn.Linear(82, 7)))
    """
    if is_network(policy):
        from ..bots.networks._torch_module import WithoutLastLogit

        return WithoutLastLogit(policy)
    if not callable(policy):
        raise InputError(f"without_wait takes a PyTorch module or a function, not {policy!r:.60}")
    return _WithoutWait(policy)


class _WithoutWait:
    def __init__(self, policy: Any) -> None:
        self._policy, self.history = policy, getattr(policy, "history", 0)
        self.__name__ = getattr(policy, "__name__", type(policy).__name__)

    def __call__(self, observations: Floats, masks: Masks) -> Any:
        weights = np.asarray(self._policy(observations, np.pad(masks, [(0, 0), (0, 1)])))[..., :-1]
        if weights.shape != masks.shape:
            raise InputError(f"{self.__name__} must give {masks.shape[1] + 1} actions, with wait")
        weights = weights * masks  # A learner that read no masks gives the others a little too.
        return weights / weights.sum(axis=1, keepdims=True)
