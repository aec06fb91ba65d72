"""The games as pure JAX functions, behind Pgx's interface. It needs the extra `jax`."""

from typing import Any

from ciaogiro._extras import needs
from ciaogiro._files import StrPath

from ...envs._registry import configure

with needs("jax"):
    from ._env import Env, State

__all__ = ["Env", "State", "make"]


def make(
    game: str,
    num_players: int = 2,
    rules: StrPath | None = None,
    *,
    history: int = 0,
    **settings: Any,
) -> Env:
    """Make an environment whose `init` and `step` work under `jit`, `vmap` and `lax.scan`.

    The arguments are those of `ciaogiro.envs.make`.

    Example:
        env = make("ciao_ciao", num_players=3)
        state = env.init(jax.random.key(0))
        state = env.step(state, state.legal_action_mask.argmax(), jax.random.key(1))
    """
    return Env(configure(game, num_players, rules, settings), history)
