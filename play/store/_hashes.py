"""Hashes of what is not stored itself: a person's key, and a `module:function` bot's code."""

import ast
import hashlib
import sys
from pathlib import Path

from ciaogiro._user_code import imported_names, is_the_users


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
        # Whether an import inside a function is loaded depends on what has run.
        for name in imported_names(tree, module.__package__ or "", in_functions=False):
            other = sys.modules.get(name)
            path = Path(getattr(other, "__file__", None) or "")
            if other and other not in modules and is_the_users(other.__name__, path):
                modules.append(other)
    return sha256("\0".join(sorted(sources))) if sources else None
