"""Any function is a bot. From this folder: ciaogiro eval function_bot:honest"""

import numpy as np

from ciaogiro.envs import make
from ciaogiro.evaluation import exploitability

DIE = make("ciao_ciao").observation_slices["die"]  # A cross, then the faces 1 to 4.


def honest(observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
    """Announce the die, and any number on a cross. Challenge one claim in four."""
    die = observations[:, DIE]
    weights = masks * [0.0, 0.0, 0.0, 0.0, 3.0, 1.0]
    weights[:, :4] = masks[:, :4] * (die[:, 1:] + die[:, :1])
    return weights / weights.sum(axis=1, keepdims=True)


if __name__ == "__main__":
    print(f"A perfect opponent wins {exploitability(honest):.3f} a game")
