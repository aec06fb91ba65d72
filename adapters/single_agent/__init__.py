"""One learner against bots: what the Gymnasium and Stable-Baselines3 environments share."""
