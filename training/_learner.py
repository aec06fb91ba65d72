"""A learner, which is a generator function, as a trainer that a run can drive."""

import inspect
import json
import os
import random
import sys
import traceback
import typing
from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack, suppress
from contextvars import ContextVar
from typing import Any, ClassVar
from unittest.mock import patch

import numpy as np
from pydantic import PydanticUserError, TypeAdapter, create_model

from ciaogiro._errors import InputError
from ciaogiro._settings import plain_name

from ..adapters.single_agent._opponents import Opposition
from ..bots._agent import AgentBot
from ..bots._bot import Bot, FunctionBot
from ..bots._loading import bot_for, bot_name, checkpoint_path, is_network, shipped_folder
from ..bots.networks._checkpoint import Checkpoint
from ..bots.networks._perceptron import perceptron_of
from ..envs._aec import GameEnv
from ..envs._batch import BatchEnv
from ..envs._game import AnyGame
from ..envs._playthrough import Playthrough
from ..envs._registry import GAMES
from ._config import RunConfig
from ._task import Task
from ._trainer import Arrays, Trainer

LearnerFunction = Callable[..., Iterator[Any]]

_MOST_IDLE_YIELDS = 1000  # In a row, with no step between them.
_HOW_TO_STEP = "It must call step() on an environment that the task made, or task.count()"
# Every environment but JAX's steps through one of these, and makes so many decisions.
_STEPPING: list[tuple[type, str, Callable[..., Any]]] = [
    (BatchEnv, "step", lambda _, actions, where=None: len(actions) if where is None else where),
    (Opposition, "step", lambda _, actions, where, rng: where),
    (GameEnv, "step", lambda _, action: action is not None),
    (Playthrough, "apply", lambda _, action: 1),
]
_in_a_step = ContextVar("in_a_step", default=False)


class _RunIsOver(GeneratorExit):
    """Ends a learner from inside a step. `except Exception` lets it through."""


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
        self._is_learning = False  # Whether the learner's own code is running, and not the run's.
        self._generator = self._bots(objects)
        self._undo = ExitStack()
        self._undo.callback(np.random.set_state, np.random.get_state())
        self._undo.callback(random.setstate, random.getstate())
        self._undo.callback(self._generator.close)
        for owner, name, decisions in _STEPPING if config.task else ():
            watched = self._watched(getattr(owner, name), decisions)
            self._undo.enter_context(patch.object(owner, name, watched))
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

    def _watched(self, step: Callable[..., Any], decisions: Callable[..., Any]) -> Any:
        """The method, noting the steps that the learner takes on environments of its own."""

        def watched(*arguments: Any, **options: Any) -> Any:
            # One environment may step another, and `save_bot` plays to check the file it writes.
            caller = sys._getframe(1).f_code.co_name
            if not self._is_learning or _in_a_step.get() or caller == "largest_gap":
                return step(*arguments, **options)
            token = _in_a_step.set(True)
            try:
                outcome = step(*arguments, **options)
            finally:
                _in_a_step.reset(token)
            taken = int(np.sum(decisions(*arguments, **options)))
            self.conduct.other_steps += taken
            return outcome

        return watched

    def count(self, decisions: int, step: Callable[[], Any]) -> Any:
        self._is_learning = False
        try:
            self.has_ended = self.has_ended or not self.pace.may_take(decisions)
        except Exception as error:  # The run's own, which is not the learner's to catch.
            self.has_ended, self._fault = True, error
        if self.has_ended:
            raise _RunIsOver
        try:
            outcome = step()
        finally:
            self._is_learning = True
        self.steps += decisions
        if decisions:
            self._idle_yields = 0
        return outcome

    def iterate(self, progress: float, rng: np.random.Generator) -> dict[str, float]:
        self._is_learning = True
        try:
            self._yielded = next(self._generator)
        except (StopIteration, _RunIsOver):
            self.conduct.has_returned, self.has_ended = not self.has_ended, True
        except Exception as error:
            raise self._failure(error) from error
        else:
            self.has_bot = self.has_new_bot = True
            self._idle_yields += 1
        self._is_learning = False
        if self._fault:
            raise self._fault
        if self._idle_yields > _MOST_IDLE_YIELDS:
            raise InputError(
                f"{self.name} yielded {_MOST_IDLE_YIELDS:,} times without a step. {_HOW_TO_STEP}."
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
                f"{self.name} took no step. {_HOW_TO_STEP}, for fewer steps at once than the "
                "budget has."
            )
        if not self.has_bot:
            raise InputError(f"{self.name} yielded no bot in its {self.steps:,} steps")

    def snapshot(self) -> Any:
        policy, self.has_new_bot = self._yielded, False
        self.conduct.ready_made = _ready_made(policy)
        knows = isinstance(policy, Bot | str | bytes | os.PathLike)
        knows = knows or isinstance(getattr(policy, "history", None), int)
        try:
            if isinstance(policy, list | tuple):
                layers = self.checkpoint(perceptron_of(policy, "relu"), self.history)
                return Checkpoint.from_bytes(layers.to_bytes(), "its list of layers")
            bot = bot_for(policy, self.game, None if knows else self.history or None)
        except InputError as error:
            raise InputError(f"{self.name} yielded no bot for this game: {error}") from error
        if (path := checkpoint_path(policy)) and (saved := Checkpoint.load(path)).kind == "policy":
            return self.checkpoint(saved.network, saved.history)
        if not is_network(policy):
            return bot
        from ..bots.networks._torch_module import network_of

        try:
            return self.checkpoint(network_of(policy, self.game, bot.history), bot.history)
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


def _ready_made(policy: Any) -> str | None:
    """The name of the package's own bot that this is: by name or file, loaded, or its method."""
    owner = getattr(policy, "__self__", policy)
    if isinstance(owner, Bot) and not isinstance(owner, FunctionBot | AgentBot):
        is_ours = type(owner).__module__.startswith("ciaogiro.strategy.")
        return owner.name if is_ours or owner.name == bot_name(owner.name) else None
    path = checkpoint_path(owner)
    is_shipped = path and path.resolve().parent == shipped_folder().resolve()
    return path.stem if path and is_shipped else bot_name(owner)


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
        hints = typing.get_type_hints(getattr(function, "func", function), include_extras=True)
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
