"""`crowd`: scripted players, each with habits of its own."""
