"""Ciao Ciao solved: one turn, and from that the whole game."""
