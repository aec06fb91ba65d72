"""Opening the pickles of earlier releases, which name private modules that have since moved."""

import sys
import tomllib
from functools import cache, partial
from importlib.machinery import ModuleSpec
from pathlib import Path
from pkgutil import resolve_name
from types import ModuleType
from typing import Any


@cache
def _paths() -> dict[str, dict[str, str]]:
    return tomllib.loads(Path(__file__).with_name("former_paths.toml").read_text("utf-8"))


def former_name(module: str, name: str) -> Any:
    """What a module once had under this name. A module that lost a name has it as `__getattr__`."""
    short, paths = module.removeprefix("ciaogiro."), _paths()
    if path := paths["names"].get(f"{short}:{name}"):
        return resolve_name(f"ciaogiro.{path}")
    if short in paths["modules"] and not name.startswith("__"):
        return resolve_name(f"ciaogiro.{paths['modules'][short]}:{name}")
    raise AttributeError(f"module {module!r} has no attribute {name!r}")


class _FormerModules:
    """Python asks this last, so it sees only the imports of modules that do not exist."""

    def find_spec(self, fullname: str, path: Any, target: Any = None) -> ModuleSpec | None:
        package, _, short = fullname.partition(".")
        if package != "ciaogiro":
            return None
        known = {*_paths()["modules"], *(name.split(":")[0] for name in _paths()["names"])}
        return ModuleSpec(fullname, self) if short in known else None  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        vars(module)["__getattr__"] = partial(former_name, module.__name__)


def find_former_modules() -> None:
    sys.meta_path.append(_FormerModules())
