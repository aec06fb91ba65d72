"""AIVAT for Ciao Ciao: the estimator, and its two sources of values."""
