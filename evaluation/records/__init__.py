"""Recording games, replaying them, and keeping their decisions as a dataset."""
