"""A study's paragraph of methods, in plain text."""

from collections.abc import Iterator
from importlib.metadata import version

from ...envs._game import Json
from ...envs._words import listed
from . import _study_text as text
from . import _wording as wording
from ._report import StudyResults
from ._wording import counted


def methods(study: StudyResults) -> str:
    """What was done and how it was analysed, from what the database holds."""
    sentences = [*_sample(study), *_procedure(study), *_analysis(study)]
    return " ".join(
        [*sentences, f"Games were run and analysed with ciaogiro {version('ciaogiro')}."]
    )


def _sample(study: StudyResults) -> Iterator[str]:
    scripted, summaries = study.scripted, [condition.summary for condition in study.conditions]
    if scripted:
        yield "This was a rehearsal by scripted players, and no person took part."
    if summary := study.summary:
        yield (
            f'{wording.heads(summary["joined"], scripted)} joined the study "{study.name}", and '
            f"{summary['finished']:,} finished it."
        )
    if reasons := [
        f"{wording.heads(entry['people'], scripted)} {text.why_excluded(entry, study)}"
        for entry in study.excluded
    ]:
        yield f"We excluded {listed(reasons)}."
    people = {game.participant for condition in study.conditions for game in condition.scored}
    finished, abandoned, open_, failed = (
        sum(summary[key] for summary in summaries)
        for key in ("games", "abandoned", "in_progress", "failed")
    )
    yield (
        f"The analysis covers {counted(finished + abandoned, 'game')} by "
        f"{wording.heads(len(people), scripted)}"
        + f", with abandoned games ({abandoned:,}) counted as losses" * bool(abandoned)
        + "."
    )
    unscored = {"were still in progress": open_, "ended in a bot's failure": failed}
    if kinds := [f"{why} ({count:,})" for why, count in unscored.items() if count]:
        yield f"It leaves out games that {' or '.join(kinds)}."


def _procedure(study: StudyResults) -> Iterator[str]:
    conditions, design = study.conditions, study.design
    rules = "; ".join(dict.fromkeys(wording.rules_name(c.group.rules) for c in conditions))
    bots = listed(sorted({condition.summary["identity"] for condition in conditions}))
    if not design or not design["games"]:
        yield f"They played {rules}, against {bots}."
        return
    practice = f", after {counted(design['practice_games'], 'practice game')}"
    yield (
        f"Each was to play {counted(design['games'], 'game')} of {rules}"
        f"{practice * bool(design['practice_games'])}."
    )
    yield f"The opponents were {bots}, whose names were not shown."
    if len(design["bots"]) > 1:
        yield _assignment(design)
    if table := design["table"]:
        yield (
            f"A table seated {wording.heads(table['people'], study.scripted)}, anonymously, and "
            "copies of one bot took any other seats."
        )
        if taken := sum(condition.summary["taken_over"] for condition in conditions):
            yield f"At {counted(taken, 'table')} a bot took over from someone who left."
        if short := sum(condition.summary["fallback"] for condition in conditions):
            yield f"Tables that bots had to fill ({short:,}) are analysed apart."


def _assignment(design: Json) -> str:
    if design["assignment"] == "between":
        return "Each participant was assigned to one bot, in balanced groups."
    order = "a counterbalanced order of blocks" if design["order"] == "blocks" else "random order"
    return f"Each participant's games were divided evenly among the bots, in {order}."


def _analysis(study: StudyResults) -> Iterator[str]:
    results = [condition.results for condition in study.conditions if condition.results]
    if len({each.game for each in results}) == 1 and not results[0].game.pays_money:
        loss = results[0].game.num_players - 1
        yield f"The reward is +1 for a win and -1{f'/{loss}' * (loss > 1)} for a loss."
    if any(each.luck is not None for each in results):
        yield (
            "Luck-adjusted scores subtract control variates for the dice and for the bots' random "
            "choices, as in AIVAT, which lowers the variance and adds no bias."
        )
    if any(each.tables is not None for each in results):
        yield (
            "Intervals are 95% Student intervals that count each table as one game, and allow for "
            "correlation between tables with a participant in common."
        )
    else:
        yield (
            "Each 95% interval is the wider of two Student intervals: one over games, and one from "
            "a jackknife over participants."
        )
    if entries := study.contrasts:
        ways = {True: "within participants", False: "between groups (Welch)"}
        used = [way for paired, way in ways.items() if any(e["paired"] == paired for e in entries)]
        most = max(entry["comparisons"] for entry in entries)
        correction = f", with Bonferroni's correction for {most} comparisons" * (most > 1)
        yield f"Bots were compared {' or '.join(used)}{correction}."
