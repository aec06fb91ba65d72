"""All that is known about playing Ciao Ciao."""

from ...envs._parts import NamedBot, Parts

PARTS = Parts(
    __name__,
    is_default=True,
    solver="solver._two_players:new_solver",
    solution="solver._summary",
    decisions="solver._decisions:decisions",
    explanation="explanation._sections:explanation",
    best_response="bots._exact:best_response",
    perfect_play_figure="solver._perfect_play",
    planner="bots._lookahead:CiaoCiaoPlanner",
    aivat="values._estimator:new_estimator",
    redraw="_resample:redraw",
    habits="_report",
    moves="_report",
    bots=[
        NamedBot("heuristic", "bots._heuristic:CiaoCiaoHeuristic", "follows rules of thumb"),
        NamedBot(
            "nash", "bots._exact:nash", "the solver's equilibrium, where the game is within reach"
        ),
        NamedBot(
            "crowd-N",
            "bots.crowd._bots:Member",
            "a script with habits of its own, for N = 0, 1, ...",
        ),
        NamedBot(
            "crowd", "bots.crowd._bots:Crowd", "one of those scripts, drawn afresh for each series"
        ),
        NamedBot(
            "adaptive", "bots.adaptive._agent:Adaptive", "learns its opponent's habits, safely", 2
        ),
        NamedBot(
            "adaptive-N",
            "bots.adaptive._agent:Adaptive",
            "the same, risking N hundredths a game",
            2,
        ),
    ],
)
