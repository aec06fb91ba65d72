"""The benchmark: its protocol, the runs of a comparison, and its tables and curves."""
