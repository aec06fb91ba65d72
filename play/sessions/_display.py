from ._views import display, seat_names  # noqa: F401
