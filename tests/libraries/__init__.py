"""Runs of optional outside libraries: `make test-libraries` has them, and `make test` does not."""
