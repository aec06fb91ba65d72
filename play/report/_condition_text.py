"""The words and tables on the games against one bot, for the terminal and the HTML file."""

from ciaogiro._table import Table

from ...evaluation.records._habits import habits_of
from ...evaluation.statistics._estimate import MOST_GAMES
from . import _wording as wording
from ._conditions import Condition
from ._summary import ConditionSummary, Counts, Score, Scores
from ._wording import NONE, counted

_FEW_GAMES = 20


def title(condition: Condition) -> str:
    summary = condition.summary
    if not summary.has_bots:
        return "With no bot"
    return f"{'Practice against' if summary.practice else 'Against'} {summary.identity}"


def setting(condition: Condition) -> str:
    """The rules, the company and the study."""
    summary, parts = condition.summary, [wording.rules_name(condition.group.rules)]
    if summary.people_at_table > 1 or summary.fallback:
        parts.append(f"{wording.heads(summary.people_at_table, summary.scripted)} at a table")
    return ", ".join([*parts, wording.study_name(summary.study, summary.scripted)])


def caption(condition: Condition, subject: str) -> str:
    summary = condition.summary
    study = wording.study_name(summary.study, summary.scripted)
    heading = title(condition)
    whom = heading[0].lower() + heading[1:]
    return f"{subject} in {whom}, {study}" if summary.practice else f"{subject} {whom}, {study}"


def attendance(counts: Counts, scripted: bool) -> str:
    failed = (
        f", {counts.failed:,} ended by a bot's or the server's failure" if counts.failed else ""
    )
    return (
        f"{wording.heads(counts.people, scripted)}: "
        f"{counted(counts.games, 'game')} finished, {counts.abandoned:,} abandoned, "
        f"{counts.in_progress:,} in progress{failed}."
    )


def tables(condition: Condition) -> list[Table]:
    if condition.results is None:
        return []
    return [_scores(condition), *_habits(condition)]


def _kinds(summary: ConditionSummary) -> list[str]:
    return ["raw"] if summary.not_adjusted else ["raw", "adjusted"]


def _scores(condition: Condition) -> Table:
    summary = condition.summary
    measures = {"win rate": wording.win_rate, "mean reward": wording.mean_reward}
    if _has_a_verdict(condition) and summary.study is None:
        measures["to settle"] = _to_settle
    kinds, rows = _kinds(summary), []
    for name, cell in measures.items():
        for way, scores in wording.treatments(summary).items():
            label = [name, way] if way else [name]
            rows.append([*label, *(cell(scores.by_kind()[kind]) for kind in kinds)])
    which = ["score", "abandoned"] if summary.counts.abandoned else ["score"]
    return Table(caption(condition, "Scores"), [*which, *kinds], rows)


def _habits(condition: Condition) -> list[Table]:
    if (habits := condition.summary.habits) is None:
        return []
    sides = habits.people, habits.bot
    rows = [
        [habit.label, *(wording.percent(side[key].rate, side[key].interval) for side in sides)]
        for key, habit in habits_of(condition.group.rules).items()
    ]
    header = ["habit", wording.people(condition.summary.scripted), "bot"]
    return [Table(caption(condition, "Habits"), header, rows)]


def has_numbers(condition: Condition) -> bool:
    """Whether the score by game number has two rows or more, and more than a game in a row."""
    rows = condition.summary.by_game_number
    return len(rows) > 1 and rows[0].games > 1


def by_game_number(condition: Condition) -> list[Table]:
    if not has_numbers(condition):
        return []
    summary, kinds = condition.summary, _kinds(condition.summary)
    rows = [
        [
            " to ".join(map(str, sorted({row.first, row.last}))),
            f"{row.games:,}",
            *(wording.mean_reward(row.scores.by_kind()[kind]) for kind in kinds),
        ]
        for row in summary.by_game_number
    ]
    header = ["game number", "games", *(f"{kind} mean reward" for kind in kinds)]
    return [Table(caption(condition, "Scores by game number"), header, rows)]


