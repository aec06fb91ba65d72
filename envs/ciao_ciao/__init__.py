"""Ciao, Ciao: a bluffing dice game."""
