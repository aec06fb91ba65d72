"""The value functions by which AIVAT takes the luck out of Ciao Ciao."""
