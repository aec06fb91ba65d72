"""A learner, which is a generator function, as a trainer that a run can drive."""

import copy
import inspect
import json
import random
import traceback
import typing
from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack, suppress
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike
from pydantic import PydanticUserError, TypeAdapter, create_model

from ciaogiro._errors import InputError
from ciaogiro._settings import plain_name

from ..bots._bot import Bot
from ..bots._loading import bot_for, is_network
from ..bots.networks._torch_module import network_of
from ..envs._batch import BatchEnv, BatchStep
from ..envs._game import AnyGame
from ..envs._registry import GAMES
from ._config import RunConfig
from ._trainer import Arrays, Trainer

LearnerFunction = Callable[..., Iterator[Any]]

_MOST_IDLE_YIELDS = 1000  # In a row, with no step between them.
_RUN_KEYS = ("steps", "seconds", "cpu_seconds", "snapshot", "exploitability")
_RUN_KEYS += ("exploitability_upper_bound", "reward_against_heuristic")


class _RunIsOver(GeneratorExit):
    """Ends a learner from inside a step. `except Exception` lets it through."""


class _CountedBatch(BatchEnv):
    _spend: Callable[[int, Callable[[], BatchStep]], BatchStep]

    def step(self, actions: ArrayLike, *, where: ArrayLike | None = None) -> BatchStep:
        decisions = self.num_envs if where is None else int(np.count_nonzero(where))
        return self._spend(decisions, lambda: BatchEnv.step(self, actions, where=where))

    def __deepcopy__(self, memo: dict[int, Any]) -> "_CountedBatch":
        """The steps of a copy count too."""
        make, arguments, stored = BatchEnv.__reduce__(self)
        twin = make(*arguments)
        twin.__setstate__(copy.deepcopy(stored, memo))
        twin.__class__, twin._spend = _CountedBatch, self._spend
        return twin

    def __reduce__(self) -> tuple[Any, ...]:
        raise InputError("a task's batch cannot be pickled, as the run could not count its steps")


class Task:
    """What a learner is given: the game's batches, the run's clock, and its log.

    Attributes:
        seed: The run's. The global generators of torch, NumPy and Python are seeded with it.
        device: The config's, for a learner that can use another than the CPU.
    """

    def __init__(self, learner: "Learner") -> None:
        self.seed, self.device = learner.config.seed, learner.config.device
        self._learner, self._batches = learner, 0

    @property
    def progress(self) -> float:
        """The share of the budget that is spent, from 0 to 1."""
        return self._learner.pace.progress()

    def make_batch(self, num_envs: int, *, history: int = 0, **options: Any) -> BatchEnv:
        """A batch of the task's game. Each decision made on it is one step of the budget.

        Args:
            num_envs: As for `make_batch`, and so are `history`, `copy`, `threads`, `dtype` and
                `final_observations`. The first batch has the task's seed, and each other its own.
        """
        learner = self._learner
        later = int(np.random.default_rng([self.seed, self._batches]).integers(2**63))
        seed = later if self._batches else self.seed
        batch = _CountedBatch(learner.game, num_envs, seed, history=history, **options)
        batch._spend = learner.count
        self._batches += 1
        learner.history = max(learner.history, history)
        return batch

    def log(self, **numbers: Any) -> None:
        """Give numbers for the log and TensorBoard, which keep their latest values now and then."""
        for key, number in numbers.items():
            if key in _RUN_KEYS:
                raise InputError(f"task.log: the run logs {key} itself. Choose another name.")
            try:
                self._learner.numbers[key] = float(getattr(number, "item", lambda n=number: n)())
            except (TypeError, ValueError, RuntimeError):
                raise InputError(
                    f"task.log: {key} must be one number, not {number!r:.60}"
                ) from None


