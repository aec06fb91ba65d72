"""All that is known about Giro as printed, where there is nothing to choose."""

from ...envs._parts import Parts

PARTS = Parts(
    __name__,
    solution="_summary",
    aivat="_values:new_estimator",
    moves="_report",
)
