"""`ciaogiro study plan`."""

import math
from typing import Annotated, Any

from typer import Option

from ciaogiro._errors import InputError, whole_number

from .._common import AsJson, Seed, print_json, print_table, progress, say
from .._hosting import StudyFile

_DIFFERENCE = "The smallest difference between two bots that matters, in the study's outcome."


def plan(
    study: StudyFile,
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
    players, a difference of 0.1 in mean reward is 5 points of win rate. Where the study's
    outcome is a habit, 0.1 is 10 points of its rate.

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
    from ...play.study import _planning
    from ...play.study._design import Study

    with progress("simulating") as advance:
        result = _planning.plan(
            Study.read(study), difference, power, thinking, sample, seed, advance
        )
    if as_json:
        print_json(result)
    else:
        _show_plan(result, thinking, f"over {_planning.MOST_PEOPLE:,}")


def _show_plan(result: dict[str, Any], thinking: float, too_many: str) -> None:
    from ...play.report._wording import outcome

    def people(count: int | None) -> str:
        return too_many if count is None else f"{count:,}"

    pairs, measure = result["comparisons"], outcome(result["outcome"])
    between = {0: "people and the bot", 1: "the two bots"}.get(pairs, "any two of the bots")
    say(
        f'The study "{result["study"]}" needs {people(result["people"])} people who finish, to '
        f"find a difference of {result['difference']:g} in {measure} between {between} with a "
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
    verb, key, form = "scored", "mean_reward", "+.2f"
    if result["outcome"] != "reward":
        verb, key, form = "had a rate of", "rate", ".2f"
    scores = ", ".join(f"{bot[key] or 0:{form}} against {bot['bot']}" for bot in result["bots"])
    say(
        f"This rests on {result['simulated_players']:,} scripted players "
        f"({', '.join(result['scripted_players'])}), who {verb} {scores}. People may vary more, so "
        "check it with a pilot."
    )
