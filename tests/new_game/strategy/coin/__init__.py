from ...envs._parts import NamedBot, Parts

PARTS = Parts(__name__, bots=[NamedBot("heuristic", "_heuristic:Echo", "repeats what it sees")])
