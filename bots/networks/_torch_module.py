"""A user's PyTorch module: playing it as it is, and turning it into a checkpoint's network."""

import contextlib
import copy
import io
import logging
import threading
import warnings
from collections.abc import Callable, Generator, Iterator
from typing import Any
from unittest.mock import patch

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn
from torch.overrides import TorchFunctionMode

from ciaogiro._errors import InputError
from ciaogiro._extras import MissingExtra, needs

from ...envs._batch import BatchEnv
from ...envs._game import AnyGame
from ...envs._state import Floats
from .._agent import arrays_of, map_state
from .._bot import Bot, Masks, State, sample
from ._checkpoint import Checkpoint
from ._graph import Graph, RecurrentBot, messages_in
from ._perceptron import MAX_LAYERS, MAX_PARAMETERS, Network, PolicyBot
from ._torch_layers import first_outputs
from ._torch_layers import network_of as perceptron_of

TOLERANCE = 1e-3  # Of a probability. Rounding stays far below it.
_ENVS, _STEPS = 16, 64  # Of the random play on which a copy is compared with its module.
_MODES = threading.RLock()  # Or one thread would switch dropout back on under another.


class _Runner:
    """Calls a module on NumPy arrays, on its own device, as in evaluation."""

    def __init__(self, module: Any) -> None:
        self.module = module

    def tensor(self, array: NDArray[Any]) -> torch.Tensor:
        like = next((p for p in self.module.parameters() if p.is_floating_point()), torch.zeros(0))
        kind = like.dtype if array.dtype.kind == "f" else None
        return torch.tensor(array, dtype=kind, device=like.device)

    def initial_state(self, count: int) -> State:
        return _state(self.module.initial_state(count))

    def __call__(self, observations: Floats) -> Floats:
        with evaluating(self.module):
            return _logits(self.module(self.tensor(observations)))

    def step(self, observations: Floats, state: State) -> tuple[Floats, State]:
        with evaluating(self.module):
            answer = self.module(self.tensor(observations), map_state(self.tensor, state))
        if not isinstance(answer, tuple | list) or len(answer) != 2:
            raise InputError("a module with initial_state must return a pair: logits, state")
        return _logits(answer[0]), _state(answer[1])


def _state(given: Any) -> State:
    return map_state(_array, tuple(given) if isinstance(given, list) else given)


def _array(value: Any) -> Any:
    if not isinstance(value, torch.Tensor):
        return value
    return (value.float() if value.is_floating_point() else value).numpy(force=True)


def _logits(answer: Any) -> Floats:
    if not isinstance(answer, torch.Tensor):
        raise InputError(
            f"the module returned {type(answer).__name__}, not one tensor of logits. Wrap an "
            "actor-critic in a module that returns the actor's logits alone."
        )
    return _array(answer)


@contextlib.contextmanager
def evaluating(module: nn.Module) -> Generator[None]:
    with _MODES, torch.no_grad():
        modes = [(layer, layer.training) for layer in module.modules()]
        module.eval()
        try:
            yield
        finally:
            for layer, was_training in modes:
                layer.training = was_training


@torch.no_grad()
def move_towards(average: nn.Module, latest: nn.Module, step: float) -> None:
    for kept, new in zip(average.parameters(), latest.parameters(), strict=True):
        kept.lerp_(new, step)
    for kept, new in zip(average.buffers(), latest.buffers(), strict=True):
        kept.copy_(new)


def module_bot(module: nn.Module, game: AnyGame, history: int, name: str) -> Bot:
    """A bot that plays the module itself, and so changes as the module is trained."""
    runner, size = _Runner(module), game.observed_size(history)
    if hasattr(module, "initial_state"):
        bot = RecurrentBot(game, name, runner.initial_state, runner.step, history)
    else:
        bot = PolicyBot(game, name, runner, history)
    try:
        bot.step(np.zeros((3, size)), np.ones((3, game.num_actions)), bot.initial_state(3))
    except (RuntimeError, TypeError, IndexError, AssertionError) as error:
        raise InputError(
            f"{name} fails on observations [N, {size}] of {game} with history={history}: {error}. "
            "Give the game, players, settings and history that it was built for."
        ) from error
    return bot


