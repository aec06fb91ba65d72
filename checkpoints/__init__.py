"""The shipped bots."""
