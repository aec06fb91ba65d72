"""Gymnasium: a vector of 256 environments, each against a bot from a pool."""

import gymnasium

envs = gymnasium.make_vec("ciaogiro.adapters:GiroTactics-v0", 256, opponent=["random", "heuristic"])
envs = gymnasium.wrappers.vector.RecordEpisodeStatistics(envs, buffer_length=10_000)
observations, info = envs.reset(seed=0)
for _ in range(200):
    actions = info["action_mask"].argmax(axis=1)  # Always keep the lowest die.
    observations, rewards, terminated, truncated, info = envs.step(actions)
print(f"{len(envs.return_queue):,} games were finished")
