"""What a run ran on, which its figures depend on in their last digits."""

import platform
import re
import sys
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path


def processor() -> str:
    """The name of this machine's processor, as results.json gives it."""
    with suppress(OSError):
        if found := re.search(r"model name\s*: (.+)", Path("/proc/cpuinfo").read_text("utf-8")):
            return found[1]
    return platform.processor() or platform.machine()


def versions() -> dict[str, str]:
    """Of Python, this package, and the libraries for learning that are in use."""
    used = [name for name in ("numpy", "numba", "torch", "jax") if sys.modules.get(name)]
    libraries = {name: str(sys.modules[name].__version__) for name in used}
    return {"python": platform.python_version(), "ciaogiro": version("ciaogiro"), **libraries}
