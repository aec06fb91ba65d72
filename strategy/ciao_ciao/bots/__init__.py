"""The bots that play only Ciao Ciao."""
