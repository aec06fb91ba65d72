"""Language models as bots: a function, a local model or a chat server, and the calls' cache."""
