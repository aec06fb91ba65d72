"""How the report writes numbers and names things, in every form. All is plain text."""

from collections.abc import Sequence

from ...envs._game import AnyGame
from ._summary import ConditionSummary, Score, Scores

NONE = "-"


def counted(number: int, one: str, many: str = "") -> str:
    return f"{number:,} {one if number == 1 else many or one + 's'}"


def person(scripted: bool) -> str:
    return "scripted player" if scripted else "person"


def people(scripted: bool) -> str:
    return "scripted players" if scripted else "people"


def peoples(scripted: bool) -> str:
    return "scripted players'" if scripted else "people's"


def heads(number: int, scripted: bool) -> str:
    return counted(number, person(scripted), people(scripted))


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def study_name(study: str | None, scripted: bool) -> str:
    if study is None:
        return "open play"
    return f'rehearsal of study "{study}"' if scripted else f'study "{study}"'


def rules_name(game: AnyGame) -> str:
    """The game, and how it differs from the usual one."""
    usual = type(game)(game.num_players, game.settings_type()).plain_settings()
    changes = [
        f"other {key}" if isinstance(value, list) else f"{key}={value}"
        for key, value in game.plain_settings().items()
        if value != usual.get(key)
    ]
    return ", ".join([f"{game.title} for {game.num_players}", *changes])


def outcome(key: str) -> str:
    return "mean reward" if key == "reward" else f"rate of {key.replace('_', ' ')}"


def treatments(summary: ConditionSummary) -> dict[str, Scores]:
    """The scores under each way of counting abandoned games. With none there is only one way."""
    if not summary.counts.abandoned:
        return {"": summary.abandoned_as_losses}
    return {"as losses": summary.abandoned_as_losses, "left out": summary.abandoned_left_out}


def percent(rate: float | None, interval: Sequence[float] | None) -> str:
    if rate is None:
        return NONE
    span = "" if interval is None else f" ({100 * interval[0]:z.1f} to {100 * interval[1]:z.1f})"
    return f"{rate:z.1%}{span}"


def number(mean: float, interval: Sequence[float] | None, form: str = "+z.3f") -> str:
    span = "" if interval is None else f" ({interval[0]:{form}} to {interval[1]:{form}})"
    return f"{mean:{form}}{span}"


def win_rate(score: Score | None) -> str:
    return percent(score.win_rate, score.win_rate_interval) if score else NONE


def mean_reward(score: Score | None) -> str:
    return number(score.mean_reward, score.interval) if score else NONE
