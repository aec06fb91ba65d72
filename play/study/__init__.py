"""Studies with people: the file, the participant flow, recruiting and planning."""