class Learner(Trainer[RunConfig]):
    """An iteration lasts until the next yield. Before each step of a batch the run has its say,
    so that it can measure and stop on the very step, however rarely the learner yields."""

    function: ClassVar[LearnerFunction]
    keywords: ClassVar[dict[str, str]]  # The parameter of each key of the config.
    can_resume = False

    def __init__(self, game: AnyGame, config: RunConfig, **objects: Any) -> None:
        super().__init__(game, config)
        self.name, self.has_bot = f"the learner {config.algorithm}", False
        self.numbers: dict[str, float] = {}
        self._yielded: Any = None
        self._idle_yields, self._fault = 0, None
        self._generator = self._bots(objects)
        self._undo = ExitStack()
        self._undo.callback(np.random.set_state, np.random.get_state())
        self._undo.callback(random.setstate, random.getstate())
        self._undo.callback(self._generator.close)
        np.random.seed(divmod(config.seed, 2**32))
        random.seed(config.seed)

    def _bots(self, objects: dict[str, Any]) -> Generator[Any]:
        """The function is first called in an iteration, where its steps and errors are expected."""
        keys = self.keywords.items()
        given = {name: objects.get(key, getattr(self.config, key)) for key, name in keys}
        bots = type(self).function(Task(self), **given)
        if not isinstance(bots, Iterator):
            raise InputError(f"{self.name} must be a generator function, which yields its bot")
        yield from bots

    def count(self, decisions: int, step: Callable[[], BatchStep]) -> BatchStep:
        try:
            self.has_ended = self.has_ended or not self.pace.may_take(decisions)
        except Exception as error:  # The run's own, which is not the learner's to catch.
            self.has_ended, self._fault = True, error
        if self.has_ended:
            raise _RunIsOver
        outcome = step()
        self.steps += decisions
        self._idle_yields *= not decisions
        return outcome

    def iterate(self, progress: float, rng: np.random.Generator) -> dict[str, float]:
        try:
            self._yielded = next(self._generator)
        except (StopIteration, _RunIsOver):
            self.has_ended = True
        except Exception as error:
            raise self._failure(error) from error
        else:
            self.has_bot = self.has_new_bot = True
            self._idle_yields += 1
        if self._fault:
            raise self._fault
        if self._idle_yields > _MOST_IDLE_YIELDS:
            raise InputError(
                f"{self.name} yielded {_MOST_IDLE_YIELDS:,} times without a step. It must call "
                "step() on a batch from task.make_batch()."
            )
        return dict(self.numbers)

    def _failure(self, error: Exception) -> InputError:
        frames = traceback.extract_tb(error.__traceback__)
        function = inspect.unwrap(getattr(type(self).function, "func", type(self).function))
        file = getattr(getattr(function, "__code__", None), "co_filename", None)
        frame = ([frame for frame in frames if frame.filename == file] or frames)[-1]
        if isinstance(error, InputError) and frame is frames[-1]:  # A refusal, in its own words.
            return InputError(error)
        return InputError(
            f"{self.name} raised {type(error).__name__} at step {self.steps:,}, in line "
            f"{frame.lineno} of {frame.filename}: {error}"
        )

    def check_finished(self) -> None:
        if not self.steps:
            raise InputError(
                f"{self.name} took no step. It must call step() on a batch from task.make_batch(), "
                "with fewer environments than the budget has steps."
            )
        if not self.has_bot:
            raise InputError(f"{self.name} yielded no bot in its {self.steps:,} steps")

    def _bot(self) -> Bot:
        policy = self._yielded
        knows = isinstance(policy, Bot | str) or isinstance(getattr(policy, "history", None), int)
        try:
            return bot_for(policy, self.game, None if knows else self.history or None)
        except InputError as error:
            raise InputError(f"{self.name} yielded no bot for this game: {error}") from error

    def snapshot(self) -> Any:
        bot, self.has_new_bot = self._bot(), False
        if not is_network(self._yielded):
            return bot
        try:
            return self.checkpoint(network_of(self._yielded, self.game, bot.history), bot.history)
        except InputError as error:
            raise InputError(
                f"{self.name} yielded a module that cannot be saved: {error}"
            ) from error

    def network(self) -> Any:
        return self.snapshot().network

    def state(self) -> Arrays:
        return {}

    def restore(self, state: Arrays) -> None:
        raise NotImplementedError("a generator cannot be saved, so a learner starts again")

    def close(self) -> None:
        self._undo.close()


def learner_type(function: Any, name: str) -> type[Learner]:
    """The trainer of this function, with a config whose own keys are its keywords."""
    try:
        _, *parameters = inspect.signature(function).parameters.values()
    except (TypeError, ValueError):
        raise InputError(f"the learner {name} must be a function that takes a task") from None
    settings = {key for game in GAMES.values() for key in game.settings_type.model_fields}
    taken = {*RunConfig.model_fields, *dir(RunConfig), *settings, "format", "address", "seeds"}
    hints, fields, keywords = {}, {}, {}
    with suppress(NameError, TypeError):
        hints = typing.get_type_hints(function, include_extras=True)
    for parameter in parameters:
        key = plain_name(parameter.name)
        if key in taken:
            raise InputError(
                f"the learner {name} has a keyword {parameter.name}, which is a key of every run. "
                "Give it another name. The task has the run's seed, device and progress."
            )
        if field := _field(parameter, hints.get(parameter.name)):
            fields[key], keywords[key] = field, parameter.name
    config_type = create_model("LearnerConfig", __base__=RunConfig, **fields)
    members = {"function": function, "keywords": keywords, "config_type": config_type}
    return type("Learner", (Learner,), members)


def _field(parameter: inspect.Parameter, hint: Any) -> tuple[Any, Any] | None:
    """The type and the default, unless a config could not hold this parameter."""
    is_named = parameter.kind in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY)
    if not is_named or parameter.name.startswith("_"):
        return None
    default = ... if parameter.default is parameter.empty else parameter.default
    by_default = {bool: bool, int: int | float, float: float, str: str}.get(type(default), Any)
    try:
        json.dumps(default is ... or default, allow_nan=False)
        TypeAdapter(hint or by_default)
    except (TypeError, ValueError):
        return None
    except PydanticUserError:
        return Any, default
    return hint or by_default, default
