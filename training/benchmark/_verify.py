"""Measuring a comparison's saved policies again. None of its author's code is run."""

import hashlib
import math
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from ciaogiro._errors import InputError
from ciaogiro._files import StrPath, expanded

from ...bots._loading import bot_for, bot_name
from ...bots.networks._checkpoint import MAX_BYTES, Checkpoint
from ._entrants import game_in
from ._protocol import PROTOCOL, score
from ._results import Result, read_results

# Rounding moves an exact figure by about 1e-7. It may also change a move, and so one series of
# the 4,000, which moves their mean reward by 0.0005 at the very most.
_TOLERANCE = {"exploitability": 1e-5, "reward": 1e-3}


def verify(folder: StrPath, *, progress: Callable[[float], None] | None = None) -> dict[str, Any]:
    """Check a comparison as `ciaogiro compare --verify` does, and return what its `--json` prints.

    That has `verified`, which is true if `failures` is empty; `measured`, the number of figures
    that were found again; and `skipped`, the rows that were copied from another comparison.

    Example:
        verify("runs/compare")["verified"]
    """
    path = expanded(folder)
    path = path / "results.json" if path.is_dir() else path
    rows = read_results(path)
    own = [(written, row) for written, row in rows if not row["source"]]
    if not own:
        raise InputError(f"{path} has no results of its own to verify")
    if any("policy_sha256" not in written for written, _ in own):
        raise InputError(f"{path} is from before results had digests, so it cannot be verified")
    failures, measured = [], 0
    for number, (written, row) in enumerate(own):
        name = f"{row['algorithm']} on {row['task']}"
        failures += [f"{name}: {fault}" for fault in _inconsistencies(written, row)]
        for index, seed in enumerate(row["seeds"]):
            try:
                _measure_again(row, index, path.parent)
                measured += 1
            except InputError as error:
                failures.append(f"{name}, seed {seed}: {error}")
            if progress:
                progress((number + (index + 1) / len(row["seeds"])) / len(own))
    skipped = [f"{row['algorithm']} on {row['task']}" for _, row in rows if row["source"]]
    return {
        "verified": not failures,
        "measured": measured,
        "failures": failures,
        "skipped": skipped,
    }


def _inconsistencies(written: Result, row: Result) -> Iterator[str]:
    """What the file says, and its own seeds' figures do not bear out."""
    for key in "mean", "interval":
        said, found = (np.array(each.get(key), float) for each in (written, row))  # None is NaN.
        if said.shape != found.shape or not np.allclose(said, found, 0, 1e-5, equal_nan=True):
            yield f"its {key} is {written.get(key)}, and its seeds give {row[key]}"
    if written.get("on_protocol") and not row["on_protocol"]:
        yield f"it claims to be on the protocol, and is not: {', '.join(row['off_protocol'])}"


def _measure_again(row: Result, index: int, folder: Path) -> None:
    task, seed = PROTOCOL["tasks"].get(row["task"], row["config"]), row["seeds"][index]
    try:
        game, name = game_in(task), task["task"]
    except (KeyError, TypeError, AttributeError):
        raise InputError("its config does not give its game and its task") from None
    if row["track"] != "reference":
        bot = _policy(row, index, folder).bot("its policy")
    elif not (bot := bot_name(row["config"].get("bot"))):  # Any other text could name code.
        raise InputError("it is a reference, and names none of the package's bots")
    said, found = row[row["measure"]][index], score(bot_for(bot, game), name, seed)
    if not math.isclose(said, found, abs_tol=_TOLERANCE[row["measure"]]):
        raise InputError(f"its {row['measure']} is {found:.6f}, and the file says {said:.6f}")


def _policy(row: Result, index: int, folder: Path) -> Checkpoint:
    name, digest = (
        row[key][index] if index < len(row[key]) else None for key in ("policies", "policy_sha256")
    )
    if not (name and digest):
        raise InputError("no policy was saved, since the learner yielded no module or layers")
    path = folder / name
    if not path.is_file() or not path.resolve().is_relative_to(folder.resolve()):
        raise InputError(f"its policy {name} is not in {folder}")
    with path.open("rb") as file:
        data = file.read(MAX_BYTES)
    if hashlib.sha256(data).hexdigest() != digest:
        raise InputError(f"{name} is not the policy that was scored: its digest differs")
    checkpoint = Checkpoint.from_bytes(data, name)
    steps = row["steps_by_seed"][index : index + 1]
    is_counted = not row["on_protocol"] or [checkpoint.steps] == steps
    if checkpoint.seed != row["seeds"][index] or not is_counted:
        raise InputError(f"{name} is of seed {checkpoint.seed}, after {checkpoint.steps} steps")
    return checkpoint
