"""All that is known about playing Giro with a die in the pocket."""

from ...envs._parts import NamedBot, Parts

PARTS = Parts(
    __name__,
    solver="_solver:GiroTacticsSolver",
    solution="_summary",
    planner="_lookahead:GiroTacticsPlanner",
    judge="_two_player_values:GiroTacticsJudge",
    table_judge="_values:GiroTacticsTableJudge",
    redraw="_resample:redraw",
    move_columns="_report:MOVE_COLUMNS",
    move_details="_report:move_details",
    bots=[NamedBot("heuristic", "_heuristic:GiroTacticsHeuristic", "follows rules of thumb")],
)
