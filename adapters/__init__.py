"""The games in the shapes that other libraries expect.

Importing this registers `CiaoCiao-v0`, `Giro-v0` and `GiroTactics-v0` with Gymnasium, which
`gymnasium.make("ciaogiro.adapters:CiaoCiao-v0")` does by itself. The modules `sb3`, `rllib` and
`openspiel` each load their library.
"""

import gymnasium

from ..envs._registry import GAMES
from ._gymnasium import LearnerEnv, LearnerVectorEnv
from ._parallel import without_wait

__all__ = ["LearnerEnv", "LearnerVectorEnv", "without_wait"]

for _name in GAMES:
    _game, _version = _name.rsplit("_", 1)
    gymnasium.register(
        f"{_game.title().replace('_', '')}-{_version}",
        entry_point=f"{__name__}:LearnerEnv",
        vector_entry_point=f"{__name__}:LearnerVectorEnv",
        kwargs={"game": _name},
    )
