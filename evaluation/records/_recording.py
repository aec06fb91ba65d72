"""The former place of these names."""

from ._dataset_sources import check_recordable, record_bots, rows_of

__all__ = ["check_recordable", "record_bots", "rows_of"]
