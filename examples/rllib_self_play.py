"""Ray RLlib: masked self-play, ending in a checkpoint. Needs: pip install ".[ray]"."""

from ciaogiro.adapters.rllib import connect, export, make_config
from ciaogiro.evaluation import match

with connect():  # Or connect("host:6379"), to join a cluster.
    config = make_config("ciao_ciao", num_players=2).env_runners(num_env_runners=1)
    algorithm = config.debugging(seed=0).build_algo()
    for _ in range(3):
        algorithm.train()
    export(algorithm, "rllib_bot.safetensors")
    algorithm.stop()
print(f"{match('rllib_bot.safetensors', 'random').mean_reward:+.2f} a game against random")