def participants(condition: Condition) -> Table:
    rows = [
        [
            one.participant,
            one.nickname,
            one.games,
            one.abandoned,
            one.in_progress,
            f"{round(one.wins, 2):g}",
        ]
        for one in condition.summary.participants
    ]
    header = ["participant", "nickname", "finished", "abandoned", "in progress", "wins"]
    return Table(caption(condition, "Who played"), header, rows)


def findings(condition: Condition) -> list[str]:
    """Who is better, and then whatever a reader must know to weigh that."""
    summary, scripted = condition.summary, condition.summary.scripted
    if condition.results is None:
        return ["No game has ended yet."]
    lines = [_verdict(condition), *_company(summary)]
    if summary.counts.people == summary.people_at_table:
        these = f"these {wording.people(scripted)}"
        who = f"this one {wording.person(scripted)}" if summary.counts.people == 1 else these
        lines.append(f"The intervals speak of {who}, not of {wording.people(scripted)} in general.")
    if summary.players > 2:
        lines.append(f"Equals would win {1 / summary.players:.1%}, for a mean reward of 0.")
    if reason := summary.not_adjusted:
        lines.append(f"These are raw scores, with the luck left in: {reason}.")
    elif len(condition.results) < _FEW_GAMES:
        lines.append("With so few games, an adjusted score can fall outside what is possible.")
    return lines


def _company(summary: ConditionSummary) -> list[str]:
    lines = []
    if summary.people_at_table > 1:
        lines.append(
            f"These games took place at {counted(summary.tables, 'table')}, and the intervals "
            "count each table as one game."
        )
    if summary.taken_over:
        tables = counted(summary.taken_over, "table")
        lines.append(f"At {tables}, a bot took over from someone who left.")
    if summary.fallback:
        tables = counted(summary.fallback, "table")
        lines.append(f"At {tables}, bots filled seats that nobody came to take.")
    if seen := summary.recognised:
        low, high = seen.interval or (0, 1)
        verdict = "more often than" if low > seen.chance else "not clearly more often than"
        lines.append(
            f"A bot was recognised in {seen.right:,} of "
            f"{counted(seen.guesses, 'guess', 'guesses')}, "
            f"{wording.percent(seen.rate, seen.interval)}: "
            f"{'less often than' if high < seen.chance else verdict} "
            f"by chance ({seen.chance:.1%})."
        )
    return lines


def _has_a_verdict(condition: Condition) -> bool:
    summary = condition.summary
    return condition.group.rules.has_choices and summary.has_bots


def _verdict(condition: Condition) -> str:
    summary = condition.summary
    if not condition.group.rules.has_choices:
        return "This game has no choices: nobody is better at it, and any difference is luck."
    if not _has_a_verdict(condition):
        return "With no bot at the table, one player's gain is another's loss."
    ways = wording.treatments(summary)
    return either_way({way: _better(scores, summary) for way, scores in ways.items()})


def either_way(verdicts: dict[str, str]) -> str:
    """One sentence or two, from a verdict for each way of counting abandoned games."""
    if len(set(verdicts.values())) > 1:
        return " ".join(f"With abandoned games {way}, {said}." for way, said in verdicts.items())
    regardless = ", whether abandoned games count or not" if len(verdicts) > 1 else ""
    return f"{wording.capital(next(iter(verdicts.values())))}{regardless}."


def _better(scores: Scores, summary: ConditionSummary) -> str:
    # Taking whichever score looks surer would be two tries at one question.
    score = scores.adjusted or scores.raw
    if score is None or not score.interval or score.interval[0] <= 0 <= score.interval[1]:
        return "neither side is shown to be better"
    if score.mean_reward < 0:
        return "the bot is better"
    if summary.counts.people == 1:
        return f"the {wording.person(summary.scripted)} is better"
    return f"the {wording.people(summary.scripted)} are better"


def _to_settle(score: Score | None) -> str:
    if score is None or score.interval is None:
        return NONE
    if (more := score.games_to_settle) is None:
        return f"over {MOST_GAMES:,} more games"
    return f"about {counted(round(more, 2 - len(str(more))), 'more game')}" if more else "settled"
