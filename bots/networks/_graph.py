"""Any network as an ONNX graph: what a graph may hold, and the bots that run one."""

import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ciaogiro._errors import InputError
from ciaogiro._extras import needs

from ...envs._game import AnyGame
from ...envs._state import Floats
from .._agent import StatefulBot, arrays_of
from .._bot import Masks, State
from ._perceptron import CHUNK, MAX_PARAMETERS, softmax_weights

MAX_NODES = 10_000
MAX_STATE = 65_536  # Numbers for one seat.
MAX_WORKING_BYTES = 2**30
_STATE_AT_ONCE = 2**22  # Numbers, so that a large state stays within that limit.
_ENDLESS = {"Loop", "SequenceMap"}
_RANDOM = {"Bernoulli", "Multinomial"} | {
    f"Random{law}{like}" for law in ("Normal", "Uniform") for like in ("", "Like")
}

Arrays = tuple[NDArray[Any], ...]


@dataclass(frozen=True, eq=False)
class Graph:
    """A graph from observations and the arrays of a state to logits and the next state.

    Attributes:
        onnx: The serialised model.
        start: One row of each array of the initial state. It is empty without memory.
    """

    onnx: bytes
    start: Arrays = ()

    def __reduce__(self) -> tuple[Any, ...]:
        return Graph, (self.onnx, self.start)  # A session cannot be pickled.

    def __call__(self, observations: Floats) -> Floats:
        return self.step(observations, ())[0]

    def initial_state(self, count: int) -> Arrays:
        return tuple(np.repeat(row, count, axis=0) for row in self.start)

    def step(self, observations: Floats, state: State) -> tuple[Floats, Arrays]:
        session, given = self._session, (observations, *arrays_of(state))
        names = [node.name for node in session.get_inputs()]
        if not len(names) == len(session.get_outputs()) == len(given):
            raise InputError(f"its graph does not take and give {len(given) - 1} arrays of state")
        kinds = (np.float32, *(row.dtype for row in self.start))
        parts, size = [], sum(row.size for row in self.start)
        chunk = max(min(CHUNK, _STATE_AT_ONCE // max(size, 1)), 1)
        for first in range(0, len(observations), chunk):
            rows = (
                np.asarray(a[first : first + chunk], k) for a, k in zip(given, kinds, strict=True)
            )
            try:
                parts.append(session.run(None, dict(zip(names, rows, strict=True))))
            except Exception as error:  # ONNX Runtime's errors share no narrower class.
                raise _refusal("fails when it is run", error) from None
        logits, *after = (
            p[0] if len(p) == 1 else np.concatenate(p) for p in zip(*parts, strict=True)
        )
        return logits, tuple(after)

    def check(self, inputs: int, outputs: int) -> None:
        """Refuse a graph that does not map so many inputs to so many logits."""
        if sum(row.size for row in self.start) > MAX_STATE:
            raise InputError(f"its state is over the limit of {MAX_STATE:,} numbers for a seat")
        for count in (1, 3):
            state = self.initial_state(count)
            logits, after = self.step(np.zeros((count, inputs), np.float32), state)
            found = [list(getattr(array, "shape", ())) for array in (logits, *after)]
            expected = [[count, outputs], *(list(array.shape) for array in state)]
            if found != expected or logits.dtype.kind != "f":
                raise InputError(f"its graph gives arrays of {found}, not numbers of {expected}")

    @cached_property
    def _session(self) -> Any:
        runtime = _runtime()
        _inspect(self.onnx)
        options = runtime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.log_severity_level = 4
        options.add_session_config_entry("session.use_env_allocators", "1")
        try:
            return runtime.InferenceSession(
                self.onnx,
                options,
                ["CPUExecutionProvider"],
                disabled_optimizers=["ConstantFolding"],  # It would escape the limit on memory.
            )
        except Exception as error:
            raise _refusal("is damaged", error) from None


@cache
def _runtime() -> Any:
    """ONNX Runtime, with its reports of usage off and a limit on what our graphs allocate."""
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    with needs("onnx"):
        import onnxruntime
    runtime: Any = onnxruntime
    runtime.disable_telemetry_events()
    arena, memory = runtime.OrtAllocatorType.ORT_ARENA_ALLOCATOR, runtime.OrtMemType.DEFAULT
    with suppress(RuntimeError):  # The program has set a limit of its own.
        runtime.create_and_register_allocator(
            runtime.OrtMemoryInfo("Cpu", arena, 0, memory),
            runtime.OrtArenaCfg({"max_mem": MAX_WORKING_BYTES}),
        )
    return runtime


def _refusal(fault: str, error: Exception) -> InputError:
    if "Available memory of" in str(error):
        return InputError(f"its graph needs more than the limit of {MAX_WORKING_BYTES >> 30} GiB")
    return InputError(f"its graph {fault}: {' '.join(str(error).split())[:240]}")


def messages_in(message: Any) -> Iterator[Any]:
    """A protocol buffer and everything inside it, so that no subgraph escapes a check."""
    yield message
    for field, value in message.ListFields():
        if field.message_type is not None:
            for inner in [value] if hasattr(value, "ListFields") else value:
                yield from messages_in(inner)


def _inspect(data: bytes) -> None:
    with needs("onnx"):
        import onnx
        from google.protobuf.message import DecodeError
    try:
        model = onnx.ModelProto.FromString(data)
    except DecodeError as error:
        raise _refusal("is damaged", error) from None
    if model.functions:
        raise InputError("its graph defines functions of its own: inline them")
    nodes = numbers = 0
    for message in messages_in(model):
        if isinstance(message, onnx.NodeProto):
            nodes += 1
            _inspect_operator(message.domain, message.op_type)
        elif isinstance(message, onnx.TensorProto | onnx.SparseTensorProto):
            numbers += abs(np.prod(message.dims, dtype=np.float64))
            if getattr(message, "external_data", None) or getattr(message, "data_location", 0):
                raise InputError("its graph names another file, which is never opened")
        if nodes > MAX_NODES:
            raise InputError(f"its graph is over the limit of {MAX_NODES:,} operations")
    if numbers > MAX_PARAMETERS:
        raise InputError(f"its graph is over the limit of {MAX_PARAMETERS:,} parameters")
    _inspect_values(onnx, model)


def _inspect_values(onnx: Any, model: Any) -> None:
    """Refuse NaN weights, and operations that were left in training mode."""
    messages = list(messages_in(model))
    tensors = [m for m in messages if isinstance(m, onnx.TensorProto)]
    nodes = [m for m in messages if isinstance(m, onnx.NodeProto)]
    named = [(tensor.name, tensor) for tensor in tensors]
    named += [
        (n, a.t) for m in nodes if m.op_type == "Constant" for n in m.output for a in m.attribute
    ]
    read = onnx.numpy_helper.to_array
    try:
        numbers = [read(t) for t in tensors if t.data_type != onnx.TensorProto.STRING]
        flags = [(name, read(t).any()) for name, t in named if t.data_type == onnx.TensorProto.BOOL]
    except (ValueError, TypeError, KeyError) as error:
        raise _refusal("is damaged", error) from None
    numbers += [np.array([a.f, *a.floats]) for node in nodes for a in node.attribute]
    if any((array != array).any() for array in numbers):
        raise InputError("its weights hold NaN")
    off = {"", *(name for name, _ in flags)} - {name for name, is_on in flags if is_on}
    for node in nodes:
        drops = node.op_type == "Dropout" and not off.issuperset(node.input[2:])
        if drops or any(a.name == "training_mode" and a.i for a in node.attribute):
            raise InputError(f"its graph uses {node.op_type} in training mode: export after eval()")


def _inspect_operator(domain: str, name: str) -> None:
    if domain not in ("", "ai.onnx"):
        raise InputError(f"its graph uses {domain!r:.40}.{name!r:.40}, which is not standard ONNX")
    if name in _ENDLESS:
        raise InputError(f"its graph uses {name}, which might never end")
    if name in _RANDOM:
        raise InputError(f"its graph uses {name}: give logits, and leave the draw to the caller")


class RecurrentBot(StatefulBot):
    """A network from the observation and a state to logits and the next state."""

    def __init__(
        self,
        game: AnyGame,
        name: str,
        begin: Callable[[int], State],
        network: Callable[[Floats, State], tuple[Floats, State]],
        history: int,
    ) -> None:
        super().__init__(game, name)
        self._begin, self._network = begin, network
        self.history = history

    def initial_state(self, count: int) -> State:
        return self._rows(self._begin(count), count, f"{self.name}'s initial state")

    def _step(self, observations: Floats, masks: Masks, state: State) -> tuple[NDArray[Any], State]:
        logits, after = self._network(observations, state)
        return softmax_weights(logits, masks), self._following(state, after)
