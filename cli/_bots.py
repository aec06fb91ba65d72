"""`ciaogiro bots`: the shipped bots, or what one checkpoint is."""

import json
from typing import Annotated, Any

from typer import Argument

from ciaogiro._errors import InputError
from ciaogiro._table import Table

from ._common import AsJson, print_json, print_table, say


def list_bots(
    file: Annotated[
        str | None, Argument(metavar="[FILE]", help="A checkpoint, or the folder of a run.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """List the shipped bots, or say what a checkpoint is and how it was trained.

    Example: ciaogiro bots --json
    """
    from ..bots._loading import shipped_bots

    found: Any = shipped_bots() if file is None else _described(file)
    if as_json:
        print_json(found)
    elif file is None:
        rows = [["any" if value is None else value for value in row.values()] for row in found]
        print_table(list(found[0]), rows)
    else:
        say(Table("", ["file", file], _lines(found)).as_text())


def _described(file: str) -> dict[str, Any]:
    from ..bots._loading import checkpoint_path, game_of
    from ..bots.networks._checkpoint import Checkpoint
    from ..bots.networks._graph import Graph

    if (path := checkpoint_path(file, game_of("random"))) is None:
        raise InputError(f"{file!r} is no checkpoint or run folder. `ciaogiro bots` lists names.")
    checkpoint = Checkpoint.load(path)
    game, network = checkpoint.game, checkpoint.network
    if isinstance(network, Graph):
        shape = {"form": "ONNX graph", "bytes": len(network.onnx), "recurrent": bool(network.start)}
    else:
        shape = {"form": "perceptron", "sizes": network.sizes, "activation": network.activation}
        shape["parameters"] = sum(array.size for array in (*network.weights, *network.biases))
        shape["normalised_inputs"] = network.input_range is not None
    return {
        "game": game.full_name,
        "players": game.num_players,
        "settings": game.plain_settings(),
        "history": checkpoint.history,
        "network": {"kind": checkpoint.kind, **shape},
        "steps": checkpoint.steps,
        "seed": checkpoint.seed,
        "config": checkpoint.config,
        "package_version": checkpoint.package_version,
    }


def _lines(described: dict[str, Any]) -> list[tuple[str, str]]:
    lines = []
    for key, value in described.items():
        if isinstance(value, dict):
            # A run's config repeats the game and the seed.
            said = ("game", "num_players", "settings", "seed") if key == "config" else ()
            lines += _lines({f"{key}.{k}": v for k, v in value.items() if k not in said})
        elif value is None:
            lines.append((key, "not recorded"))
        else:
            lines.append((key, value if isinstance(value, str) else json.dumps(value)))
    return lines