def network_of(module: nn.Module, game: AnyGame, history: int = 0) -> Network | Graph:
    """A copy that plays like the module and needs no torch: a perceptron if it is one."""
    module = _unwrapped(module)
    name, kinds = type(module).__name__, {weight.dtype for weight in module.parameters()}
    if kinds - {torch.float32} or not all(weight.is_cpu for weight in module.parameters()):
        module = _InFloat32(module)
    original = module_bot(module, game, history, name)
    if sum(weight.numel() for weight in module.parameters()) > MAX_PARAMETERS:
        raise InputError(f"it is over the limit of {MAX_PARAMETERS:,} parameters")
    if any(weight.isnan().any() for weight in module.state_dict().values()):
        raise InputError("its weights hold NaN")

    def checked(network: Network | Graph) -> Network | Graph:
        twin = Checkpoint(game, "policy", network, history=history).bot("its copy")
        if not (gap := largest_gap(twin, original.step, original.initial_state)) <= TOLERANCE:
            raise InputError(
                f"its probabilities differ from those of its copy by up to {gap:.2g}. A graph "
                "cannot hold random draws, or Python branches on values: use torch.where."
            )
        return network

    with contextlib.suppress(InputError):
        if len(layers := list(_layers(module))) < 2 * MAX_LAYERS:
            return checked(perceptron_of(layers))
    size, faults = game.observed_size(history), []
    # Tracing takes a tenth of the time. Each mode of torch.export takes modules that the others
    # do not: only the strict one follows `len(observations)`.
    for way in ("trace", "strict", "loose"):
        try:
            return checked(_exported(module, size, way))
        except MissingExtra:
            raise
        except InputError as error:
            faults.append(error)
    raise faults[0]


def largest_gap(
    bot: Bot,
    step: Callable[[Floats, Masks, State], tuple[Any, State]],
    initial_state: Callable[[int], State],
) -> float:
    """How far the bot's probabilities get from those of `step`, over some random play."""
    rng, gaps = np.random.default_rng(0), []
    batch = BatchEnv(bot.game, _ENVS, seed=0, history=bot.history)
    now, ours, theirs = batch.reset(), bot.initial_state(_ENVS), initial_state(_ENVS)
    for _ in range(_STEPS):
        found, ours = bot.step(now.observation, now.action_mask, ours)
        expected, theirs = step(now.observation, now.action_mask, theirs)
        gaps.append(np.abs(found - expected).max())
        now = batch.step(sample(now.action_mask, rng))
    alone = bot.step(now.observation[:1], now.action_mask[:1], bot.initial_state(1))[0]
    among = step(now.observation, now.action_mask, initial_state(_ENVS))[0][:1]
    return float(np.max([*gaps, np.abs(alone - among).max()]))


def _layers(module: nn.Module) -> Iterator[nn.Module]:
    if isinstance(module, nn.Sequential) and type(module).forward is nn.Sequential.forward:
        for inner in module:
            yield from _layers(inner)
    elif isinstance(module, _InFloat32):
        yield from _layers(module.inner)
    elif isinstance(module, WithoutLastLogit):
        *hidden, last = _layers(module.inner)
        yield from (*hidden, first_outputs(last, -1))
    elif type(module) not in (nn.Identity, nn.Flatten, nn.Dropout):
        yield module


def _unwrapped(module: nn.Module) -> nn.Module:
    """The module less `torch.compile` and `DataParallel`, at any depth. No exporter takes those."""
    if isinstance(module, nn.DataParallel | nn.parallel.DistributedDataParallel):
        return _unwrapped(module.module)
    inner = {name: _unwrapped(child) for name, child in module.named_children()}
    if "_orig_mod" in inner:
        return inner["_orig_mod"]
    changed = {name: child for name, child in inner.items() if child is not module._modules[name]}
    if changed or module._compiled_call_impl is not None:
        module = copy.copy(module)  # A copy is not compiled.
        module._modules = module._modules | changed
    return module


class _Wrapper(nn.Module):
    """Has the memory and the history of the module inside it."""

    def __init__(self, inner: nn.Module) -> None:
        super().__init__()
        self.inner, self.history = inner, getattr(inner, "history", 0)
        if hasattr(inner, "initial_state"):
            self.initial_state = inner.initial_state


