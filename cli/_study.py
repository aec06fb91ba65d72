"""`ciaogiro study`, and those of its commands that take a study's file."""

import math
import shlex
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option, Typer

from ciaogiro._errors import InputError, whole_number

from . import _hosting as hosting
from ._common import AsJson, Seed, print_json, print_table, progress, say
from ._monitor import close, open_, watch
from ._participants import forget, link, participants

_Study = Annotated[Path, Argument(metavar="STUDY", help="The study's TOML file.")]
_DIFFERENCE = "The smallest difference in mean reward between two bots that matters."


def plan(
    study: _Study,
    difference: Annotated[float, Option(metavar="D", help=_DIFFERENCE)] = 0.1,
    power: Annotated[float, Option(metavar="P", help="The chance of finding it.")] = 0.8,
    thinking: Annotated[
        float, Option(metavar="SECONDS", help="How long a person takes over a move.")
    ] = 3.0,
    sample: Annotated[
        int | None, Option(metavar="N", help="Scripted players to simulate. More are more exact.")
    ] = None,
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Say how many people a study needs, and about how long each will play.

    It simulates the study with scripted players, and analyses it as the report would. With two
    players, a difference of 0.1 in mean reward is 5 points of win rate.

    Example: ciaogiro study plan study.toml --difference 0.1
    """
    if not 0 < difference < math.inf:
        raise InputError(f"--difference must be a number above 0, such as 0.1, not {difference:g}")
    if not 0.5 <= power < 1:
        raise InputError(f"--power must be from 0.5 to below 1, such as 0.8, not {power:g}")
    if not 0 <= thinking <= 3600:
        raise InputError(f"--thinking must be from 0 to 3,600 seconds, not {thinking:g}")
    if sample is not None:
        whole_number("--sample", sample, 20, 20_000)
    whole_number("--seed", seed, 0)
    from ..play.study import _planning
    from ..play.study._design import Study

    with progress("simulating") as advance:
        result = _planning.plan(
            Study.read(study), difference, power, thinking, sample, seed, advance
        )
    if as_json:
        print_json(result)
    else:
        _show_plan(result, thinking, f"over {_planning.MOST_PEOPLE:,}")


def _show_plan(result: dict[str, Any], thinking: float, too_many: str) -> None:
    def people(count: int | None) -> str:
        return too_many if count is None else f"{count:,}"

    pairs = result["comparisons"]
    between = {0: "people and the bot", 1: "the two bots"}.get(pairs, "any two of the bots")
    say(
        f'The study "{result["study"]}" needs {people(result["people"])} people who finish, to '
        f"find a difference of {result['difference']:g} in mean reward between {between} with a "
        f"chance of {result['power']:.0%}.\n"
    )
    columns = {"people": "people", "people_raw": "with the luck left in"}
    columns = columns if result["adjusted"] else {"people": "people"}
    print_table(
        ["difference", *columns.values()],
        [
            [f"{row['difference']:g}", *(people(row[key]) for key in columns)]
            for row in result["by_difference"]
        ],
    )
    say("")
    if pairs > 1:
        say(f"That allows for {pairs} comparisons.")
    if cap := result["max_participants"]:
        chance = result["power_at_max_participants"]
        say(f"With max_participants = {cap}, the chance is {chance:.0%}.")
    say(
        f"Each will take about {result['minutes']:.0f} minutes, and nine in ten at most "
        f"{math.ceil(result['minutes_for_nine_in_ten'])}, at {thinking:g} seconds a move."
    )
    scores = ", ".join(f"{bot['mean_reward']:+.2f} against {bot['bot']}" for bot in result["bots"])
    say(
        f"This rests on {result['simulated_players']:,} scripted players "
        f"({', '.join(result['scripted_players'])}), who scored {scores}. People may vary more, so "
        "check it with a pilot."
    )


def rehearse(
    study: _Study,
    people: Annotated[int, Option(metavar="N", help="How many scripted players take part.")] = 12,
    db: Annotated[Path, Option(metavar="FILE", help="Keeps their games.")] = Path("rehearsal.db"),
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Send scripted players through a study, from its consent to its completion code.

    They use the server's real routes. Their games are marked as scripted, and a report never
    pools them with people's.

    Example: ciaogiro study rehearse study.toml --people 12 --db rehearsal.db
    """
    from ..play.report._wording import counted, heads
    from ..play.store._store import Store
    from ..play.study import _rehearsal
    from ..play.study._design import Study

    whole_number("--people", people, 1, _rehearsal.MOST_PLAYERS)
    whole_number("--seed", seed, 0)
    loaded = Study.read(study)
    with Store(db) as store, progress("rehearsing") as advance:
        result = _rehearsal.rehearse(loaded, store, people, seed, advance)
    if as_json:
        print_json(result)
        return
    say(
        f'{heads(result["finished"], scripted=True)} finished the study "{result["study"]}", and '
        f"played {counted(result['games'], 'game')}, practice included."
    )
    for key, what in {
        "screened_out": "Players screened out",
        "turned_away": "Players turned away by max_participants",
        "abandoned": "Games abandoned",
        "failed": "Games ended by a bot's failure",
    }.items():
        if result[key]:
            say(f"{what}: {result[key]:,}.")
    for key in ("code", "link"):
        if given := (result["ending"] or {}).get(key):
            say(f"The last player's {key}: {given}")
    say(f"For their report, run: ciaogiro report --scripted --db {shlex.quote(str(db))}")


def serve(
    study: _Study,
    db: hosting.Db = hosting.DEFAULT_DB,
    host: hosting.Address = "127.0.0.1",
    port: hosting.Port = 8000,
    joins_per_minute: hosting.JoinsPerMinute = None,
    terminal: hosting.Terminal = False,
    name: hosting.Name = None,
    games: hosting.Games = None,
    review: hosting.Review = False,
) -> None:
    """Run a study for people, in their browsers or in this terminal.

    Example: ciaogiro study serve study.toml --db study.db
    """
    from ..play.study._design import Study

    options = db, host, port, joins_per_minute, terminal, name, games, review
    hosting.run_host(lambda: Study.read(study), *options)


study_app = Typer(
    no_args_is_help=True,
    rich_markup_mode=None,
    help="Plan, rehearse and run a study with people.\n\n"
    "Example: ciaogiro study serve study.toml --db study.db",
)
for _command in (plan, rehearse, serve, watch, close, open_, participants, link, forget):
    study_app.command(_command.__name__.rstrip("_"))(_command)
