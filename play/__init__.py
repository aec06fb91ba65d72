"""People against bots. It is used through the commands `play`, `study` and `report`."""

__all__: list[str] = []
