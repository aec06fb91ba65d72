"""All that is known about Giro as printed, where there is nothing to choose."""

from ...envs._parts import Parts

PARTS = Parts(
    __name__,
    solution="_summary",
    aivat="_values:new_estimator",
    move_columns="_report:MOVE_COLUMNS",
    move_details="_report:move_details",
)
