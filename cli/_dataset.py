"""`ciaogiro dataset`."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from ciaogiro._errors import InputError
from ciaogiro._files import expanded
from ciaogiro._outputs import Output, check_outputs
from ciaogiro._settings import merged, parse_overrides, read_settings

from ._common import AsJson, GameOption, Players, Rules, Set, print_json, progress, say

if TYPE_CHECKING:
    from ..envs._game import AnyGame

_GAMES = 1000


def dataset(
    out: Annotated[Path, Option(metavar="FILE", help="The .npz file to write.")],
    bots: Annotated[
        list[str] | None, Argument(metavar="[BOT]...", help="Bots whose decisions are written.")
    ] = None,
    db: Annotated[
        Path | None, Option(metavar="FILE", help="Write people's decisions, from this database.")
    ] = None,
    against: Annotated[
        str | None,
        Option(metavar="BOT", help="Fills the other seats, unrecorded. Default: the BOTs do."),
    ] = None,
    games: Annotated[
        int | None, Option(metavar="K", help=f"Games for bots to play. Default: {_GAMES}.")
    ] = None,
    series: Annotated[
        int | None, Option(metavar="G", help="Games among the same bots. Default: 1.")
    ] = None,
    seed: Annotated[
        int | None, Option(metavar="S", help="Decides the dice and the bots' draws. Default: 0.")
    ] = None,
    study: Annotated[
        str | None, Option(metavar="NAME", help="Only this study of the database.")
    ] = None,
    scripted: Annotated[
        bool, Option("--scripted", help="A rehearsal's scripted players, in place of people.")
    ] = False,
    history: Annotated[int, Option(metavar="K", help="Finished turns in an observation.")] = 0,
    game: GameOption = None,
    players: Players = None,
    rules: Rules = None,
    set_: Set = None,
    as_json: AsJson = False,
) -> None:
    """Write decisions as NumPy arrays, from bots' play or from a database.

    The file holds no person's name or recruiting id. The algorithm clone fits a bot to it.

    Example: ciaogiro dataset crowd --against best --games 2000 --series 10 --out crowd.npz
    """
    if bool(bots) == (db is not None):
        raise InputError("give either bots or --db: a dataset never mixes bots with people")
    for_bots = {"--against": against, "--games": games, "--series": series, "--seed": seed}
    unused = {"--study": study, "--scripted": scripted or None} if bots else for_bots
    if flag := next((flag for flag, value in unused.items() if value is not None), None):
        raise InputError(f"{flag} goes with {'--db' if bots else 'bots'} only")
    out, settings = expanded(out), parse_overrides(set_ or [])
    if out.suffix.lower() != ".npz":
        raise InputError(f"--out must name a file that ends in .npz, not {out}")
    check_outputs(Output("--out", out, r"(?s)PK.{0,28}about\.npy"), db=db and expanded(db))
    with progress("recording") as advance:
        if db is not None:
            from ..play._dataset import read_decisions

            is_wanted = _choice_of_game(game, players, rules, settings)
            data = read_decisions(db, is_wanted, study, scripted, history, advance)
        else:
            from ..bots._loading import bots_for_one_game
            from ..evaluation.records._dataset_sources import record_bots

            names = [*(bots or []), *([] if against is None else [against])]
            loaded = bots_for_one_game(names, game, players, rules, settings)
            rival = None if against is None else loaded.pop()
            length = _GAMES if games is None else games, 1 if series is None else series
            data = record_bots(loaded, rival, *length, history, seed or 0, advance)
    data.save(out)
    counts = {"decisions": len(data.rows.action), "games": len(set(data.rows.game.tolist()))}
    counts["players"] = len(set(data.rows.player.tolist()))
    if as_json:
        print_json({"file": str(out), "game": data.game.full_name, "source": data.source, **counts})
        return
    config = f"{data.game.name}_{data.game.num_players}p_clone"
    say(f"Wrote {out}: {', '.join(f'{key} {count:,}' for key, count in counts.items())}.")
    say(f"Fit a bot to it with: ciaogiro train {config} --set dataset={out}")


def _choice_of_game(
    name: str | None, players: int | None, rules: Path | None, settings: dict[str, Any]
) -> "Callable[[AnyGame], bool]":
    """Whether a stored game agrees with all that was said."""
    from ..envs._registry import game_type

    kind = None if name is None else game_type(name)
    said = merged({} if rules is None else read_settings(rules), settings)
    if said and kind is None:
        raise InputError("with --db, --rules and --set need --game")

    def is_wanted(game: "AnyGame") -> bool:
        if kind not in (None, type(game)) or players not in (None, game.num_players):
            return False
        return not said or game.settings == game.settings_type.checked(
            merged(game.plain_settings(), said), rules
        )

    return is_wanted
