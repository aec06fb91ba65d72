"""A study's paragraph of methods, in plain text."""

from collections.abc import Iterator
from importlib.metadata import version

from ciaogiro._language import listed

from ...evaluation.records._habits import habits_of
from ..study._file import StudySettings
from . import _comparison_text as comparison
from . import _study_text as text
from . import _wording as wording
from ._conditions import counts
from ._contrasts import pairs_of
from ._report import StudyResults
from ._wording import counted


def methods(study: StudyResults) -> str:
    """What was done and how it was analysed, from what the database holds."""
    sentences = [*_sample(study), *_procedure(study), *_outcome(study), *_analysis(study)]
    return " ".join(
        [*sentences, f"Games were run and analysed with ciaogiro {version('ciaogiro')}."]
    )


def _sample(study: StudyResults) -> Iterator[str]:
    scripted = study.scripted
    if scripted:
        yield "This was a rehearsal by scripted players, and no person took part."
    if summary := study.summary:
        yield (
            f'{wording.heads(summary.joined, scripted)} joined the study "{study.name}", and '
            f"{summary.finished:,} finished it."
        )
        if sent_away := summary.no_table:
            yield f"It ended early for {sent_away:,}, because no table was found for them."
        if study.rules_ignored:
            yield text.RULES_IGNORED
    if reasons := [
        f"{wording.heads(entry.people, scripted)} {text.why_excluded(entry, study)}"
        for entry in study.excluded
    ]:
        yield f"We excluded {listed(reasons)}."
    total = counts(game for condition in study.conditions for game in condition.games)
    games = counted(total.games + total.abandoned, "game")
    covered = f"{games} by {wording.heads(total.people, scripted)}"
    if total.abandoned:
        covered += f", with abandoned games ({total.abandoned:,}) counted as losses"
    yield f"The analysis covers {covered}."
    unscored = {
        "were still in progress": total.in_progress,
        "ended in a failure of a bot or the server": total.failed,
    }
    if kinds := [f"{why} ({count:,})" for why, count in unscored.items() if count]:
        yield f"It leaves out games that {' or '.join(kinds)}."


def _procedure(study: StudyResults) -> Iterator[str]:
    conditions, design = study.conditions, study.design
    rules = "; ".join(dict.fromkeys(wording.rules_name(c.group.rules) for c in conditions))
    summaries = [condition.summary for condition in conditions if condition.results]
    bots = sorted({one.identity for one in summaries if one.has_bots})
    if not design or not design.games:
        among = ["each other"] if any(one.people_at_table > 1 for one in summaries) else []
        yield f"They played {rules}, against {listed([*bots, *among])}."
        return
    planned = f"{counted(design.games, 'game')} of {rules}"
    if design.practice_games:
        planned += f", after {counted(design.practice_games, 'practice game')}"
    yield f"Each was to play {planned}."
    table = design.table
    has_bots = not table or table.people < design.num_players
    if table:
        rest = "copies of one bot in the other seats" if has_bots else "no bot"
        heads = wording.heads(table.people, study.scripted)
        yield f"A table was to seat {heads}, anonymously, and {rest}."
    if len(bots) == 1:
        yield f"The bot in these games was {bots[0]}, whose name was not shown."
    elif bots:
        yield f"The bots in these games were {listed(bots)}, whose names were not shown."
    if has_bots and len(design.bots) > 1:
        yield _assignment(design)
    if short := sum(summary.fallback for summary in summaries):
        yield f"Tables at which bots had to fill empty seats ({short:,}) are analysed apart."
    if taken := sum(summary.taken_over for summary in summaries):
        yield f"At {counted(taken, 'table')} a bot took over from someone who left."
    if not study.scripted:
        yield from _what_they_were_told(study, design)


def _assignment(design: StudySettings) -> str:
    games, bots = design.games, len(design.bots)
    if design.assignment == "between" or (games == 1 and not design.table):
        return "Each participant was assigned to one bot, so as to balance the groups."
    if design.order == "blocks":
        return "Each participant was to meet every bot, in a counterbalanced order of equal blocks."
    if design.table:
        return "Each table was given a bot that its players had met least."
    if games < bots:
        return f"Each participant was assigned {games} of the {bots} bots, in random order."
    evenly = "as evenly as their number allows" if games % bots else "evenly"
    return f"Each participant's games were divided among the bots {evenly}, in random order."


def _what_they_were_told(study: StudyResults, design: StudySettings) -> Iterator[str]:
    """Under formats 1 and 2 the page spoke only of "other players"."""
    told = sum(bool(status.told_of_bots) for status in study.joined)
    if told == len(study.joined):
        yield "Participants were told beforehand whether they could face bots."
    else:
        who = f"{len(study.joined) - told:,} of the participants" if told else "participants"
        yield f'The page told {who} only that they would face "other players".'
    if design.bonus:
        yield f"Those who finished were promised a bonus of {design.bonus.shown(1)} for each win."


def _outcome(study: StudyResults) -> Iterator[str]:
    habits = {k: v for c in study.conditions for k, v in habits_of(c.group.rules).items()}
    if habit := habits.get(study.outcome):
        yield (
            f"The main outcome, fixed with the design, was each participant's "
            f"{wording.outcome(study.outcome)} in a condition: {habit.definition}."
        )
    elif study.secondary:
        yield "The main outcome was the reward."
    if habit or study.secondary:
        yield (
            "The participant is the unit of analysis for a rate: each one's own rate counts once, "
            "if they had a chance to show the habit, and includes their moves in abandoned games."
        )
    if others := dict.fromkeys(entry.outcome for entry in study.secondary):
        names = listed([f"the {wording.outcome(key)}" for key in others])
        yield f"The secondary outcomes were {names}. {comparison.on_secondary(study)}"


def _analysis(study: StudyResults) -> Iterator[str]:
    results = [condition.results for condition in study.conditions if condition.results]
    if len({each.game for each in results}) == 1 and not results[0].game.pays_money:
        rivals = results[0].game.num_players - 1
        loss = f"-1/{rivals}" if rivals > 1 else "-1"
        yield f"The reward is +1 for a win and {loss} for a loss."
    if any(each.luck is not None for each in results):
        yield (
            "Luck-adjusted scores subtract control variates for the dice and for the bots' random "
            "choices, as in AIVAT, which lowers the variance and adds no bias."
        )
    alone = [each for each in results if each.tables is None]
    if len(alone) < len(results):
        intervals = "Intervals at shared tables" if alone else "Intervals"
        yield (
            f"{intervals} are 95% Student intervals that count "
            "each table as one game, and allow for correlation between tables with a participant "
            "in common."
        )
    other = "other " if len(alone) < len(results) else ""
    if any(len(set(each.people.tolist())) > 1 for each in alone):
        yield (
            f"Each {other}95% interval of a score is the wider of two Student intervals: one over "
            "games, and one from a jackknife over participants."
        )
        if study.outcome != "reward" or study.secondary:
            yield (
                "That of a rate is a Student interval over participants, widened where they differ "
                "by less than one decision."
            )
    elif alone:
        yield f"Each {other}95% interval is a Student interval over one participant's games."
    if entries := study.contrasts:
        ways = {True: "within participants", False: "between groups (Welch)"}
        used = [
            way for paired, way in ways.items() if any(e.main.paired == paired for e in entries)
        ]
        most = max(entry.comparisons for entry in entries)
        correction = f", with Bonferroni's correction for {most} comparisons" if most > 1 else ""
        yield f"Bots were compared {' or '.join(used)}{correction}."
    elif pairs_of(study.conditions):
        yield comparison.TOO_FEW
