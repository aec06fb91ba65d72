"""Digests of all that a run is known to depend on, so that no run of other inputs is kept."""

import ast
import hashlib
import inspect
import json
import os
import sys
from argparse import Namespace
from collections.abc import Iterator
from contextlib import suppress
from importlib.machinery import ModuleSpec, PathFinder
from importlib.metadata import version
from importlib.util import find_spec, spec_from_file_location
from pathlib import Path
from typing import Any

from ciaogiro._processes import pickled
from ciaogiro._user_code import imported_names, is_the_users

from .._request import Request

_OUR_LEARNERS = ("ciaogiro.training.baselines.", "ciaogiro.training.algorithms.")
_first_seen: dict[str, tuple[object, str]] = {}  # By name: the module if loaded, and its code.


def learner_digest(request: Request) -> str:
    """Of the algorithm's code, the user's code that it or its config names, and their imports."""
    config = request.config()
    learner, function = _learner_of(request)
    home = function.__module__ or ""
    names = [home, *(text.partition(":")[0] for text in _texts(config.plain()) if ":" in text)]
    digest, is_in_a_file = hashlib.sha256(), _file_of(function) is not None
    if not is_in_a_file and inspect.isfunction(function):  # As in a notebook.
        names += function.__code__.co_names
        for thing in function.__globals__.values():
            name = thing.__name__ if inspect.ismodule(thing) else getattr(thing, "__module__", None)
            names.append(name if isinstance(name, str) else home)
    is_plain = inspect.isfunction(learner) and not learner.__closure__
    is_plain = is_plain and "<" not in learner.__qualname__  # Its name tells it from all others.
    if request.learner and not (is_in_a_file and is_plain):
        digest.update(pickled(learner, config.algorithm))
    for code in sorted(_sources(names, home)):
        digest.update(code.encode(errors="backslashreplace") + b"\0")
    return digest.hexdigest()


def run_digest(request: Request, learner: str) -> str:
    """Of the release, the learner and its globals, the config, and the files that it names."""
    config = request.changed(seed=0).config().plain()
    values = _plain_globals(_learner_of(request)[1]) if request.learner else {}
    digest = hashlib.sha256(json.dumps([version("ciaogiro"), learner, config, values]).encode())
    if request.objects:
        digest.update(pickled(request.objects, " or ".join(request.objects)))
    for text in _texts({key: config[key] for key in config.keys() - {"task", "algorithm"}}):
        path = Path(os.path.expanduser(text))
        for file in path, path / "bot.safetensors", path / "state.safetensors":
            if os.path.isfile(file):
                with file.open("rb") as opened:
                    digest.update(hashlib.file_digest(opened, "sha256").digest())
    return digest.hexdigest()


def runs_the_users_code(request: Request) -> bool:
    names_some = any(":" in text for text in _texts(request.config().plain()))
    return bool(request.learner or request.objects or names_some)


def entered_files(request: Request) -> list[Path]:
    """The config's and the learner's, which the digests cover."""
    files = [request.source, _file_of(_learner_of(request)[1])]
    return [Path(os.path.abspath(os.path.expanduser(file))) for file in files if file]


def _learner_of(request: Request) -> tuple[Any, Any]:
    """The learner or the trainer's class, and that without its wrappers."""
    kind = request.trainer_type(request.config())
    learner = getattr(kind, "function", kind)
    return learner, inspect.unwrap(getattr(learner, "func", learner))


def _file_of(function: Any) -> Path | None:
    """That of its module, unless it was typed at a prompt or in a notebook."""
    spec = _spec(function.__module__ or "")
    with suppress(OSError, TypeError):
        if spec and spec.origin and os.path.samefile(spec.origin, inspect.getfile(function)):
            return Path(spec.origin)
    return None


def _plain_globals(function: Any) -> dict[str, str]:
    """Those that its file's functions read. They may come from arguments or from other files."""
    module, file, found = sys.modules.get(function.__module__), _file_of(function), {}
    with suppress(OSError, SyntaxError, ValueError):
        tree = ast.parse(file.read_bytes() if file else "")
        bodies = [node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef)]
        names = {n.id for body in bodies for n in ast.walk(body) if isinstance(n, ast.Name)}
        for name in sorted(names & getattr(module, "__dict__", {}).keys()):
            value = getattr(module, name)
            with suppress(TypeError, ValueError):
                found[name] = json.dumps(vars(value) if isinstance(value, Namespace) else value)
    return found


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value.strip()
    elif isinstance(value, dict):
        yield from _texts([value[key] for key in sorted(value)])
    elif isinstance(value, list):
        for item in value:
            yield from _texts(item)


def _sources(names: list[str], home: str) -> Iterator[str]:
    """The code of these modules and of all that they import, less comments and layout."""
    seen, package = set[str](), home.partition(".")[0]
    for name in names:
        spec = None if name in seen else _spec(name)
        seen.add(name)
        if not (spec and spec.origin and spec.has_location):
            continue
        is_its_own = name.partition(".")[0] == package != "ciaogiro"
        file = Path(spec.origin)
        if not (is_its_own or name.startswith(_OUR_LEARNERS) or is_the_users(name, file)):
            continue
        code = ""
        with suppress(OSError, SyntaxError, ValueError):  # An extension has bytes, and no syntax.
            code = hashlib.sha256(file.read_bytes()).hexdigest()
            tree = ast.parse(file.read_bytes())
            code = ast.unparse(tree)
            names += [spec.parent or name, *imported_names(tree, spec.parent or "", True)]
        # After an edit Python still runs what it imported, which must not pass for the new code.
        yield from {code, _code_as_imported(name, code)}


def _code_as_imported(name: str, code: str) -> str:
    loaded = sys.modules.get(name)
    identity = loaded and (loaded.__spec__ or loaded)  # A reload gives the module a new spec.
    known, earlier = _first_seen.get(name, (identity, code))
    is_the_same = identity is not None and (known is identity or known is None)
    _first_seen[name] = identity, earlier if is_the_same else code
    return _first_seen[name][1]


def _spec(name: str) -> ModuleSpec | None:
    """Where an import would find the module. Nothing is imported."""
    if name in sys.modules:
        module = sys.modules[name]
        if name == "__main__" and os.path.isfile(script := getattr(module, "__file__", "")):
            return spec_from_file_location(name, script)
        return getattr(module, "__spec__", None)
    if not all(map(str.isidentifier, name.split("."))):
        return None
    if "." not in name:
        return find_spec(name)
    parent = _spec(name.rpartition(".")[0])
    folders = parent and parent.submodule_search_locations
    with suppress(KeyError):  # A folder with no code, inside a package that is not loaded.
        return PathFinder.find_spec(name, folders) if folders else None
