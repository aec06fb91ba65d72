"""Comparing the bots of a study, two at a time."""

import math
from collections import defaultdict
from collections.abc import Sequence
from itertools import combinations

from ...evaluation.aivat._results import Results
from ...evaluation.statistics._contrast import contrast
from ._conditions import Condition
from ._summary import BotContrast, ConditionSummary, Difference


def contrasts(conditions: Sequence[Condition]) -> list[BotContrast]:
    """An entry for each pair of bots that were met under the same rules and in the same company."""
    families: dict[object, list[tuple[ConditionSummary, Results]]] = defaultdict(list)
    for condition in conditions:
        summary, results = condition.summary, condition.results
        if results and results.game.has_choices and summary.has_bots:
            families[results.game, summary.people_at_table].append((summary, results))
    entries = []
    for family in families.values():
        pairs = list(combinations(sorted(family, key=lambda side: side[0].identity), 2))
        entries += [_entry(*first, *second, len(pairs)) for first, second in pairs]
    return entries


def _entry(
    one: ConditionSummary,
    first: Results,
    other: ConditionSummary,
    second: Results,
    comparisons: int,
) -> BotContrast:
    can_adjust = first.luck is not None and second.luck is not None
    loss, win = first.extremes("reward")
    widest = math.inf if first.game.pays_money else win - loss

    def compared(adjusted: bool, only_finished: bool) -> Difference | None:
        found = contrast(first, second, adjusted, only_finished, comparisons)
        if found is None:
            return None
        return Difference(
            difference=found.difference.mean,
            interval=found.difference.interval(-widest, widest),
            p_value=found.difference.p_value,
            paired=found.paired,
            people=found.people,
            adjusted=adjusted,
        )

    main = compared(can_adjust, only_finished=False)
    assert main  # Both bots have games, and here every game counts.
    return BotContrast(
        study=one.study,
        bots=(one.bot, other.bot),
        identities=(one.identity, other.identity),
        main=main,
        comparisons=comparisons,
        raw=compared(False, only_finished=False),
        abandoned_left_out=compared(can_adjust, only_finished=True),
        people_at_table=one.people_at_table,
        scripted=one.scripted,
    )
