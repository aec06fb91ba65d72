"""The words and tables that compare a study's bots, by its main outcome and by the others."""

from ciaogiro._table import Table

from . import _wording as wording
from ._condition_text import either_way
from ._contrasts import pairs_of
from ._report import StudyResults
from ._study_text import labels, name
from ._summary import BotContrast, Difference
from ._wording import NONE, counted

TOO_FEW = "Too few have played for the bots to be compared."


def tables(study: StudyResults) -> list[Table]:
    return [*rates(study), *differences(study), *secondary(study)]


def rates(study: StudyResults) -> list[Table]:
    """Where the main outcome is a habit, its rate against each bot."""
    rows, (which, cells) = [], labels(study)
    for label, condition in zip(cells, study.conditions, strict=True):
        if mean := condition.summary.rates_by_person.get(study.outcome):
            rate = NONE if mean.rate is None else wording.number(mean.rate, mean.interval, "z.3f")
            rows.append([*label, f"{mean.people:,}", f"{len(condition.scored):,}", rate])
    measure = wording.outcome(study.outcome)
    caption = (
        f"{subject(study)}, as the mean of their own rates, with 95% intervals: {name(study)}."
    )
    header = [*which, wording.people(study.scripted), "games", f"mean {measure}"]
    return [Table(caption, header, rows)] if rows else []


def subject(study: StudyResults) -> str:
    """How the caption of a table of the main outcome begins."""
    whom = " against each bot" if any(c.summary.has_bots for c in study.conditions) else ""
    whose = wording.capital(wording.peoples(study.scripted))
    return f"{whose} {wording.outcome(study.outcome)}{whom}"


def differences(study: StudyResults) -> list[Table]:
    if not study.contrasts:
        return []
    rows = [
        [pair_name(entry, study), *([way] if way else []), *_cells(found)]
        for entry in study.contrasts
        for way, found in _ways(entry, study).items()
    ]
    which = ["bots", "abandoned"] if len(rows) > len(study.contrasts) else ["bots"]
    is_adjusted = all(entry.main.adjusted for entry in study.contrasts)
    measure = "adjusted difference" if is_adjusted else "difference"
    whose = wording.peoples(study.scripted)
    caption = f"Differences in {whose} {wording.outcome(study.outcome)}, {name(study)}"
    return [Table(caption, [*which, measure, "p", wording.people(study.scripted)], rows)]


def secondary(study: StudyResults) -> list[Table]:
    rows = []
    for entry in study.secondary:
        outcome = "adjusted reward" if entry.main.adjusted else entry.outcome.replace("_", " ")
        rows.append([outcome, pair_name(entry, study), *_cells(entry.main)])
    header = ["secondary outcome", "bots", "difference", "p", wording.people(study.scripted)]
    return (
        [Table(f"Differences in secondary outcomes, {name(study)}", header, rows)] if rows else []
    )


def pair_name(entry: BotContrast, study: StudyResults) -> str:
    first, second = entry.identities if len(set(entry.bots)) == 1 else entry.bots
    company = f", {entry.people_at_table} at a table" if "at a table" in labels(study)[0] else ""
    return f"{first} minus {second}{company}"


def _ways(entry: BotContrast, study: StudyResults) -> dict[str, Difference | None]:
    if not any(condition.summary.counts.abandoned for condition in study.conditions):
        return {"": entry.main}
    counting = "as losses" if entry.outcome == "reward" else "included"
    return {counting: entry.main, "left out": entry.abandoned_left_out}


def _cells(found: Difference | None) -> list[str]:
    """The difference, its p-value, and the people that it rests on."""
    if found is None:
        return [NONE, NONE, NONE]
    p_value = "< 0.001" if found.p_value < 0.001 else f"{found.p_value:.3f}"
    people = f"{found.people:,}, paired" if found.paired else f"{found.people:,}"
    return [wording.number(found.difference, found.interval), p_value, people]


def findings(study: StudyResults) -> list[str]:
    """What the main outcome shows, and then how to read the differences."""
    notes = [on_secondary(study)] if study.secondary else []
    if not study.contrasts:
        return [TOO_FEW, *notes] if study.name and pairs_of(study.conditions) else []
    mixed, verdicts, unclear = "at a table" in labels(study)[0], [], 0
    for entry in study.contrasts:
        ways = _ways(entry, study)
        if len(study.contrasts) > 3 and not any(map(_is_clear, ways.values())):
            unclear += 1
            continue
        company = f"with {entry.people_at_table} at a table, " if mixed else ""
        verdicts.append(either_way({w: company + _verdict(entry, c) for w, c in ways.items()}))
    if unclear:
        verdicts.append(f"For {counted(unclear, 'pair')} of bots, no difference is shown.")
    return [" ".join(verdicts), *how_to_read(study), *notes]


def how_to_read(study: StudyResults) -> list[str]:
    whose, measure = wording.peoples(study.scripted), wording.outcome(study.outcome)
    notes = [f"A difference is the {whose} {measure} against the first bot minus the second."]
    if (most := max((entry.comparisons for entry in study.contrasts), default=1)) > 1:
        notes.append(f"Intervals and p-values are corrected for {most} comparisons (Bonferroni).")
    return notes


def on_secondary(study: StudyResults) -> str:
    most = max(entry.comparisons for entry in study.secondary)
    return f"The {most} secondary comparisons are corrected together (Bonferroni)."


def _is_clear(found: Difference | None) -> bool:
    return found is not None and found.p_value < 0.05


def _verdict(entry: BotContrast, found: Difference | None) -> str:
    first, second = entry.bots
    rate = f"the {wording.peoples(entry.scripted)} {wording.outcome(entry.outcome)}"
    if found is None or not _is_clear(found):
        if entry.outcome == "reward":
            return f"neither {first} nor {second} is shown to be the better bot"
        return f"{rate} is not shown to differ between {first} and {second}"
    lower, higher = (first, second) if found.difference < 0 else (second, first)
    if entry.outcome == "reward":
        return f"the bot {lower} did better than {higher}"
    return f"{rate} was higher against {higher} than against {lower}"
