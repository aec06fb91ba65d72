"""What a run asks of an algorithm."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar, Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from ..bots._bot import Bot
from ..bots.networks._checkpoint import Kind
from ..bots.networks._graph import Graph
from ..bots.networks._perceptron import Network
from ..envs._game import AnyGame
from ._config import RunConfig

Arrays = dict[str, NDArray[Any]]
_C = TypeVar("_C", bound=RunConfig)


class Trainer(ABC, Generic[_C]):
    """An algorithm. The run owns the clock, the folder, the measuring and the signals.

    It is made after torch has been seeded from the config. `steps` is the trainer's to count,
    and the run's to save and restore.

    Attributes:
        ships_latest: Whether the newest snapshot is always the bot, as strength is not the aim.
        reported: Keys of the log whose last values the command prints, each with its label.
        history: The finished turns that its network sees.
        series: For how many games its memory lasts.
        opponents: Whom it learns to beat. There are none in self-play.
    """

    config_type: ClassVar[type[RunConfig]]
    kind: ClassVar[Kind] = "policy"
    ships_latest: ClassVar[bool] = False
    reported: ClassVar[dict[str, str]] = {}
    history = 0
    series = 1
    opponents: Sequence[Bot] = ()

    def __init__(self, game: AnyGame, config: _C) -> None:
        self.game = game
        self.config = config
        self.steps = 0

    def begin(self) -> None:
        """Prepare a run that is not resumed. This may settle more of `config`."""

    @abstractmethod
    def iterate(self, progress: float, rng: np.random.Generator) -> dict[str, float]:
        """Learn for a moment, and return numbers for the log.

        Args:
            progress: The share of the run's budget that is spent, for schedules.
            rng: Made from the seed and `steps`, so that a resumed run draws the same numbers.
        """

    @abstractmethod
    def network(self) -> Network | Graph:
        """A copy of the network to ship."""

    @abstractmethod
    def state(self) -> Arrays:
        """All that is needed to go on from here, optimiser included."""

    @abstractmethod
    def restore(self, state: Arrays) -> None: ...

    def close(self) -> None:
        """Release any processes that the trainer started."""


def refill(arrays: Arrays, saved: Arrays) -> None:
    """Copy saved arrays over those of the same names, if they have the same form."""
    for name, array in arrays.items():
        if (saved[name].shape, saved[name].dtype) != (array.shape, array.dtype):
            raise ValueError(f"its array {name!r} has the wrong shape or type")
        array[...] = saved[name]


def prefixed(prefix: str, arrays: Arrays) -> Arrays:
    return {f"{prefix}.{key}": array for key, array in arrays.items()}


def under(prefix: str, arrays: Arrays) -> Arrays:
    """Undo `prefixed`."""
    start = f"{prefix}."
    return {key[len(start) :]: array for key, array in arrays.items() if key.startswith(start)}
