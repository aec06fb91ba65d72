"""BenchMARL: IPPO with masks and one policy for all seats. Needs: pip install benchmarl

That brings an older TorchRL than the other examples use, so give it an environment of its own.
"""

# pyright: reportMissingImports=false
import tempfile
from typing import Any

import numpy as np
import torch
from benchmarl.algorithms import IppoConfig
from benchmarl.environments import PettingZooClass
from benchmarl.experiment import Experiment, ExperimentConfig
from benchmarl.models import MlpConfig
from tensordict import TensorDict
from torchrl.envs import PettingZooWrapper

from ciaogiro.adapters import without_wait
from ciaogiro.envs import make_parallel
from ciaogiro.evaluation import exploitability

SMALL: dict[str, Any] = {"planks": 4, "pawns": 3, "pawns_to_win": 2}
STEPS = 4800


class CiaoCiao(PettingZooClass):
    def get_env_fun(self, num_envs: int, continuous_actions: bool, seed: int, device: str) -> Any:
        return lambda: PettingZooWrapper(
            make_parallel("ciao_ciao", flat=True, **SMALL), use_mask=True, seed=seed, device=device
        )

    def supports_discrete_actions(self) -> bool:
        return True

    def info_spec(self, env: Any) -> None:
        return None


config = ExperimentConfig.get_from_yaml()
config.max_n_frames, config.lr, config.gamma = STEPS, 3e-3, 1.0
config.on_policy_collected_frames_per_batch, config.on_policy_n_envs_per_worker = 600, 1
config.on_policy_minibatch_size, config.on_policy_n_minibatch_iters = 300, 4
config.evaluation, config.render, config.create_json, config.loggers = False, False, False, []
config.save_folder = tempfile.mkdtemp(dir=".", prefix="benchmarl_")
ippo, network = IppoConfig.get_from_yaml(), MlpConfig.get_from_yaml()
ippo.entropy_coef, ippo.lmbda, network.num_cells = 0.05, 0.8, [64]
experiment = Experiment(CiaoCiao("ciao_ciao", {"max_cycles": 1000}), ippo, network, 0, config)


@torch.no_grad()
def policy(observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
    """BenchMARL's policy takes all seats at once. They share it, so each gets the same input."""
    seen = {"observation": torch.tensor(observations), "action_mask": torch.tensor(masks).bool()}
    seats = TensorDict(seen, [len(masks)]).unsqueeze(1).expand(len(masks), 2)
    asked = TensorDict({"player": seats}, [len(masks)])
    return experiment.group_policies["player"].get_dist(asked).probs[:, 0].numpy()


print(f"Exploitability untrained: {exploitability(without_wait(policy), **SMALL):.3f}")
experiment.run()
print(f"Exploitability after {STEPS:,} steps: {exploitability(without_wait(policy), **SMALL):.3f}")
