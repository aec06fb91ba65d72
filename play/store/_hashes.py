"""Hashes of what is not stored itself: a person's key, and a `module:function` bot's code."""

import ast
import hashlib
import sys
import sysconfig
from pathlib import Path
from types import ModuleType

_LIBRARIES = [Path(sysconfig.get_path(name)) for name in ("stdlib", "purelib", "platlib")]


def sha256(text: str) -> str:
    return hashlib.sha256(text.encode(errors="backslashreplace")).hexdigest()


def code_sha256(reference: str) -> str | None:
    """A hash of the bot's module, which is imported already, and of the user's that it uses.

    Comments, layout and line ends are no part of it.
    """
    modules, sources = [sys.modules[reference.partition(":")[0]]], []
    for module in modules:
        file = getattr(module, "__file__", None)
        if not file or not file.endswith(".py"):
            continue
        tree = ast.parse(Path(file).read_bytes())
        sources.append(ast.unparse(tree))
        for name in _imports(tree, module.__package__ or ""):
            other = sys.modules.get(name)
            if other and other not in modules and _is_the_users(other):
                modules.append(other)
    return sha256("\0".join(sorted(sources))) if sources else None


def _imports(tree: ast.Module, package: str) -> list[str]:
    """Those inside functions are left out: whether they are loaded depends on what has run."""
    names, nodes = [], list[ast.AST](tree.body)
    for node in nodes:
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            base = package.rsplit(".", node.level - 1)[:1] if node.level else []
            origin = ".".join(filter(None, [*base, node.module]))
            names += [origin, *(f"{origin}.{alias.name}" for alias in node.names)]
        elif not isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            nodes += ast.iter_child_nodes(node)
    return names


def _is_the_users(module: ModuleType) -> bool:
    file = Path(getattr(module, "__file__", None) or "")
    is_installed = "site-packages" in file.parts or any(map(file.is_relative_to, _LIBRARIES))
    return not is_installed and module.__name__.partition(".")[0] != "ciaogiro"
