"""Tune the baselines with Optuna, as their published settings were: 12 trials each on `small`.

python examples/optuna_sweep.py [ALGORITHM...] [--out runs/sweep]

Each trial is an ordinary run, so `ciaogiro plot runs/sweep/mmd` draws them. The best settings go to
runs/sweep/mmd.toml, which `train` and `compare` take. Run it again, and it keeps finished trials.
"""

import argparse
import json
from pathlib import Path

import optuna
import tomli_w
from optuna.distributions import FloatDistribution, IntDistribution

from ciaogiro.training import train

SMALL = {"planks": 4, "pawns": 3, "pawns_to_win": 2}
FIRST_SEED = 1000  # The protocol's seeds are 0 to 4.
RATE, TRACE = FloatDistribution(1e-3, 3e-2, log=True), FloatDistribution(0.2, 1)
# Four keys each. The network and the batch, which decide what a step costs, are the same for all.
SPACES = {
    "plain_ppo": {
        "learning_rate": RATE,
        "gae_lambda": TRACE,
        "entropy": FloatDistribution(0.02, 0.5, log=True),
        "clip": FloatDistribution(0.05, 0.4, log=True),
    },
    "mmd": {
        "learning_rate": RATE,
        "gae_lambda": TRACE,
        "entropy": FloatDistribution(0.04, 1, log=True),
        "kl": FloatDistribution(0.02, 2, log=True),
    },
    "rnad": {
        "learning_rate": RATE,
        "trace": TRACE,
        "eta": FloatDistribution(0.02, 0.5, log=True),
        "anchors": IntDistribution(2, 40, log=True),
    },
    "nfsp": {
        "learning_rate": RATE,
        "average_learning_rate": RATE,
        "anticipation": FloatDistribution(0.05, 0.6, log=True),
        "epsilon": FloatDistribution(0.02, 0.3, log=True),
    },
    "psro": {
        "learning_rate": RATE,
        "entropy": FloatDistribution(0.02, 0.5, log=True),
        "iterations": IntDistribution(6, 48, log=True),
        "exploration": FloatDistribution(0, 0.5),
    },
}


def tune(algorithm: str, out: Path, trials: int, steps: int) -> None:
    # A seeded sampler asks for the same trials again, so the runs' folders are all the storage.
    sampler = optuna.samplers.TPESampler(n_startup_trials=6, seed=0)
    study = optuna.create_study(sampler=sampler)
    for number in range(trials):
        trial, folder = study.ask(SPACES[algorithm]), out / algorithm / str(number)
        keys = {key: type(value)(float(f"{value:.2g}")) for key, value in trial.params.items()}
        run = {"steps": steps, "measurements": 2, "seed": FIRST_SEED + number, **SMALL}
        train(algorithm, folder, resume=(folder / "config.toml").exists(), **run, **keys)
        score = json.loads((folder / "log.jsonl").read_text().splitlines()[-1])["exploitability"]
        print(f"{algorithm}, trial {number}: {score:.4f} with {keys}", flush=True)
        trial.set_user_attr("keys", keys)
        study.tell(trial, score)
    best = {"algorithm": algorithm, "game": "ciao_ciao", **study.best_trial.user_attrs["keys"]}
    (out / f"{algorithm}.toml").write_text(tomli_w.dumps(best))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("algorithms", nargs="*", metavar="ALGORITHM", help="by default all five")
    parser.add_argument("--out", type=Path, default=Path("runs/sweep"), metavar="DIR")
    parser.add_argument("--trials", type=int, default=12)
    parser.add_argument("--steps", type=int, default=2_000_000)
    args = parser.parse_args()
    if unknown := set(args.algorithms) - set(SPACES):
        parser.error(f"SPACES has no keys to tune for {unknown.pop()}")
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    for algorithm in args.algorithms or SPACES:
        tune(algorithm, args.out, args.trials, args.steps)


if __name__ == "__main__":
    main()
