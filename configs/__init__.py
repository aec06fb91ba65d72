"""The training settings that made the shipped bots, and boards and studies to start from."""
