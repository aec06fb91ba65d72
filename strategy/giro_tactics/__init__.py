"""All that is known about playing Giro with a die in the pocket."""

from ...envs._parts import NamedBot, Parts

PARTS = Parts(
    __name__,
    solver="_solver:GiroTacticsSolver",
    solution="_summary",
    planner="_lookahead:GiroTacticsPlanner",
    aivat="values._estimator:new_estimator",
    redraw="_resample:redraw",
    moves="_report",
    bots=[NamedBot("heuristic", "_heuristic:GiroTacticsHeuristic", "follows rules of thumb")],
)
