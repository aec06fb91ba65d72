"""All that a report says, gathered from one reading of a database."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ...evaluation._match import Progress
from ..store._ids import folded_id
from ..store._records import Participant
from ..store._status import ParticipantStatus
from ..store._store import Store
from ..study._exclusion_list import use_files_lists
from ..study._file import BonusSettings, ExcludeSettings, StudySettings, TableSettings
from ._anonymity import Anonymity
from ._answers import Reply, replies, summarise_answers
from ._conditions import Condition, condition_of, counts
from ._contrasts import contrasts
from ._exclusions import BY_HAND, by_rules, exclusions, named
from ._game_groups import Entry, read_groups
from ._summary import BotContrast, ExcludedIds, Exclusion, ReportSummary, StudySummary


@dataclass(frozen=True)
class StudyResults:
    """One study, or all open play."""

    name: str | None
    scripted: bool
    design: StudySettings | None
    conditions: list[Condition]  # Of the counted games.
    practice: list[Condition]
    contrasts: list[BotContrast]  # By the main outcome.
    secondary: list[BotContrast]
    excluded: list[Exclusion]
    replies: list[Reply]  # Of those who are not excluded.
    summary: StudySummary | None  # Of a study.
    joined: list[ParticipantStatus]
    rules_ignored: bool

    @property
    def outcome(self) -> str:
        return self.design.outcome if self.design else "reward"


@dataclass(frozen=True)
class Report:
    """It is of people or of scripted players, and never of both."""

    scripted: bool
    other_games: int  # Those of the other kind of player.
    studies: list[StudyResults]
    people: dict[int, Participant]
    reasons: dict[int, str]  # Why each of the excluded is.
    entries: list[Entry]  # Every game, in order. These and `replies` include the excluded.
    replies: list[Reply]
    rules_ignored: bool
    ids: bool  # Without them, `people`, `entries` and `replies` hold none.

    @property
    def seats(self) -> dict[str, int]:
        """The largest table of each game that is played or planned, by the game's name."""
        games = {entry.game.record.game for entry in self.entries}
        sizes = [(game.name, game.num_players) for game in games]
        designs = [study.design for study in self.studies if study.design]
        sizes += [(design.game.rpartition("_v")[0], design.num_players) for design in designs]
        return dict(sorted(sizes))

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
            secondary_contrasts=[entry for each in self.studies for entry in each.secondary],
            excluded=[entry for each in self.studies for entry in each.excluded],
            studies=[each.summary for each in self.studies if each.summary],
            scripted=self.scripted,
            other_games=self.other_games,
            rules_ignored=self.rules_ignored,
            ids=self.ids,
        )


def read_report(
    store: Store,
    progress: Progress,
    exclude: Sequence[str] = (),
    apply_rules: bool = True,
    scripted: bool = False,
    ids: bool = False,
    study: str | None = None,
) -> Report:
    """Of the whole database, or of one `study`, which is "" for open play.

    Call it inside `store.reading()`. A file that holds only a rehearsal is reported as one.
    """
    use_files_lists(store)
    everyone = store.participants()
    chosen = [person for person in everyone if study in (None, person.study or "")]
    scripted = scripted or (bool(chosen) and all(person.scripted for person in chosen))
    people = {person.id: person for person in chosen if person.scripted == scripted}
    by_hand = {one.id: BY_HAND for text in exclude for one in named(text, [*people.values()])}
    designs = {name: _design(store, name) for name in store.studies()}
    statuses = {n: status for n, status in store.all_statuses().items() if n in people}
    reasons = by_hand | by_rules(statuses.values(), apply_rules)

    answers = [answer for answer in store.answers() if answer.participant in people]
    if not ids:
        anonymity = Anonymity(everyone, designs)
        people = {number: anonymity.person(person) for number, person in people.items()}
        answers = list(map(anonymity.answer, answers))
    stored = (
        replace(game, nickname=person.nickname, recruiting_id=person.recruiting_id)
        for game in store.games_of(scripted, progress, by_opponent=True)
        if (person := people.get(game.participant))
    )
    groups = read_groups(stored, store.path)
    entries = sorted((e for group in groups for e in group.entries), key=lambda e: e.game.id)
    games = [entry.game for entry in entries]
    given = replies(answers, games, designs)
    guesses = defaultdict(list)
    for reply in given:
        if reply.game and reply.correct is not None:
            guesses[reply.game.id].append(reply.correct)
    conditions = [condition_of(group, reasons, guesses) for group in groups]
    excluded = exclusions(reasons, people.values(), games)

    def results_of(name: str | None) -> StudyResults:
        own = [c for c in conditions if c.games and c.summary.study == name]
        counted, practice = ([c for c in own if c.summary.practice == p] for p in (False, True))
        replied = [reply for reply in given if reply.answer.study == name]
        joined = [status for status in statuses.values() if status.person.study == name]
        design = designs.get(name or "")  # Open play has none, and there people pick their bots.
        return StudyResults(
            name=name,
            scripted=scripted,
            design=design,
            conditions=counted,
            practice=practice,
            contrasts=contrasts(counted, design, secondary=False) if design else [],
            secondary=contrasts(counted, design, secondary=True) if design else [],
            excluded=[entry for entry in excluded if entry.study == name],
            replies=[reply for reply in replied if reply.answer.participant not in reasons],
            summary=design and _summary(store, design, joined, counted, replied, reasons),
            joined=joined,
            rules_ignored=not apply_rules,
        )

    met = {study} if study else {person.study for person in people.values()}
    names = sorted(met, key=lambda name: name or "")
    studies = [
        o for o in map(results_of, names) if o.name or o.conditions or o.excluded or o.practice
    ]
    others = store.count_games() - len(games)
    return Report(scripted, others, studies, people, reasons, entries, given, not apply_rules, ids)


def _design(store: Store, name: str) -> StudySettings:
    """The study as the database keeps it, with its sections as typed values too."""
    design = store.design(name)
    sections = {"exclude": ExcludeSettings, "table": TableSettings, "bonus": BonusSettings}
    typed = {
        key: kind.model_construct(**design[key]) for key, kind in sections.items() if design[key]
    }
    unknown = {"game": "", "bots": []}  # To a design that was stored without them.
    return StudySettings.of_design(name, unknown | design | typed)


def _summary(
    store: Store,
    design: StudySettings,
    joined: Sequence[ParticipantStatus],
    conditions: Iterable[Condition],
    given: list[Reply],
    reasons: dict[int, str],
) -> StudySummary:
    # The check is about all who tried it: without those who failed, everyone would seem to pass.
    by_name = {number for number, reason in reasons.items() if reason in (BY_HAND, "ids")}
    given = [
        reply
        for reply in given
        if reply.answer.participant not in (by_name if reply.answer.when == "check" else reasons)
    ]
    file = store.terms(design.name).get("file")
    phases = Counter(status.phase for status in joined)
    listed = design.exclude.ids
    known = {folded_id(status.person.recruiting_id) for status in joined}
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
            file=file and Path(file).name,  # Its folders may name the researcher.
            listed=len(listed),
            unmatched=sum(folded_id(one) not in known for one in listed),
        ),
        outcome=design.outcome,
    )
