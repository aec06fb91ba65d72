"""Comparing the bots of a study, two at a time."""

import math
from collections import defaultdict
from collections.abc import Sequence
from itertools import combinations, product

import numpy as np

from ...evaluation.aivat._results import Results
from ...evaluation.records._habits import habits_of
from ...evaluation.statistics._contrast import contrast
from ..study._file import StudySettings
from ._conditions import Condition
from ._summary import BotContrast, ConditionSummary, Difference

_Side = tuple[ConditionSummary, Results]


def pairs_of(conditions: Sequence[Condition]) -> list[list[tuple[_Side, _Side]]]:
    """The pairs of bots, in families that were met under the same rules and in the same company."""
    families: dict[object, list[_Side]] = defaultdict(list)
    for condition in sorted(conditions, key=lambda condition: condition.summary.identity):
        summary, results = condition.summary, condition.results
        if results and results.game.has_choices and summary.has_bots:
            families[results.game, summary.people_at_table].append((summary, results))
    return [list(combinations(family, 2)) for family in families.values() if len(family) > 1]


def contrasts(
    conditions: Sequence[Condition], design: StudySettings, secondary: bool
) -> list[BotContrast]:
    """An entry for each pair of bots, by the study's main outcome or else by each of the others.

    The secondary ones are corrected for each other, so that trying them all is no way to a finding.
    """
    # Where the design pairs people, too few pairs do not make it a study of two groups.
    meet_all = design.assignment == "within" and design.games >= len(design.bots) > 0
    entries = []
    for pairs in pairs_of(conditions):
        every = ["reward", *habits_of(pairs[0][0][1].game)]
        outcomes = [key for key in every if (key != design.outcome) == secondary]
        for outcome, pair in product(outcomes, pairs):
            comparisons = len(outcomes) * len(pairs)
            entries.append(_entry(*pair, outcome, comparisons, True if meet_all else None))
    return [entry for entry in entries if entry]


def _entry(
    one: _Side, other: _Side, outcome: str, comparisons: int, paired: bool | None
) -> BotContrast | None:
    (summary, first), (others_summary, second) = one, other
    can_adjust = outcome == "reward" and first.luck is not None and second.luck is not None
    loss, win = first.extremes("reward") if outcome == "reward" else (0, 1)
    widest = math.inf if outcome == "reward" and first.game.pays_money else win - loss

    def compared(adjusted: bool, only_finished: bool) -> Difference | None:
        # With one person on a side, a difference between bots is one between those people.
        if any(len(np.unique(s.people[s.counts(only_finished) > 0])) < 2 for s in (first, second)):
            return None
        found = contrast(
            first, second, adjusted, only_finished, comparisons, outcome=outcome, paired=paired
        )
        if found is None or found.difference.games < 2:
            return None
        return Difference(
            difference=found.difference.mean,
            interval=found.difference.interval(-widest, widest),
            p_value=found.difference.p_value,
            paired=found.paired,
            people=found.people,
            adjusted=adjusted,
        )

    if (main := compared(can_adjust, only_finished=False)) is None:
        return None
    return BotContrast(
        study=summary.study,
        bots=(summary.bot, others_summary.bot),
        identities=(summary.identity, others_summary.identity),
        outcome=outcome,
        main=main,
        comparisons=comparisons,
        raw=compared(False, only_finished=False),
        abandoned_left_out=compared(can_adjust, only_finished=True),
        people_at_table=summary.people_at_table,
        scripted=summary.scripted,
    )
