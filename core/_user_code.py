"""Which modules a file imports, and which of those are the user's own and not a library's."""

import ast
import sysconfig
from pathlib import Path

_LIBRARIES = [Path(sysconfig.get_path(name)) for name in ("stdlib", "purelib", "platlib")]


def imported_names(tree: ast.Module, package: str, in_functions: bool) -> list[str]:
    """All that may be modules, by their full names. `package` is the one that the file is in."""
    names, nodes = [], list[ast.AST](tree.body)
    for node in nodes:
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            base = package.rsplit(".", node.level - 1)[:1] if node.level else []
            origin = ".".join(filter(None, [*base, node.module]))
            names += [origin, *(f"{origin}.{alias.name}" for alias in node.names)]
        elif in_functions or not isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            nodes += ast.iter_child_nodes(node)
    return names


def is_the_users(module: str, file: Path) -> bool:
    is_installed = "site-packages" in file.parts or any(map(file.is_relative_to, _LIBRARIES))
    return not is_installed and module.partition(".")[0] != "ciaogiro"
