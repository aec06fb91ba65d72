"""The words and tables on a whole study, for the terminal and the HTML file."""

from ciaogiro._table import Table

from . import _wording as wording
from ._exclusions import BY_HAND
from ._report import Report, StudyResults
from ._summary import Exclusion, QuestionSummary, StudySummary
from ._wording import NONE, counted

NO_GAMES = "There are no games yet."
RULES_IGNORED = (
    "The study's rules of exclusion and its list of ids were ignored in this analysis. Anyone who "
    "was screened out is still left out."
)

# Each completes "excluded ...". A rule's limit takes the place of the braces.
_RULES = {
    BY_HAND: "individually at the time of analysis",
    "ids": "individually in the study's file",
    "screened_out": "for failing the check of the rules",
    "max_check_failures": "for more than {} wrong tries at the check of the rules",
    "min_moves": "for making fewer than {} moves",
    "max_abandoned": "for abandoning more than {} games",
    "min_finished": "for finishing fewer than {} games",
    "min_median_seconds": "for a median thinking time under {} seconds",
    "no_table": "because no table was found for them",
    "game_failed": "because a bot or the server failed in their games",
    "left_before_games": "for leaving before the counted games",
    "never_fetched": "because their games never reached their page",
    "no_turn": "because their games ended before their first turn",
}
_PLAINER = {
    ("min_moves", 1): "for making no move",
    ("min_finished", 1): "for finishing no game",
    ("max_abandoned", 0): "for abandoning a game",
    ("max_abandoned", 1): "for abandoning more than one game",
    ("max_check_failures", 0): "for a wrong try at the check of the rules",
    ("max_check_failures", 1): "for more than one wrong try at the check of the rules",
}


def legend(report: Report) -> list[str]:
    whose, one = wording.peoples(report.scripted), wording.person(report.scripted)
    lines = [
        f"Scores are the {whose}. The 95% intervals allow for repeated games by one {one}.",
        "Adjusted scores have the luck of the dice and of the bot's draws taken out.",
    ]
    lines = lines if report.conditions else [NO_GAMES]
    games = counted(report.other_games, "game")
    if report.scripted:
        others = f" It leaves out {games} by people." if report.other_games else ""
        lines.append(f"This is a rehearsal: no person played these games.{others}")
    elif report.other_games:
        lines.append(f"A rehearsal's {games} by scripted players are left out: see --scripted.")
    return lines


def name(study: StudyResults) -> str:
    return wording.study_name(study.name, study.scripted)


def attendance(study: StudyResults) -> str:
    if (summary := study.summary) is None:
        return ""
    no_table = f", {summary.no_table:,} found no table" if summary.no_table else ""
    rules = RULES_IGNORED if study.rules_ignored else _list_used(summary)
    return (
        f"{wording.heads(summary.joined, study.scripted)} joined: "
        f"{summary.finished:,} finished, "
        f"{summary.playing:,} still playing, {summary.gone:,} left early, "
        f"{summary.screened_out:,} screened out{no_table}. "
        f"The scores are of {summary.people:,}. {rules}"
    )


def _list_used(summary: StudySummary) -> str:
    used = summary.excluded_ids
    ids = counted(used.listed, "id")
    if used.unmatched:
        ids += f", of which {used.unmatched:,} matched nobody"
    if used.file:
        return f"exclude.ids is that of {used.file}: {ids}."
    return (
        f"The study's file was not found, so exclude.ids is as the server last read it: {ids}. "
        "--study FILE takes a newer list."
    )


def why_excluded(entry: Exclusion, study: StudyResults) -> str:
    rule = entry.rule
    if "{}" not in _RULES[rule] or study.design is None:
        return _RULES[rule]
    limit = getattr(study.design.exclude, rule)
    return _PLAINER.get((rule, limit)) or _RULES[rule].format(f"{limit:g}")


def labels(study: StudyResults) -> tuple[list[str], list[list[str]]]:
    """The columns that tell the conditions apart, and each condition's cells."""
    columns = {
        "bot": [condition.summary.bot for condition in study.conditions],
        "game": [wording.rules_name(condition.group.rules) for condition in study.conditions],
        "at a table": [
            wording.heads(condition.summary.people_at_table, study.scripted)
            for condition in study.conditions
        ],
    }
    rows = list(zip(*columns.values(), strict=True))
    if len(set(rows)) < len(rows):  # Two checkpoints have one name.
        columns["bot"] = [condition.summary.identity for condition in study.conditions]
    kept = {key: cells for key, cells in columns.items() if key == "bot" or len(set(cells)) > 1}
    return list(kept), [list(cells) for cells in zip(*kept.values(), strict=True)]


def overview(study: StudyResults) -> list[Table]:
    """A row for each bot and each way of counting its abandoned games."""
    rows, (which, cells) = [], labels(study)
    for label, condition in zip(cells, study.conditions, strict=True):
        counts = condition.summary.counts
        for way, scores in wording.treatments(condition.summary).items():
            games = counts.games + counts.abandoned if way == "as losses" else counts.games
            abandoned = f"{counts.abandoned:,} {way}".strip()
            rates = wording.win_rate(scores.raw), wording.win_rate(scores.adjusted)
            rows.append([*label, f"{counts.people:,}", f"{games:,}", abandoned, *rates])
    header = [*which, wording.people(study.scripted), "games", "abandoned"]
    caption = f"Win rates against each bot, {name(study)}"
    return [Table(caption, [*header, "raw win rate", "adjusted"], rows)] if rows else []


def exclusions(study: StudyResults) -> list[Table]:
    rows = [
        [why_excluded(entry, study), f"{entry.people:,}", f"{entry.games:,}"]
        for entry in study.excluded
    ]
    header = ["excluded", wording.people(study.scripted), "their games"]
    return [Table(f"Exclusions, {name(study)}", header, rows)] if rows else []


def answers(study: StudyResults) -> list[Table]:
    entries = study.summary.answers if study.summary else []
    rows = [[e.id, e.bot or NONE, f"{e.answers:,}", _answered(e)] for e in entries]
    caption = f"Answers, {name(study)}"
    return [Table(caption, ["question", "bot", "answers", "result"], rows)] if rows else []


def _answered(entry: QuestionSummary) -> str:
    if not entry.answers:
        return NONE
    if entry.correct is not None:
        return f"{entry.correct:,} right at the first try"
    if entry.counts:
        return ", ".join(f"{choice}: {count:,}" for choice, count in entry.counts.items())
    if entry.mean is not None:
        return f"mean {wording.number(entry.mean, entry.interval, 'z.2f')}"
    return "text: see --html or --answers-csv"


def written_answers(study: StudyResults) -> list[Table]:
    """A table for each question that is answered in free text."""
    tables = []
    for question in study.design.questions if study.design else []:
        rows = [
            [str(answer.participant), bot or NONE, str(answer.value)]
            for answer, _, bot, _ in study.replies
            if question.kind == "text" and answer.question == question.id and answer.value
        ]
        if rows:
            caption = f"{question.text} ({name(study)})"
            tables.append(Table(caption, ["participant", "bot", "answer"], rows))
    return tables


def tables(study: StudyResults) -> list[Table]:
    return [*exclusions(study), *answers(study)]
