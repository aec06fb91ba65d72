"""Arrays and a JSON description in one safetensors file, with a checksum of both."""

import hashlib
import json
from typing import Any

import numpy as np
import safetensors.numpy
from safetensors import SafetensorError

from ciaogiro._errors import InputError

_KEY = "ciaogiro"


def pack(tensors: dict[str, Any], description: dict[str, Any]) -> bytes:
    """One file's bytes, with a checksum of the arrays and the description."""
    tensors = {name: np.asarray(array, order="C") for name, array in tensors.items()}
    description = json.loads(json.dumps(description))  # As `unpack` will see it.
    description["sha256"] = _checksum(tensors, description)
    return safetensors.numpy.save(tensors, {_KEY: json.dumps(description)})


def unpack(data: bytes, what: str, newest: int) -> tuple[dict[str, Any], dict[str, Any]]:
    """The arrays and the description that `pack` stored, if their format is known."""
    if not data:
        raise InputError(f"is empty, so it is not a {what}")
    try:
        tensors = safetensors.numpy.load(data)
    except (SafetensorError, KeyError, TypeError):
        if data[8:9] != b"{" and data.startswith((b"\x80", b"PK")):
            raise InputError(
                "is a pickle or a zip archive, which could run code and is never loaded. "
                "Convert a Stable-Baselines3 model with ciaogiro.adapters.sb3.export."
            ) from None
        raise InputError(f"is cut short or damaged, or is not a {what}") from None
    try:
        header = json.loads(data[8 : 8 + int.from_bytes(data[:8], "little")])
        description = json.loads(header["__metadata__"][_KEY])
        is_known = 1 <= description["format"] <= newest
    except (KeyError, TypeError, ValueError, RecursionError):
        raise InputError(f"is a safetensors file, but not a ciaogiro {what}") from None
    if not is_known:
        raise InputError(
            f"has {what} format {description['format']}, and this ciaogiro reads up to {newest}. "
            "A file from a newer release needs that release."
        )
    if "sha256" in description and description["sha256"] != _checksum(tensors, description):
        raise InputError("is damaged: its contents do not match its checksum")
    return tensors, description


def _checksum(tensors: dict[str, Any], description: dict[str, Any]) -> str:
    said = {key: value for key, value in description.items() if key != "sha256"}
    forms = {name: [array.dtype.name, array.shape] for name, array in tensors.items()}
    digest = hashlib.sha256(json.dumps([said, forms], sort_keys=True).encode())
    for name in sorted(tensors):
        digest.update(tensors[name].tobytes())
    return digest.hexdigest()
