"""Runs that take a moment."""

import ctypes
import json
import sys

import pytest
import safetensors.numpy

from ciaogiro.training import train

from ..envs.games import TINY_CIAO_CIAO

SMALL = {"hidden": [16], "num_envs": 64, "minibatch": 64, "measurements": 2, **TINY_CIAO_CIAO}
# With PyTorch alone, catching the error of `torch.device("abacus")` is enough.
TORCH_RAISES = pytest.mark.skipif(
    sys.platform == "win32" and hasattr(ctypes.windll.ntdll, "wine_get_version"),
    reason="under Wine, an error from PyTorch's C++ code crashes Python",
)


def small_run(out, algorithm="ppo", steps=4096, **changes):
    more = {"memory": 256, "revisit": 0.1} if algorithm == "lookahead" else {"rollout": 8}
    return train(f"ciao_ciao_2p_{algorithm}", out, steps=steps, **SMALL | more | changes)


def flags(**settings):
    return [
        part for key, value in (SMALL | settings).items() for part in ("--set", f"{key}={value}")
    ]


def arrays(path):
    return {key: array.tobytes() for key, array in safetensors.numpy.load_file(path).items()}


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def log_of(folder):
    return [json.loads(line) for line in (folder / "log.jsonl").read_text().splitlines()]


def untrained(folder):
    return folder / "snapshots" / f"{0:012d}.safetensors"
