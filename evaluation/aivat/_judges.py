"""The former name of `estimator_of`."""

from ._estimator import estimator_of as judge_of

__all__ = ["judge_of"]
