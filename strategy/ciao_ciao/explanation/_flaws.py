"""Grouping the costs of a bot's decisions into a few flaws that can be said in a sentence.

Each decision is put down to the mistake by which the bot differs most from `nash` there. A flaw is
one mistake under at most two conditions. The flaws are picked one by one, each time the one that
best combines a large cost with a large share of the mistake that was possible.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ....envs._game import AnyGame
from ....envs.ciao_ciao._rules import CLAIMS, CROSS
from ....evaluation._explanation import Flaw
from ....solvers._state_graph import Values
from ....solvers._state_index import distinct
from ..solver._turn import KINDS_OF_FACE, Flags, Strategy
from ..solver._two_players import ANNOUNCING, ANSWERING, IS_TRUE, CiaoCiaoSolver
from ._costs import ROLES, Costs, seen_by_bot

_MOST_FLAWS = 6
_LEAST_SHARE = 0.02  # Of the exploitability.
_PER_CONDITION = 0.85  # Of the score: a condition must earn its place in the sentence.
_MOST_MARKS = 9  # Planks that a condition may name.
_THROUGHOUT = 0.2  # Of the mistake that was possible. Below it, a flaw is in some states only.
_LEAST_LIFT = 0.1
_DIFFERS = 1e-6


class _Mistake(NamedTuple):
    """Doing something too often (`sign` 1) or too seldom (-1), on some faces or claims."""

    words: str
    sign: int
    applies: Flags  # [face or claim]
    probability: Callable[[Strategy], Values]  # [state, face or claim]


def _mistakes(role: int) -> Iterator[_Mistake]:
    is_cross = np.arange(KINDS_OF_FACE) == CROSS
    for sign in (1, -1):
        if role == ANSWERING:
            yield _Mistake("challenges{}", sign, np.ones(CLAIMS, bool), lambda s: s.challenge[:, 1])
        else:
            words = "bluffs by choice{}"
            yield _Mistake(words, sign, ~is_cross, lambda s: (s.announce * ~IS_TRUE).sum(axis=2))
    for claim in range(CLAIMS if role == ANNOUNCING else 0):
        words = f"claims {claim + 1}{{}} on a cross"
        yield _Mistake(words, 1, is_cross, lambda s, claim=claim: s.announce[..., claim])


def _conditions(game: AnyGame, role: int, cells: NDArray[Any]) -> Iterator[tuple[str, str, Flags]]:
    """What each is about, its words, and the cells in which it holds."""
    number, own, other, own_needs, other_needs, lead = cells.T
    last, what = game.settings.planks, ("the roll", "the claim")[role]
    yield "", "", np.ones(len(cells), np.bool_)
    for some in ([1], [2], [3], [4], [1, 2], [3, 4]):
        yield "number", f"{what} is {' or '.join(map(str, some))}", np.isin(number, some)
    arrives = (number > 0) & ((own, other)[role] + number > last)
    yield "goal", f"{what} would take the pawn home", arrives
    yield "goal", f"{what} would not take the pawn home", (number > 0) & ~arrives
    yield "goal", f"{what} would win the game", arrives & ((own_needs, other_needs)[role] == 1)
    marks = np.unique(np.linspace(0, last, _MOST_MARKS).round()).astype(int)[1:-1]
    for pawn, at in (("its pawn", own), ("the other's pawn", other)):
        yield pawn, f"{pawn} is on the starting line", at == 0
        yield pawn, f"{pawn} is on the last plank ({last})", at == last
        for plank in marks:
            yield pawn, f"{pawn} is on plank {plank}", at == plank
            beyond = f"is on plank {plank} or beyond" if plank > 1 else "has left the starting line"
            yield pawn, f"{pawn} {beyond}", at >= plank
            yield pawn, f"{pawn} is not beyond plank {plank}", at <= plank
    yield "race", "its pawn is ahead of the other's", own > other
    yield "race", "its pawn is behind the other's", own < other
    yield "pawns", "it has more pawns left than the other", lead > 0
    yield "pawns", "it has fewer pawns left than the other", lead < 0
    for who, needs in (("it", own_needs), ("the other", other_needs)):
        yield who, f"{who} needs one more pawn to win", needs == 1
        yield who, f"{who} needs several more pawns to win", needs > 1


def _cells(solver: CiaoCiaoSolver, role: int) -> tuple[NDArray[Any], NDArray[Any]]:
    """The different situations that `_conditions` can tell apart, and each decision's."""
    seen = seen_by_bot(solver, np.arange(len(solver.graph)), role)
    needs = np.minimum(solver.game.settings.pawns_to_win - seen["on_podium"], 2)
    lead = np.sign(seen["pawns"][:, 0] - seen["pawns"][:, 1])
    numbers = np.arange(role == ANSWERING, CLAIMS + 1)
    public = np.column_stack([seen["positions"], needs, lead]).repeat(len(numbers), axis=0)
    return distinct(np.column_stack([np.tile(numbers, len(lead)), public]).astype(np.int32))


