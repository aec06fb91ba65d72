"""Giro d'Italia with a die in the pocket."""
