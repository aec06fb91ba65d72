"""Every state between turns of Ciao Ciao, numbered without being stored.

Three players reach 35 million states, but only 91 thousand *tallies*: who has how many pawns left,
and who owns which space of the podium. Only the tallies and what leads from one to another are
kept. Each has a run of *rows*, one for each way to place the racing pawns on the bridge. The mover
is always in seat 0, and each set of winners has a row too, so that an ending is a state like any
other.

The rules' kernels give the tallies, their links and the rewards. How pawns move on the bridge is
restated in `_write_payoffs`, as arithmetic on rows, since playing every turn would be far slower.
A test holds that to the kernels.
"""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ciaogiro._errors import OutOfReach

from ....envs._game import AnyGame
from ....envs._kernel import kernel
from ....envs._state import RUNNING, STATUS, TO_ACT, WINNERS, GameState, Rules, finish
from ....envs.ciao_ciao._rules import CLAIMS, ON_PODIUM, PAWNS, POSITION, arrives, payoff
from ....solvers._state_graph import Values, from_movers_seat
from ....solvers._state_index import ABSENT, Ids, StateIndex
from ._turn import ACCEPTED, Flags, caught_by, successors

MAX_STATES = 40_000_000
MAX_TALLIES = 200_000
_CHUNK = 1024
_SHORT, _ARRIVES = 0, 1  # Whether the pawn that advances gets past the last plank.
_RUN = 32_768  # About how many states are worked on at a time.


class _Links(NamedTuple):
    """Tallies are numbered so that each leads only to earlier ones, or round its own family."""

    first_row: Ids  # [tally]
    strides: Ids  # [tally, seat]: the rows to a plank, or 0 for a seat with no pawn to race.
    next: Ids  # [tally, outcome, _SHORT or _ARRIVES]
    next_mover: NDArray[np.int8]  # Likewise.
    rules: Rules


class Located(NamedTuple):
    """Some states, as the space numbers them."""

    rows: Ids
    tallies: Ids
    positions: Ids  # [state, seat]

    def take(self, which: slice | NDArray[np.intp]) -> "Located":
        return Located(self.rows[which], self.tallies[which], self.positions[which])


@kernel
def _write_payoffs(
    links: _Links, located: Located, values: NDArray[Any], payoffs: NDArray[Any]
) -> None:
    players = values.shape[1]
    for i in range(len(located.rows)):
        tally, positions = located.tallies[i], located.positions[i]
        for outcome in range(2 * players - 1):
            challenger = (outcome + 1) // 2
            right, wrong = (challenger, 0) if outcome == caught_by(challenger) else (0, challenger)
            for claim in range(CLAIMS):
                reached = positions[right] + claim + 1
                way = _ARRIVES if arrives(links.rules, reached) else _SHORT
                later = links.next[tally, outcome, way]
                mover = links.next_mover[tally, outcome, way]
                row = links.first_row[later]
                for seat in range(players):
                    plank = positions[seat] * (seat != wrong)
                    if seat == right:
                        plank = reached * (way == _SHORT)
                    row += plank * links.strides[later, seat - mover]
                for seat in range(players):
                    payoffs[i, seat, claim, outcome] = values[row, seat - mover]


