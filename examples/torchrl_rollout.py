"""TorchRL: a masked rollout through its PettingZoo wrapper. Needs: pip install torchrl"""

from torchrl.envs import PettingZooWrapper

from ciaogiro.envs import make

env = PettingZooWrapper(make("ciao_ciao", num_players=3), use_mask=True, seed=0)
rollout = env.rollout(1000)  # Random legal actions, until the game ends.
for agent in env.possible_agents:
    moves, reward = rollout[agent, "mask"].sum(), rollout["next", agent, "reward"].sum()
    print(f"{agent} acts {moves} times and gets {reward:+.2f}")
