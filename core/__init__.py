"""Reinforcement-learning environments for Ciao, Ciao and Giro d'Italia."""

from importlib.metadata import version as _version

from ._extras import explain_light_install as _explain_light_install
from ._pickles import find_former_modules as _find_former_modules

__all__ = ["__version__"]
__version__ = _version("ciaogiro")

_find_former_modules()
_explain_light_install()
