"""The checkpoint format: one safetensors file, with a JSON description in its metadata."""

import math
from dataclasses import dataclass, field
from importlib.metadata import version
from itertools import pairwise
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
from pydantic import BaseModel, Field, ValidationError

from ciaogiro._errors import InputError, unknown
from ciaogiro._files import StrPath, expanded, write_whole
from ciaogiro._outputs import Output, check_outputs

from ...envs._game import AnyGame
from ...envs._parts import part
from ...envs._registry import GAMES, configure
from .._bot import Bot, pickled_as
from .._lookahead import LookaheadBot, Planner
from ._activations import ACTIVATIONS
from ._graph import Graph, RecurrentBot
from ._perceptron import MAX_LAYERS, MAX_PARAMETERS, Network, PolicyBot
from ._safetensors import pack, unpack

FORMAT = 2
MAX_BYTES = 4 * MAX_PARAMETERS + 2**22

Kind = Literal["policy", "value", "smooth_value"]


def planner_for(game: AnyGame, rival: Bot | None = None) -> Planner:
    return part(game, "planner", "Lookahead needs one; `ppo` does not.")(game, rival)


def _planner_of(kind: Kind, game: AnyGame) -> Planner:
    return planner_for(game).smoothed() if kind == "smooth_value" else planner_for(game)


class _Shape(BaseModel):
    kind: Kind
    sizes: list[int] = Field(min_length=2, max_length=MAX_LAYERS + 1)
    activation: str


class _GraphShape(BaseModel):
    kind: Literal["policy"]
    state_arrays: int = Field(ge=0, le=64)


class _Description(BaseModel):
    format: int
    sha256: str | None = None  # Format 1 has none.
    history: int = 0
    game: str
    rules_version: int
    players: int
    settings: dict[str, Any]
    observation_layout: dict[str, tuple[int, int]]
    config: dict[str, Any] | None
    seed: int | None
    steps: int | None
    package_version: str
    network: _Shape | None = None
    graph: _GraphShape | None = None


@dataclass(frozen=True, eq=False)
class Checkpoint:
    """A network, the game that it is for, and what made it.

    A `policy` network gives logits. A `value` network is played by looking one turn ahead, and
    a `smooth_value` network likewise, with inputs and a way of solving the turn of its own.
    """

    game: AnyGame
    kind: Kind
    network: Network | Graph
    config: dict[str, Any] | None = None
    seed: int | None = None
    steps: int | None = None
    package_version: str = field(default_factory=lambda: version("ciaogiro"))
    history: int = 0
    has_checksum: bool = True  # False for what was read from format 1.

    def bot(self, name: str) -> Bot:
        return pickled_as(self._bot(name), self.to_bytes)

    def _bot(self, name: str) -> Bot:
        if self.kind != "policy":
            return LookaheadBot(_planner_of(self.kind, self.game), name, self.network)
        if isinstance(graph := self.network, Graph) and graph.start:
            return RecurrentBot(self.game, name, graph.initial_state, graph.step, self.history)
        return PolicyBot(self.game, name, self.network, self.history)

    def save(self, path: StrPath) -> None:
        if expanded(path).suffix != ".safetensors":
            check_outputs(Output("the checkpoint", expanded(path), r'(?s).{0,8}\{"__metadata__"'))
        data = self.to_bytes()
        self.from_bytes(data, f"{path} was not written")
        write_whole(expanded(path), data)

    def to_bytes(self) -> bytes:
        if isinstance(network := self.network, Graph):
            tensors = {f"state.{n}": row for n, row in enumerate(network.start)}
            tensors["graph"] = np.frombuffer(network.onnx, np.uint8)
            shape = {"graph": {"kind": self.kind, "state_arrays": len(network.start)}}
        else:
            tensors = _arrays_of(network)
            layers = {"sizes": network.sizes, "activation": network.activation}
            shape = {"network": {"kind": self.kind, **layers}}
        description = {
            "format": FORMAT,
            "game": self.game.name,
            "rules_version": self.game.version,
            "players": self.game.num_players,
            "settings": self.game.plain_settings(),
            "observation_layout": _layout(self.game),
            "history": self.history,
            **shape,
            "config": self.config,
            "seed": self.seed,
            "steps": self.steps,
            "package_version": self.package_version,
        }
        return pack(tensors, description)

    @classmethod
    def load(cls, path: StrPath) -> Self:
        try:
            if Path(path).stat().st_size > MAX_BYTES:
                raise InputError(f"{path}: is over the limit of {MAX_PARAMETERS:,} parameters")
            with open(path, "rb") as file:
                return cls.from_bytes(file.read(MAX_BYTES), path)
        except OSError as error:
            raise InputError(f"{path}: cannot be read: {error.strerror}") from None

    @classmethod
    def from_bytes(cls, data: bytes, source: object) -> Self:
        try:
            tensors, plain = unpack(data, "checkpoint", FORMAT)
            about = _Description.model_validate(plain)
            game = _game_of(about)
            if about.format > 1 and about.sha256 is None:
                raise InputError("is damaged: its checksum is missing")
            inputs = game.observed_size(game.checked_history(about.history))
            kind: Kind = about.network.kind if about.network else "policy"
            if about.network:
                network = _network_of(about.network, tensors, game, inputs)
            elif about.graph:
                network = _graph_of(about.graph, tensors, game, inputs)
            else:
                raise InputError("is not a bot: its description lacks a valid network")
        except ValidationError as error:
            key = ".".join(map(str, error.errors()[0]["loc"]))
            raise InputError(
                f"{source}: is not a bot: its description lacks a valid {key}"
            ) from None
        except InputError as error:
            raise InputError(f"{source}: {error}") from None
        made_by = about.config, about.seed, about.steps, about.package_version
        return cls(game, kind, network, *made_by, about.history, about.sha256 is not None)


