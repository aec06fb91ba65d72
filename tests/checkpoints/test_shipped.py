"""Each shipped bot is what its config makes, and as strong as the manual says."""

import re
from pathlib import Path

import pytest

from ciaogiro.bots import load_bot
from ciaogiro.bots._loading import shipped_folder
from ciaogiro.bots.networks._checkpoint import Checkpoint
from ciaogiro.evaluation import exploitability, match
from ciaogiro.training._config import read_config, resolve
from tests.envs.games import EVERY_TABLE

SHIPPED = [("best", game, players) for game, players in EVERY_TABLE if game != "giro"]
SHIPPED += [("ppo", "ciao_ciao", players) for players in (2, 3, 4)] + [("ppo", "giro_tactics", 2)]
RESULTS = Path(__file__).parents[2] / "docs" / "results" / "shipped-bots.md"


def config_of(name, game, players):
    return f"{game}_{players}p_{'lookahead' if name == 'best' else name}"


def stated(*bot):
    """The bot's row of the manual, by column."""
    lines = RESULTS.read_text("utf-8").splitlines()
    header, row = (
        next(line for line in lines if line.startswith(start)).split(" | ")
        for start in ("| Config | Bot", f"| `{config_of(*bot)}` | `{bot[0]}`")
    )
    return {key: re.findall(r"[-+]?\d\.\d+", cell) for key, cell in zip(header, row, strict=True)}


def test_nothing_else_is_shipped():
    expected = {f"{game}_{players}p_{name}" for name, game, players in SHIPPED}
    assert {path.stem for path in shipped_folder().glob("*.safetensors")} == expected


@pytest.mark.parametrize(("name", "game", "players"), SHIPPED)
def test_it_is_small_and_was_made_by_its_config(name, game, players):
    path = shipped_folder() / f"{game}_{players}p_{name}.safetensors"
    assert path.stat().st_size < 2_000_000
    config = resolve(read_config(config_of(name, game, players)), name)
    assert resolve(Checkpoint.load(path).config, name) == config


@pytest.mark.parametrize("rival", ["random", "heuristic"])
@pytest.mark.parametrize(("name", "game", "players"), SHIPPED)
def test_it_beats_the_baselines_by_as_much_as_is_stated(name, game, players, rival):
    mean, margin = map(float, stated(name, game, players)[f"Against `{rival}`"])
    games = 1800 if mean > 0.06 else 24_000  # A narrow lead takes more games to show.
    result = match(load_bot(name, game, players), rival, games=games, seed=1)
    assert result.interval[0] > 0
    assert abs(result.mean_reward - mean) < 2 * (result.interval[1] - result.mean_reward) + margin


@pytest.mark.parametrize(("name", "game", "players"), [bot for bot in SHIPPED if bot[2] == 2])
def test_its_exploitability_is_the_stated_one(name, game, players):
    [figure] = stated(name, game, players)["Exploitability"]
    assert exploitability(name, game=game) == pytest.approx(float(figure), abs=2e-4)
