"""A dense simplex method for very small linear programs with two ranked objectives.

It maximises the first objective over `A x <= b` and `x >= 0`, where `b >= 0`, and among the
solutions the second. The tableau has a row for each constraint, then one for each objective
(negated), and `b` in its last column.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..envs._kernel import kernel, routine
from ._state_graph import Values

_GAIN = 1e-12  # A smaller reduced cost is rounding error.
_PIVOT = 1e-10  # So is a smaller entry.
_SLACK = 1e-13  # How far a step may overrun a constraint for the sake of a larger pivot.
_STEEPEST_PIVOTS = 60  # Pivots before the steepest rule gives way to one that cannot cycle.
_Labels = NDArray[np.int64]


class Program(NamedTuple):
    """A tableau, with the arrays that solving it takes."""

    tableau: Values
    outside: _Labels
    basis: _Labels
    solution: Values


def blank_program(constraints: int, variables: int) -> Program:
    labels = np.empty(variables, np.int64), np.empty(constraints, np.int64)
    return Program(np.zeros((constraints + 2, variables + 1)), *labels, np.empty(variables))


@kernel
def _pivot(tableau: Values, row: int, column: int) -> None:
    scale = 1 / tableau[row, column]
    tableau[row, column] = 1
    for j in range(tableau.shape[1]):
        tableau[row, j] *= scale
    for i in range(len(tableau)):
        factor = tableau[i, column]
        if i != row and factor != 0:
            tableau[i, column] = 0
            for j in range(tableau.shape[1]):
                tableau[i, j] -= factor * tableau[row, j]


@kernel
def _entering(tableau: Values, objective: int, outside: _Labels, bland: bool) -> int:
    first, best = len(tableau) - 2, -1
    for j in range(len(outside)):
        keeps_first = objective == first or tableau[first, j] <= _GAIN
        if tableau[objective, j] < -_GAIN and keeps_first:
            if best < 0:
                best = j
            elif bland:
                best = j if outside[j] < outside[best] else best
            elif tableau[objective, j] < tableau[objective, best]:
                best = j
    return best


@kernel
def _leaving(tableau: Values, column: int, basis: _Labels, bland: bool) -> int:
    """Harris's ratio test: of the rows that bind almost first, the one with the largest entry."""
    bounds, longest, best = tableau.shape[1] - 1, np.inf, -1
    for i in range(len(basis)):
        if tableau[i, column] > _PIVOT:
            longest = min(longest, (max(tableau[i, bounds], 0) + _SLACK) / tableau[i, column])
    for i in range(len(basis)):
        if tableau[i, column] > _PIVOT and tableau[i, bounds] <= longest * tableau[i, column]:
            if best < 0:
                best = i
            elif bland:
                best = i if basis[i] < basis[best] else best
            elif tableau[i, column] > tableau[best, column]:
                best = i
    return best


@routine
def maximise(tableau: Values) -> Values:
    """The best `x`. The tableau is used up."""
    constraints, variables = tableau.shape[0] - 2, tableau.shape[1] - 1
    solution = np.empty(variables)
    solve(
        Program(tableau, np.empty(variables, np.int64), np.empty(constraints, np.int64), solution)
    )
    return solution


@kernel
def solve(program: Program) -> None:
    """As `maximise`, but it allocates nothing."""
    tableau, outside, basis, solution = program
    constraints, variables = len(basis), len(outside)
    for column in range(variables):
        outside[column], solution[column] = column, 0
    for row in range(constraints):
        basis[row] = variables + row
    for objective in range(constraints, constraints + 2):
        for pivots in range(10 * _STEEPEST_PIVOTS):
            column = _entering(tableau, objective, outside, pivots >= _STEEPEST_PIVOTS)
            row = -1 if column < 0 else _leaving(tableau, column, basis, pivots >= _STEEPEST_PIVOTS)
            if row < 0:
                break
            tableau[row, variables] = max(tableau[row, variables], 0)
            _pivot(tableau, row, column)
            basis[row], outside[column] = outside[column], basis[row]
    for row in range(constraints):
        if basis[row] < variables:
            solution[basis[row]] = max(tableau[row, variables], 0)