def _layout(game: AnyGame) -> dict[str, tuple[int, int]]:
    return {name: (run.start, run.stop) for name, run in game.layout.items()}


def _game_of(about: _Description) -> AnyGame:
    name = f"{about.game}_v{about.rules_version}"
    if name not in GAMES:
        raise InputError(
            f"is for rules version {about.rules_version} of {about.game!r}, which this ciaogiro "
            f"does not have. It has {', '.join(GAMES)}."
        )
    game = configure(name, about.players, None, about.settings)
    if about.observation_layout != _layout(game):
        raise InputError(f"its observation layout is not that of {game}")
    return game


def _network_of(shape: _Shape, tensors: dict[str, Any], game: AnyGame, inputs: int) -> Network:
    if shape.activation not in ACTIVATIONS:
        raise unknown("activation", shape.activation, ACTIVATIONS)
    ends = inputs, game.num_actions
    if shape.kind != "policy":
        planner = _planner_of(shape.kind, game)
        ends = planner.inputs, planner.outputs
    if (shape.sizes[0], shape.sizes[-1]) != ends:
        raise InputError(f"its network is {shape.sizes}, and {game} needs {ends[0]} to {ends[1]}")
    expected: dict[str, tuple[int, ...]] = {}
    for layer, (columns, rows) in enumerate(pairwise(shape.sizes)):
        expected |= {f"layers.{layer}.weight": (rows, columns), f"layers.{layer}.bias": (rows,)}
    if sum(map(math.prod, expected.values())) > MAX_PARAMETERS:
        raise InputError(f"is over the limit of {MAX_PARAMETERS:,} parameters")
    if "input_range" in tensors:
        expected["input_range"] = (2, shape.sizes[0])
    for key in sorted(expected.keys() | tensors.keys()):
        tensor = tensors.get(key)
        if tensor is None or tensor.shape != expected.get(key) or tensor.dtype != np.float32:
            raise InputError(f"its array {key!r} does not fit a float32 network of {shape.sizes}")
        if not np.isfinite(tensor).all():
            raise InputError(f"its array {key!r} holds NaN or infinity")
    layers = range(len(shape.sizes) - 1)
    return Network(
        [tensors[f"layers.{layer}.weight"] for layer in layers],
        [tensors[f"layers.{layer}.bias"] for layer in layers],
        shape.activation,
        tensors.get("input_range"),
    )


def _arrays_of(network: Network) -> dict[str, Any]:
    arrays = {} if network.input_range is None else {"input_range": network.input_range}
    for layer, (weight, bias) in enumerate(zip(network.weights, network.biases, strict=True)):
        arrays |= {f"layers.{layer}.weight": weight, f"layers.{layer}.bias": bias}
    return {key: np.asarray(array, np.float32) for key, array in arrays.items()}


def _graph_of(shape: _GraphShape, tensors: dict[str, Any], game: AnyGame, inputs: int) -> Graph:
    states = [f"state.{n}" for n in range(shape.state_arrays)]
    if set(tensors) != {"graph", *states} or any(tensors[s].shape[:1] != (1,) for s in states):
        raise InputError(f"its arrays are not a graph and one row each of {len(states)} states")
    graph = Graph(tensors["graph"].tobytes(), tuple(tensors[name] for name in states))
    graph.check(inputs, game.num_actions)
    return graph