class WithoutLastLogit(_Wrapper):
    def forward(self, observations: torch.Tensor, *state: Any) -> Any:
        answer = self.inner(observations, *state)
        if state:
            return answer[0][:, :-1], answer[1]
        return answer[:, :-1] if isinstance(answer, torch.Tensor) else answer


class _InFloat32(_Wrapper):
    """A copy that computes as a graph does, whatever type the module's own code casts to."""

    def __init__(self, inner: nn.Module) -> None:
        super().__init__(copy.deepcopy(inner).to("cpu", torch.float32))

    def forward(self, observations: torch.Tensor, *state: Any) -> Any:
        with _CastBack():
            return self.inner(observations, *state)


class _CastBack(TorchFunctionMode):
    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        result = func(*args, **(kwargs or {}))
        is_other = getattr(result, "dtype", None) in (torch.float64, torch.float16, torch.bfloat16)
        return result.float() if is_other else result


class _Flat(nn.Module):
    """The module with its state spread over arguments and results, as a graph has it."""

    def __init__(self, module: nn.Module, state: State) -> None:
        super().__init__()
        self.inner, self._form = module, state

    def forward(self, observations: torch.Tensor, *state: torch.Tensor) -> Any:
        arrays = iter(state)
        logits, after = self.inner(observations, map_state(lambda _: next(arrays), self._form))
        return logits, *(after if isinstance(after, list) else arrays_of(after))


def _exported(module: nn.Module, size: int, way: str) -> Graph:
    with needs("onnx"):
        import onnx
    state = _Runner(module).initial_state(3) if hasattr(module, "initial_state") else ()
    start = tuple(np.asarray(array) for array in arrays_of(state))
    start = tuple(a.astype(np.float32) if a.dtype.kind == "f" else a for a in start)
    if any((array != array[:1]).any() for array in start):
        raise InputError("its initial_state must give every seat the same row")
    example = tuple(map(torch.tensor, (np.zeros((3, size), np.float32), *start)))
    inputs = ["observations", *(f"state_{n}" for n in range(len(start)))]
    outputs = ["logits", *(f"next_state_{n}" for n in range(len(start)))]
    options: Any = {"input_names": inputs, "output_names": outputs, "dynamo": way != "trace"}
    file = io.BytesIO()
    try:
        # Without gradients, attention takes a short cut that ONNX has no operation for.
        with evaluating(module), torch.enable_grad(), _quietly():
            flat = _Flat(module, state).eval() if start else module
            if way != "trace":
                rows = {0: torch.export.Dim("rows")}
                shapes = (rows, (rows,) * len(start)) if start else (rows,)
                captured = torch.export.export(
                    flat, example, dynamic_shapes=shapes, strict=way == "strict"
                )
                program: Any = torch.onnx.export(captured, **options)
                model = program.model_proto
            else:
                options["dynamic_axes"] = {name: {0: "rows"} for name in (*inputs, *outputs)}
                torch.onnx.export(flat, example, file, **options)  # pyright: ignore
                model = onnx.ModelProto.FromString(file.getvalue())
    except Exception as error:  # The exporters raise whatever the module's own code does.
        cause = " ".join(str(error).split())[:240]
        raise InputError(f"torch cannot export it to ONNX: {cause}") from error
    for message in list(messages_in(model)):  # These hold the author's paths and source lines.
        for field in {"doc_string", "metadata_props"} & set(message.DESCRIPTOR.fields_by_name):
            message.ClearField(field)
    return Graph(model.SerializeToString(), tuple(array[:1] for array in start))


@contextlib.contextmanager
def _quietly() -> Generator[None]:
    """The exporters warn of what may differ. The comparison that follows finds what does."""
    logger = logging.getLogger("torch.onnx")
    level, sink = logger.level, io.StringIO()
    logger.setLevel(logging.CRITICAL)
    try:
        with (
            warnings.catch_warnings(action="ignore"),
            contextlib.redirect_stdout(sink),
            # A failed trace prints its whole graph from C++, whatever the logging is set to.
            patch.object(torch._C, "_jit_onnx_log", lambda *_: None, create=True),
        ):
            yield
    finally:
        logger.setLevel(level)
