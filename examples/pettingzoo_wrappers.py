"""PettingZoo: under its own wrappers, an illegal action ends the game and raises no error."""

from pettingzoo.utils import wrappers

from ciaogiro.envs import make

env = wrappers.TerminateIllegalWrapper(make("ciao_ciao", num_players=3), illegal_reward=-1)
env = wrappers.OrderEnforcingWrapper(wrappers.AssertOutOfBoundsWrapper(env))
env.reset(seed=0)
for agent in env.agent_iter():
    observation, reward, terminated, truncated, info = env.last()
    if terminated or truncated:
        print(f"{agent} gets {reward:+.0f}")
    env.step(None if terminated or truncated else 0)  # Announcing is illegal when asked to accept.
