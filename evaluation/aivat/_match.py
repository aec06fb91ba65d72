"""The former place of `Adjusted`."""

from ._control_variates import Adjusted

__all__ = ["Adjusted"]
