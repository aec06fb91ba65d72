"""The errors for a library that is an optional extra, or that a light install leaves out."""

import sys
import traceback
from collections.abc import Generator
from contextlib import contextmanager

from ._errors import InputError

_NOT_IN_LIGHT = {"torch", "stable_baselines3", "sb3_contrib", "tensorboard"}  # For training.
_NOT_IN_LIGHT |= {"fastapi", "starlette", "uvicorn", "jinja2", "markupsafe"}  # For the pages.
_NOT_IN_LIGHT |= {"matplotlib", "PIL", "scipy", "pandas", "babel"}


class MissingExtra(InputError, ModuleNotFoundError):
    """An import error to a program, and a user's mistake to the command."""


@contextmanager
def needs(extra: str) -> Generator[None]:
    """Around the imports of the libraries that `extra` installs."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise MissingExtra(
            f"the extra `{extra}` is not installed ({error}). "
            f'In a checkout of ciaogiro, run: pip install ".[{extra}]"'
        ) from None


class _LeftOut:
    """Python asks this last, so it sees only the imports of what is not installed."""

    def find_spec(self, name: str, path: object, target: object = None) -> None:
        if name in _NOT_IN_LIGHT:
            frames = traceback.walk_stack(sys._getframe(1))
            modules = (frame.f_globals.get("__name__", "") for frame, _ in frames)
            # Another library may only be asking whether it is there.
            if next((m for m in modules if "importlib" not in m), "").startswith("ciaogiro."):
                raise MissingExtra(
                    f"this needs {name}, which the light install leaves out. For all of ciaogiro, "
                    "run in its checkout: pip install ."
                )


def explain_light_install() -> None:
    sys.meta_path.append(_LeftOut())
