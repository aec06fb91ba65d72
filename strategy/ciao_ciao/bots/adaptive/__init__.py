"""`adaptive`: an agent that learns its opponent's habits."""
