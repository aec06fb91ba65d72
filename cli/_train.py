"""`ciaogiro train`."""

import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Exit, Option

from ciaogiro._files import expanded
from ciaogiro._settings import parse_overrides

from ._common import AsJson, Set, print_json, print_table, progress, say, tell

if TYPE_CHECKING:
    from ..training._request import Request
    from ..training._run_folder import Record

Address = Annotated[
    str | None, Option(metavar="A", help="Run the seeds on the Ray cluster at host:port, or auto.")
]
_EXACT = ("exploitability", "exploitability_upper_bound")
_SHOWN = {
    "exploitability": "exploitability {:.4f}",
    "exploitability_upper_bound": "exploitability at most {:.4f}",
    "reward_against_opponents": "{:+.2f} against its opponents",
    "held_out_reward": "{:+.2f} against held-out members",
    "reward_against_heuristic": "{:+.2f} against heuristic",
}


def train(
    config: Annotated[
        str,
        Argument(
            metavar="CONFIG", help="A TOML file, <game>_<n>p_<algorithm>, or module:function."
        ),
    ],
    minutes: Annotated[
        float | None, Option(metavar="M", help="Train for this long, whatever the config says.")
    ] = None,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="The run's folder. Default: runs/CONFIG.")
    ] = None,
    seed: Annotated[int | None, Option(metavar="S", help="Default: the config's.")] = None,
    seeds: Annotated[
        int | None, Option(metavar="N", help="Train N seeds side by side, into DIR/seed_S.")
    ] = None,
    address: Address = None,
    set_: Set = None,
    resume: Annotated[bool, Option("--resume", help="Go on from the folder's last save.")] = False,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace the folder's run.")] = False,
    as_json: AsJson = False,
) -> None:
    """Train a bot by self-play, and write DIR/bot.safetensors.

    The algorithms are ppo, lookahead (the strongest), sb3, rllib and clone, the baselines
    plain_ppo, mmd, rnad, nfsp, psro and escher, and any learner of your own.
    Ctrl-C saves and stops.

    Example: ciaogiro train ciao_ciao_2p_lookahead --minutes 1 --out runs/first

    Example: ciaogiro train ciao_ciao_2p_ppo --seeds 4 --minutes 2 --set opponents=heuristic
    """
    from ..training._config import names_a_learner
    from ..training._request import Request
    from ..training._run import Stopped

    flags = {"minutes": minutes, "seed": seed, "address": address}
    overrides = parse_overrides(set_ or []) | {k: v for k, v in flags.items() if v is not None}
    request = Request.read(config, overrides)
    is_learner = names_a_learner(config) and not request.is_file
    out = expanded(out or Path("runs", config.split(":")[1] if is_learner else Path(config).stem))
    try:
        if seeds is None:
            _one(request, out, resume, overwrite, as_json)
        else:
            _several(request, out, seeds, resume, overwrite, as_json)
    except Stopped as stopped:
        tell(stopped)
        raise Exit(128 + stopped.number) from None


def _one(request: "Request", out: Path, resume: bool, overwrite: bool, as_json: bool) -> None:
    from ..training._run import run

    measured = ""
    with progress("training") as advance, redirect_stdout(sys.stderr):

        def report(share: float, row: dict[str, float]) -> None:
            nonlocal measured
            if shown := [text.format(row[key]) for key, text in _SHOWN.items() if key in row]:
                measured = f"at {row['steps']:,} steps, {', '.join(shown)}"
            advance(share, measured or f"{row['steps']:,} steps")

        record = run(request, out, resume, overwrite, report)
    result = _result(record, out)
    if as_json:
        print_json(result)
        return
    say(f"Trained for {record.steps:,} steps in {record.seconds:.0f} s.")
    for key, label in _reported(record).items():
        if key in result:
            say(f"{label}: {result[key]:.4f}")
    strength = "".join(f" ({text.format(result[k])})" for k, text in _SHOWN.items() if k in result)
    if result["bot"] is None:
        say(f"The learner yielded no module or layers, so no bot was saved{strength}.")
        return
    say(f"The bot is {result['bot']}, from step {result['bot_steps']:,}{strength}.")
    say(f"Measure it with: ciaogiro eval {result['bot']}")


def _several(
    request: "Request", out: Path, count: int, resume: bool, overwrite: bool, as_json: bool
) -> None:
    from ..training._seeds import run_seeds, seed_folder

    with progress("training") as advance, redirect_stdout(sys.stderr):
        records = run_seeds(request, out, count, resume, overwrite, advance)
    runs = [{"seed": s, **_result(record, seed_folder(out, s))} for s, record in records.items()]
    if as_json:
        print_json({"runs": runs})
        return
    forms = {"seed": "", "bot": "", "bot_steps": ",", "steps": ",", "seconds": ".0f"}
    rows = [
        ["" if run.get(k) is None else format(run[k], forms.get(k, ".4f")) for k in runs[0]]
        for run in runs
    ]
    print_table([key.replace("_", " ") for key in runs[0]], rows)
    say(f"Draw their curves with: ciaogiro plot {out} --out curves.png")


def _reported(record: "Record") -> dict[str, str]:
    from ..training._config import trainer_type

    return trainer_type(record.config["algorithm"]).reported


def _result(record: "Record", out: Path) -> dict[str, Any]:
    from ..bots.networks._checkpoint import Checkpoint
    from ..training._run_folder import RunFolder

    latest = {key: value for row in record.log for key, value in row.items()}
    result: dict[str, Any] = {"bot": None, "steps": record.steps, "seconds": record.seconds}
    if bot := RunFolder(out).saved_bot():  # It is the best snapshot, which need not be the last.
        result |= {"bot": str(bot), "bot_steps": Checkpoint.load(bot).steps or 0}
        latest |= {key: record.best_exploitability for key in _EXACT if key in latest}
    keys = (*_EXACT, "held_out_reward", *_reported(record))
    return result | {key: latest[key] for key in keys if latest.get(key) is not None}
