"""Taking the luck out of results with AIVAT, and reviewing a game by the same values."""
