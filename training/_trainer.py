"""What a run asks of an algorithm."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Generic, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

from ..bots._bot import Bot
from ..bots.networks._checkpoint import Checkpoint, Kind
from ..bots.networks._graph import Graph
from ..bots.networks._perceptron import Network
from ..envs._game import AnyGame
from ._config import RunConfig

Arrays = dict[str, NDArray[Any]]
_C = TypeVar("_C", bound=RunConfig)


class Pace(Protocol):
    """What a trainer may ask of its run in the middle of an iteration."""

    def progress(self) -> float: ...

    def may_take(self, steps: int) -> bool: ...

    def tick(self) -> None: ...


@dataclass
class Conduct:
    """What a trainer used, from which the benchmark tells its track and whether it was fair."""

    track: str = "observations"  # Or "secrets", for a critic, or "rules".
    counts_itself: bool = False  # Whether its steps are those that it reported.
    other_steps: int = 0  # On environments that its task did not make.
    ready_made: str | None = None  # The package's own bot that it gave as its result.
    has_returned: bool = False  # Whether it ended before the run ended it.
    had_opponents: bool = False


class Trainer(ABC, Generic[_C]):
    """An algorithm. The run owns the clock, the folder, the measuring and the signals.

    It is made after torch has been seeded from the config. `steps` is the trainer's to count,
    and the run's to save and restore.

    Attributes:
        ships_latest: Whether the newest snapshot is always the bot, as strength is not the aim.
        reported: Keys of the log whose last values the command prints, each with its label.
        can_resume: Whether it can go on from its state. If not, it starts again.
        iteration_steps: The most steps that the next iteration takes without asking `pace`.
        has_bot: Whether it has a bot to measure yet.
        has_new_bot: Whether its bot has changed since the last snapshot, other than by steps.
        has_ended: Whether it can take no further iteration.
        history: The finished turns that its network sees.
        series: For how many games its memory lasts.
        opponents: Whom it learns to beat. There are none in self-play.
    """

    config_type: ClassVar[type[RunConfig]]
    kind: Kind = "policy"
    ships_latest: ClassVar[bool] = False
    reported: ClassVar[dict[str, str]] = {}
    can_resume: ClassVar[bool] = True
    pace: Pace
    iteration_steps = 1
    has_bot, has_new_bot, has_ended = True, False, False
    history = 0
    series = 1
    opponents: Sequence[Bot] = ()

    def __init__(self, game: AnyGame, config: _C) -> None:
        self.game = game
        self.config = config
        self.steps = 0
        self.conduct = Conduct()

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

    def snapshot(self) -> Checkpoint | Bot:
        """The bot as it is now: a checkpoint, if it can be saved."""
        return self.checkpoint(self.network(), self.history)

    def checkpoint(self, network: Network | Graph, history: int) -> Checkpoint:
        made_by = self.config.plain(), self.config.seed, self.steps
        return Checkpoint(self.game, self.kind, network, *made_by, history=history)

    def check_finished(self) -> None:
        """Raise if the budget went by with nothing learned."""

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
