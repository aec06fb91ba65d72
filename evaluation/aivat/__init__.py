"""AIVAT: taking the luck out of results, and reviewing a game by the same values."""
