"""OpenSpiel: its NFSP trains an agent for each seat. Needs: pip install ".[openspiel]"."""

from typing import Any

from open_spiel.python import rl_environment
from open_spiel.python.pytorch.nfsp import NFSP

from ciaogiro.adapters.openspiel import load_game, to_bots
from ciaogiro.evaluation import exploitability

EPISODES = 2000

game = load_game("ciao_ciao", {"planks": 4, "pawns": 3, "pawns_to_win": 2})
env: Any = rl_environment.Environment(game)
env.seed(0)
agents: list[Any] = [
    NFSP(
        seat,
        game.information_state_tensor_size(),
        game.num_distinct_actions(),
        hidden_layers_sizes=[64],
        reservoir_buffer_capacity=100_000,
        anticipatory_param=0.8,
        rl_learning_rate=5e-3,
        sl_learning_rate=5e-3,
        learn_every=32,
        optimizer_str="adam",
        update_target_network_every=64,
        epsilon_decay_duration=2000,
        epsilon_end=0.3,
        seed=seat,
    )
    for seat in range(2)
]
bots = to_bots(game, agents)  # They ask the agents, and so learn with them.
print(f"Exploitability untrained: {exploitability(bots):.3f}")
for _ in range(EPISODES):
    step = env.reset()
    while not step.last():
        step = env.step([agents[step.current_player()].step(step).action])
    for agent in agents:
        agent.step(step)
print(f"Exploitability after {EPISODES:,} games: {exploitability(bots):.3f}")
