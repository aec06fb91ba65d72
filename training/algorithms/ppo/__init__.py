"""`ppo`, the tuned trainer."""
