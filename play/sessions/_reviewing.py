from ._review import Reviews  # noqa: F401
