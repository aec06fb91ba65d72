"""What a run turns out to depend on as it goes: the user's files that it reads, and libraries."""

import ast
import hashlib
import json
import os
import sys
from collections import defaultdict
from collections.abc import Callable, Generator, Iterable
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass
from fnmatch import fnmatch
from functools import cache
from importlib import metadata
from importlib.util import source_from_cache
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path

from ciaogiro._files import write_whole
from ciaogiro._user_code import is_the_users

from .._run_folder import RunFolder
from .._workers import Job

Files = dict[Path, str | None]  # The digest of each, or None if it was looked for and not there.

_CACHES = ("*/__pycache__/*", "*.nb[ic]", f"{user_cache_path('ciaogiro', appauthor=False)}/*")
_NO_INPUTS = ("/proc/*", "/sys/*", *_CACHES)
# By the folder of a comparison. A module, or what a function caches, is read once in a process and
# then serves later runs too. So each run inherits what those before it read.
_read: defaultdict[Path, Files] = defaultdict(dict)
_watchers: list[Callable[[str, bool], None]] = []  # Each is told a path, and whether it is written.
_distributions = cache(metadata.packages_distributions)


@dataclass(frozen=True, kw_only=True)
class WatchedJob(Job):
    """A run that notes its inputs in its folder."""

    comparison: Path
    files: Files | None  # Read as the learner was imported. None if no code of the user's runs.
    is_stale: bool = False

    def run(self, report: Callable[[float], None]) -> None:
        folder, distributions = RunFolder(self.out), _distributions()
        if self.is_stale:
            folder.clear(with_config=True)
        with nullcontext({}) if self.files is None else watched(self.comparison, self.out) as read:
            try:
                super().run(report)
            finally:
                modules, files = dict(sys.modules), (self.files or {}) | read
                for name, module in modules.items():
                    if name.startswith("ciaogiro."):  # A checkout's files look like the user's.
                        files.pop(Path(getattr(module, "__file__", None) or ""), None)
                loaded = [name for module in modules for name in distributions.get(module, ())]
                inputs = {
                    "files": {_name(path): digest for path, digest in files.items()},
                    "libraries": {name: _version(name) for name in loaded if name},
                }
                write_whole(folder.inputs, json.dumps(inputs, indent=1, sort_keys=True))


def changes_since(runs: Iterable[Path]) -> list[str | None]:
    """For each run, the first of its inputs that is no longer as it was."""
    digest = cache(_digest)  # The seeds of a row read the same files, which may be large.
    return [_change_since(run, digest) for run in runs]


def _change_since(run: Path, digest: Callable[[Path], str | None]) -> str | None:
    try:
        inputs = json.loads(RunFolder(run).inputs.read_bytes())
        changed = [name for name, was in inputs["files"].items() if digest(Path(name)) != was]
        changed += [name for name, was in inputs["libraries"].items() if _version(name) != was]
    except FileNotFoundError:
        return None
    except (ValueError, KeyError):
        return str(RunFolder(run).inputs)
    return next(iter(changed), None)


@contextmanager
def watched(comparison: Path, *outputs: Path) -> Generator[Files]:
    """The user's files that this process has read for the comparison, less those that it wrote."""
    read, seen = _read[comparison.absolute()], set[Path]()

    def note(name: str, is_written: bool) -> None:
        if name.endswith(".pyc") and not is_written:
            with suppress(ValueError):
                name = source_from_cache(name)
        path = Path(os.path.abspath(name))
        is_new = path not in seen and not any(fnmatch(str(path), no) for no in _NO_INPUTS)
        seen.add(path)  # Before the digest, which opens the file too.
        if is_written or any(path.is_relative_to(os.path.abspath(out)) for out in outputs):
            read.pop(path, None)
        elif is_new and is_the_users("", path):
            read[path] = _digest(path)

    _add_hook()
    _watchers.append(note)
    try:
        yield read
    finally:
        _watchers.remove(note)


@cache
def _add_hook() -> None:
    """Once, since a hook cannot be taken away."""

    def hook(event: str, given: tuple[Any, ...]) -> None:
        if event == "open" and not isinstance(given[0], int):
            for note in _watchers:
                # A traceback opens the source of each caller, such as the script that compares.
                if sys._getframe(1).f_globals.get("__name__") != "tokenize":
                    note(os.fsdecode(given[0]), bool(given[2] & (os.O_WRONLY | os.O_CREAT)))
        elif event == "os.rename":
            for note in _watchers:
                note(os.fsdecode(given[1]), True)

    sys.addaudithook(hook)


def _name(path: Path) -> str:
    """From the working folder if it is in there, so that a copy of a project checks its own."""
    return (path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path).as_posix()


def _digest(path: Path) -> str | None:
    """Of a file's bytes, or of its code without comments and layout."""
    with suppress(OSError):
        if path.is_file():  # Reading a pipe or a device would take what the learner is to get.
            with suppress(SyntaxError, ValueError):
                if path.suffix == ".py":
                    code = ast.dump(ast.parse(path.read_bytes()))
                    return hashlib.sha256(code.encode()).hexdigest()
            with path.open("rb") as opened:
                return hashlib.file_digest(opened, "sha256").hexdigest()


@cache
def _version(library: str) -> str | None:
    """As it first was, since an upgrade does not reach a process that is under way."""
    with suppress(metadata.PackageNotFoundError):
        return metadata.version(library)