class _Search:
    """The best flaw that one mistake still makes. Its arrays have an entry for each cell."""

    def __init__(
        self,
        role: int,
        mistake: _Mistake,
        conditions: Sequence[tuple[str, str, Flags]],
        sums: Values,
    ) -> None:
        self._role, self._mistake = role, mistake
        about, self._words, holds = zip(*conditions, strict=True)
        self._holds, (excess, room), self._left = np.array(holds, np.float64), sums[:2], sums[2:]
        self._fullness = self._in_pairs(excess) / np.maximum(self._in_pairs(room), 1e-12)
        price = np.array([_PER_CONDITION if words else 1 for words in self._words])
        differ = np.not_equal.outer(np.array(about), np.array(about))
        differ[0, 0] = True
        self._weight = self._fullness.clip(0.01, 1) ** 0.5 * np.outer(price, price) * differ

    def _in_pairs(self, by_cell: Values) -> Values:
        """[condition, condition]: the sum over the cells in which both hold."""
        return (self._holds * by_cell) @ self._holds.T

    def scores(self) -> Values:
        return np.triu(self._in_pairs(self._left[0]) * self._weight)

    def take(self) -> Flaw:
        pair = np.unravel_index(self.scores().argmax(), self._weight.shape)
        inside = self._holds[pair[0]] * self._holds[pair[1]]
        cost, reach, rate, nash_rate = (self._left @ inside).tolist()
        # The one further condition that holds the most cost beyond its share of the decisions.
        costs, reaches = (self._left[:2] * inside) @ self._holds.T / [[cost or 1], [reach or 1]]
        most = (costs - reaches).argmax()
        mostly = self._words[most] if costs[most] - reaches[most] > _LEAST_LIFT else ""
        self._left = self._left * (1 - inside)
        words, is_more = self._mistake.words, self._mistake.sign > 0
        if self._fullness[pair] > 0.999:
            does = f"{'always' if is_more else 'never'} {words.format('')}"
        else:
            does = words.format(" too often" if is_more else " too seldom")
        when = " and ".join(filter(None, (self._words[index] for index in pair)))
        who = "It" if self._fullness[pair] > _THROUGHOUT else "In some states it"
        text = f"{who} {does} when {when}." if when else f"{who} {does}."
        rates = rate / (reach or 1), nash_rate / (reach or 1)
        share = min(costs.item(most), 1.0) if mostly else 0.0
        return Flaw(text, ROLES[self._role], cost, *rates, mostly, share)


def _searches(solver: CiaoCiaoSolver, each_bot: Sequence[Costs], role: int) -> Iterator[_Search]:
    nash, mistakes, (cells, cell) = solver.equilibrium[0], [*_mistakes(role)], _cells(solver, role)
    usual = solver.equilibrium_visits.mean(axis=1, keepdims=True)
    sums = np.zeros((len(mistakes), 6, len(cells)))
    for costs in each_bot:
        rates = np.array([[m.probability(costs.bot), m.probability(nash)] for m in mistakes])
        excesses = np.array(
            [m.sign * m.applies * (r[0] - r[1]) for m, r in zip(mistakes, rates, strict=True)]
        )
        worst = np.where(excesses.max(axis=0) > _DIFFERS, excesses.argmax(axis=0), -1)
        reach = costs.reach[:, [role]]
        met = reach * (solver.die if role == ANNOUNCING else solver.die @ costs.response.announce)
        # The best response may avoid most decisions, so perfect play's count for the share too.
        weights = (usual + reach) * (solver.is_answered[:, None] | (role == ANNOUNCING))
        for index, (mistake, (rate, nash_rate)) in enumerate(zip(mistakes, rates, strict=True)):
            room = mistake.applies * (1 - nash_rate if mistake.sign > 0 else nash_rate)
            totals = [costs.by_choice[role], met, met * rate, met * nash_rate]
            counted = np.where(worst == index, totals, 0.0)
            columns = weights * excesses[index], weights * room, *counted
            sums[index] += [np.bincount(cell, column.ravel(), len(cells)) for column in columns]
    conditions = list(_conditions(solver.game, role, cells))
    return (_Search(role, m, conditions, own) for m, own in zip(mistakes, sums, strict=True))


def flaws_of(
    solver: CiaoCiaoSolver, each_bot: Sequence[Costs], exploitability: float
) -> list[Flaw]:
    searches = [s for role in (ANNOUNCING, ANSWERING) for s in _searches(solver, each_bot, role)]
    found = [max(searches, key=lambda s: s.scores().max()).take() for _ in range(_MOST_FLAWS)]
    large = (flaw for flaw in found if flaw.cost >= _LEAST_SHARE * exploitability)
    return sorted(large, key=lambda flaw: -flaw.cost)