class StateSpace:
    """The states whose tally can follow from one of the `roots`.

    Attributes:
        size: The number of rows, with those of the endings.
        states: The number without them.
    """

    def __init__(self, game: AnyGame, roots: GameState) -> None:
        self.game, self._players = game, game.num_players
        self._endings = 1 << game.num_players  # They come first, each at its set of winners.
        found, nexts, movers, asked = self._explore(roots)
        layers = self._seats(found, PAWNS).sum(axis=1) << 16
        layers += self._seats(found, ON_PODIUM).sum(axis=1)
        # A turn in which no pawn arrives or is lost only passes the move round a *family*.
        families, passed = np.arange(len(found)), nexts[:, ACCEPTED, _SHORT] - self._endings
        for _ in range(self._players):
            families = np.minimum(families, families[passed])
        order = np.lexsort((families, layers))
        renumbered = np.concatenate([np.arange(self._endings), self._endings + np.argsort(order)])
        self._index = StateIndex(game.state_size)
        self._index.add(found[order])

        def with_endings(array: NDArray[Any], blank: int = 0) -> NDArray[Any]:
            blanks = np.full((self._endings, *array.shape[1:]), blank, array.dtype)
            return np.concatenate([blanks, array[order]])

        self._tallies, self._asked = with_endings(found), with_endings(asked)
        self._lengths = with_endings(self._lengths_of(found), 1).astype(np.int32)
        counts = self._lengths.prod(axis=1)
        strides = self._lengths.cumprod(axis=1, dtype=np.int32) // self._lengths
        strides *= self._lengths > 1
        first_row = (counts.cumsum() - counts).astype(np.int32)
        nexts = with_endings(renumbered[nexts].astype(np.int32))
        self._links = _Links(first_row, strides, nexts, with_endings(movers), game.rules)
        self.size = int(counts.sum())
        self.states = self.size - self._endings
        self._layer_starts, self._family_starts = (
            first_row[self._endings :][np.diff(keys[order], prepend=-1) != 0]
            for keys in (layers, families)
        )

    def _seats(self, states: GameState, field: int) -> GameState:
        return states[..., field : field + self._players]

    def _lengths_of(self, tallies: GameState) -> NDArray[np.int64]:
        """How many positions each seat can have."""
        return np.where(self._seats(tallies, PAWNS) > 0, self.game.settings.planks + 1, 1)

    def _tally_of(self, states: GameState) -> GameState:
        turned = from_movers_seat(self.game, states)
        self._seats(turned, POSITION)[:] = 0
        return turned

    def _explore(self, roots: GameState) -> tuple[GameState, Ids, NDArray[np.int8], Flags]:
        """Ask the rules where a claim of 1 leads, from the starting line and the last plank."""
        game, index, parts = self.game, StateIndex(self.game.state_size), []
        index.add(self._tally_of(roots))
        done = states = 0
        while done < len(index):
            some = index.states[done : done + _CHUNK]
            lengths = self._lengths_of(some)
            done, states = done + len(some), states + int(lengths.prod(axis=1).sum())
            if states > MAX_STATES or len(index) > MAX_TALLIES:
                raise OutOfReach(
                    f"{game} is past the solver's limit of {MAX_STATES:,} states and "
                    f"{MAX_TALLIES:,} combinations of pawns and podium. Lower pawns, planks or "
                    "pawns_to_win; or, for a lower bound on a bot's exploitability, use "
                    "`ciaogiro eval --attack`."
                )
            probes = np.stack([some, some], axis=1)
            self._seats(probes, POSITION)[:, _ARRIVES] = lengths - 1
            after, asked = successors(game, probes.reshape(-1, game.state_size))
            after = after[:, 0].reshape(len(some), 2, -1, game.state_size).swapaxes(1, 2)
            running, nexts = after[..., STATUS] == RUNNING, after[..., WINNERS].copy()
            nexts[running] = self._endings + index.add(self._tally_of(after[running]))
            parts.append((nexts, (after[..., TO_ACT] * running).astype(np.int8), asked[::2]))
        nexts, movers, asked = map(np.concatenate, zip(*parts, strict=True))
        return index.states, nexts, movers, asked

    def new_values(self, dtype: type[np.floating[Any]]) -> NDArray[Any]:
        """[row, seat]: the rewards of the endings, and zeros."""
        values = np.zeros((self.size, self._players), dtype)
        for winners in range(1, self._endings):
            ending = self.game.new_state()
            finish(ending, winners, True)
            values[winners] = [payoff(ending, self.game.rules, s) for s in range(self._players)]
        return values

    def at_rows(self, rows: NDArray[np.integer[Any]]) -> Located:
        rows, links = rows.astype(np.int32), self._links
        tallies = (np.searchsorted(links.first_row, rows, "right") - 1).astype(np.int32)
        within = (rows - links.first_row[tallies])[:, None]
        positions = within // np.maximum(links.strides[tallies], 1) % self._lengths[tallies]
        return Located(rows, tallies, positions)

    def find(self, states: GameState) -> Located | None:
        """Where these states are, whichever seat is to move. None if any is not here."""
        turned = from_movers_seat(self.game, states)
        positions = self._seats(turned, POSITION).copy()
        self._seats(turned, POSITION)[:] = 0
        tallies = self._index.find(turned)
        if (tallies == ABSENT).any():
            return None
        tallies += self._endings
        within = (positions * self._links.strides[tallies]).sum(axis=1, dtype=np.int32)
        return Located(self._links.first_row[tallies] + within, tallies, positions)

    def states_at(self, located: Located) -> GameState:
        states = self._tallies[located.tallies]
        self._seats(states, POSITION)[:] = located.positions
        return states

    def asked(self, located: Located) -> Flags:
        return self._asked[located.tallies]

    def payoffs(self, values: NDArray[Any], located: Located) -> Values:
        """Each [state, place, claim, outcome], by the `values` of the rows that they lead to.

        The outcomes in which a place that is not asked challenges have no meaning.
        """
        players = self._players
        payoffs = np.empty((len(located.rows), players, CLAIMS, 2 * players - 1), values.dtype)
        _write_payoffs(self._links, located, values, payoffs)
        return payoffs

    def layers(self) -> Iterator[list[range]]:
        """The rows, last states first. A range leads only into itself and earlier layers."""
        starts = self._family_starts
        for first, end in pairwise([*self._layer_starts.tolist(), self.size]):
            families = starts[(first <= starts) & (starts < end)]
            cuts = families[np.diff((families - first) // _RUN, prepend=-1) != 0]
            yield [range(*ends) for ends in pairwise([*cuts.tolist(), end])]

    def runs(self, rows: range) -> Iterator[tuple[Located, list[NDArray[np.intp]]]]:
        """One range of a layer in runs of a modest size, each with its *waves*.

        A wave is the states of a run that have one sum of positions. Within a family every turn
        raises that sum, so a wave leads only to those that came before it.
        """
        located = self.at_rows(np.arange(rows.start, rows.stop))
        sums = located.positions.sum(axis=1, dtype=np.int16)
        order = np.argsort(-sums, kind="stable")
        for some in np.array_split(order, -(-len(rows) // (2 * _RUN))):
            run = np.sort(some)
            waves = np.split(np.searchsorted(run, some), np.flatnonzero(np.diff(sums[some])) + 1)
            yield located.take(run), waves
