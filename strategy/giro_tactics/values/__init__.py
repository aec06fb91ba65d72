"""AIVAT for Giro with a die in the pocket: the estimator, and its two sources of values."""
