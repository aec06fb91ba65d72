"""Ray RLlib: masked self-play, ending in a checkpoint. Needs: pip install ".[ray]"."""

from ciaogiro.adapters.rllib import connect, export, make_config
from ciaogiro.evaluation import exploitability

BOT, ITERATIONS = "rllib_bot.safetensors", 4

with connect():  # Or connect("host:6379"), to join a cluster.
    config = make_config("ciao_ciao", planks=4, pawns=3, pawns_to_win=2)
    config.env_runners(num_env_runners=1).training(lr=3e-3)
    algorithm = config.debugging(seed=0).build_algo()
    export(algorithm, BOT)
    print(f"Exploitability untrained: {exploitability(BOT):.3f}")
    for _ in range(ITERATIONS):
        algorithm.train()
    export(algorithm, BOT)
    algorithm.stop()
print(f"Exploitability after {ITERATIONS * 4096:,} steps: {exploitability(BOT):.3f}")
