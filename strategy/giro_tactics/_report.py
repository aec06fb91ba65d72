"""A recorded race is written out as in Giro, with the pocket among the dice held."""

from ..giro._report import MOVE_COLUMNS, move_details, position_columns

__all__ = ["MOVE_COLUMNS", "move_details", "position_columns"]
