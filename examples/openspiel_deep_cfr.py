"""OpenSpiel: its Deep CFR becomes a bot for each seat. Needs: pip install ".[openspiel]"."""

from open_spiel.python.pytorch.deep_cfr import DeepCFRSolver

from ciaogiro.adapters.openspiel import load_game, to_bots
from ciaogiro.evaluation import exploitability

ITERATIONS = 2

game = load_game("ciao_ciao", {"planks": 4, "pawns": 3, "pawns_to_win": 2})
solver = DeepCFRSolver(
    game,
    policy_network_layers=(64,),
    advantage_network_layers=(64,),
    num_iterations=ITERATIONS,
    num_traversals=1,  # It tries all of one seat's actions, which is thousands of states.
    learning_rate=5e-3,
    batch_size_advantage=128,
    batch_size_strategy=256,
    memory_capacity=100_000,
    policy_network_train_steps=300,
    advantage_network_train_steps=200,
    seed=0,
)
bots = to_bots(game, solver)  # They ask the solver, and so learn with it.
print(f"Exploitability untrained: {exploitability(bots):.3f}")
solver.solve()
print(f"Exploitability after {ITERATIONS} iterations: {exploitability(bots):.3f}")
