"""All that a report says, gathered from one reading of a database."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from ...evaluation._match import Progress
from ..store._records import Participant
from ..store._status import ParticipantStatus
from ..store._store import Store
from ..study._file import BonusSettings, ExcludeSettings, StudySettings, TableSettings
from ._answers import Reply, replies, summarise_answers
from ._conditions import Condition, condition_of, counts
from ._contrasts import contrasts
from ._exclusions import BY_HAND, exclusions, named
from ._game_groups import GameGroup, read_groups
from ._summary import BotContrast, ExcludedIds, Exclusion, ReportSummary, StudySummary


@dataclass(frozen=True)
class StudyResults:
    """One study, or all open play."""

    name: str | None
    scripted: bool
    design: StudySettings | None
    conditions: list[Condition]  # Of the counted games.
    practice: list[Condition]
    contrasts: list[BotContrast]
    excluded: list[Exclusion]
    replies: list[Reply]  # Of those who are not excluded.
    summary: StudySummary | None  # Of a study.
    joined: list[ParticipantStatus]


@dataclass(frozen=True)
class Report:
    """It is of people or of scripted players, and never of both."""

    scripted: bool
    other_games: int  # Those of the other kind of player.
    studies: list[StudyResults]
    people: dict[int, Participant]
    reasons: dict[int, str]  # Why each of the excluded is.
    groups: list[GameGroup]  # These and `replies` include the excluded.
    replies: list[Reply]

    @property
    def conditions(self) -> list[Condition]:
        return [
            condition for each in self.studies for condition in (*each.conditions, *each.practice)
        ]

    def summary(self) -> ReportSummary:
        counted = [condition for study in self.studies for condition in study.conditions]
        return ReportSummary(
            counts=counts(game for condition in counted for game in condition.games),
            bots=[condition.summary for condition in counted],
            practice=[condition.summary for each in self.studies for condition in each.practice],
            contrasts=[entry for each in self.studies for entry in each.contrasts],
            excluded=[entry for each in self.studies for entry in each.excluded],
            studies=[each.summary for each in self.studies if each.summary],
            scripted=self.scripted,
            other_games=self.other_games,
        )


def read_report(
    store: Store,
    progress: Progress,
    exclude: Sequence[str] = (),
    apply_rules: bool = True,
    scripted: bool = False,
) -> Report:
    """Call it inside `store.reading()`. A file that holds only a rehearsal is reported as one."""
    everyone = store.participants()
    scripted = scripted or (bool(everyone) and all(person.scripted for person in everyone))
    people = {person.id: person for person in everyone if person.scripted == scripted}
    by_hand = {one.id: BY_HAND for text in exclude for one in named(text, [*people.values()])}
    designs = {name: _design(store, name) for name in store.studies()}
    statuses = {n: status for n, status in store.all_statuses().items() if n in people}
    by_rule = {number: s.excluded for number, s in statuses.items() if s.excluded and apply_rules}
    reasons = by_hand | by_rule

    groups = read_groups(store.games_of(scripted, progress, by_opponent=True), store.path)
    games = [entry.game for group in groups for entry in group.entries]
    given = replies((a for a in store.answers() if a.participant in people), games, designs)
    guesses = defaultdict(list)
    for reply in given:
        if reply.game and reply.correct is not None:
            guesses[reply.game.id].append(reply.correct)
    conditions = [condition_of(group, reasons, guesses) for group in groups]
    excluded = exclusions(reasons, people.values(), games)

    def results_of(name: str | None) -> StudyResults:
        own = [c for c in conditions if c.games and c.summary.study == name]
        counted, practice = ([c for c in own if c.summary.practice == p] for p in (False, True))
        kept = [r for r in given if r.answer.study == name and r.answer.participant not in reasons]
        joined = [status for status in statuses.values() if status.person.study == name]
        return StudyResults(
            name=name,
            scripted=scripted,
            design=designs.get(name or ""),
            conditions=counted,
            practice=practice,
            contrasts=contrasts(counted) if name else [],  # In open play people pick their bots.
            excluded=[entry for entry in excluded if entry.study == name],
            replies=kept,
            summary=_summary(store, designs[name], joined, counted, kept) if name else None,
            joined=joined,
        )

    names = sorted({person.study for person in people.values()}, key=lambda name: name or "")
    studies = [
        o for o in map(results_of, names) if o.name or o.conditions or o.excluded or o.practice
    ]
    others = store.count_games() - len(games)
    return Report(scripted, others, studies, people, reasons, groups, given)


def _design(store: Store, name: str) -> StudySettings:
    """The study as the database keeps it, with its sections as typed values too."""
    design = store.design(name)
    sections = {"exclude": ExcludeSettings, "table": TableSettings, "bonus": BonusSettings}
    typed = {
        key: kind.model_construct(**design[key]) for key, kind in sections.items() if design[key]
    }
    return StudySettings.of_design(name, design | typed)


def _summary(
    store: Store,
    design: StudySettings,
    joined: Sequence[ParticipantStatus],
    conditions: Iterable[Condition],
    given: list[Reply],
) -> StudySummary:
    phases = Counter(status.phase for status in joined)
    listed, known = design.exclude.ids, {status.person.recruiting_id for status in joined}
    return StudySummary(
        study=design.name,
        joined=phases.total(),
        finished=phases["finished"],
        playing=phases["playing"],
        gone=phases["gone"],
        screened_out=phases["screened out"],
        people=counts(game for condition in conditions for game in condition.games).people,
        answers=summarise_answers(design, given),
        no_table=phases["no table"],
        excluded_ids=ExcludedIds(
            file=store.terms(design.name).get("file"),
            listed=len(listed),
            unmatched=sum(one not in known for one in listed),
        ),
    )
