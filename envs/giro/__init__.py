"""Giro d'Italia: a game of the goose."""
