"""Why a bot of Ciao Ciao can be beaten: the cost of each turn, grouped and put in words."""
