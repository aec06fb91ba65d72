"""People against bots. It is used through `ciaogiro play` and `ciaogiro report`."""

__all__: list[str] = []
