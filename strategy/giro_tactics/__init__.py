"""All that is known about playing Giro with a die in the pocket."""

from ...envs._parts import NamedBot, Parts

PARTS = Parts(
    __name__,
    solver="_solver:GiroTacticsSolver",
    solution="_summary",
    planner="_lookahead:GiroTacticsPlanner",
    aivat="values._estimator:new_estimator",
    redraw="_resample:redraw",
    move_columns="_report:MOVE_COLUMNS",
    move_details="_report:move_details",
    bots=[NamedBot("heuristic", "_heuristic:GiroTacticsHeuristic", "follows rules of thumb")],
)
