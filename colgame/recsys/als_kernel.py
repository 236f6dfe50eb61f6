"""The least-squares half of ALS: every row of one table, with the other table held fixed.

A *table* has one row for each user, or each item: the bias, then the factors. A row meets the
other side's row (b, q) as the features x = (1, q) and the target t = rating - b.
"""

from typing import NamedTuple

import numpy as np
from numba.extending import register_jitable

from colgame.common.arrays import Floats, Ints
from colgame.common.compiled import compiled


class Groups(NamedTuple):
    """Ratings by user, or by item: row n has those at ``starts[n]:starts[n + 1]``."""

    starts: Ints
    positions: Ints  # in the ungrouped ratings
    others: Ints


def group(own: Ints, others: Ints, count: int) -> Groups:
    """A counting sort of the ratings by ``own``."""
    starts = np.append(0, np.cumsum(np.bincount(own, minlength=count)))
    positions = np.empty(len(own), np.int32)
    _place(own, starts.copy(), positions)
    return Groups(starts, positions, others[positions])


def moments(groups: Groups, values: Floats, weights: Floats, other: Floats) -> Floats:
    """For each row, the sum of w z z^T with z = (x, t)."""
    size = other.shape[1] + 1
    sums = np.zeros((len(groups.starts) - 1, size, size), np.float32)
    _sum_rows(groups, values, weights, other, _scratch(groups, size), sums)
    return sums


def solve(
    groups: Groups, values: Floats, weights: Floats, other: Floats, penalties: Floats
) -> Floats:
    """The table whose rows minimise sum w (t - row . x)^2 + k bias^2 + l |factors|^2.

    ``penalties`` holds k and l for each row, both positive. A row without ratings is zero.
    """
    size = other.shape[1]
    table = np.zeros((len(groups.starts) - 1, size), np.float32)
    sums, lower = np.empty((size + 1, size + 1), np.float32), np.empty((size + 1, size))
    room = _scratch(groups, size + 1), sums, lower
    _solve_rows(groups, values, weights, other, penalties, *room, table)
    return table


def _scratch(groups: Groups, width: int) -> Floats:
    return np.empty((np.diff(groups.starts).max(), width), np.float32)


@compiled
def _place(own: Ints, free: Ints, positions: Ints) -> None:
    for position in range(len(own)):
        positions[free[own[position]]] = position
        free[own[position]] += 1


@compiled
def _sum_rows(
    groups: Groups, values: Floats, weights: Floats, other: Floats, scratch: Floats, sums: Floats
) -> None:
    for row in range(len(sums)):
        if groups.starts[row] < groups.starts[row + 1]:
            _sum_products(groups, row, values, weights, other, scratch, sums[row])


@compiled
def _solve_rows(
    groups: Groups,
    values: Floats,
    weights: Floats,
    other: Floats,
    penalties: Floats,
    scratch: Floats,
    sums: Floats,
    lower: Floats,
    table: Floats,
) -> None:
    for row in range(len(table)):
        if groups.starts[row] < groups.starts[row + 1]:
            _sum_products(groups, row, values, weights, other, scratch, sums)
            for column in range(other.shape[1]):
                sums[column, column] += penalties[row, int(column > 0)]
            _cholesky_solve(sums, lower, table[row])


@register_jitable
def _sum_products(
    groups: Groups,
    row: int,
    values: Floats,
    weights: Floats,
    other: Floats,
    scratch: Floats,
    sums: Floats,
) -> None:
    first, size = groups.starts[row], other.shape[1]
    stacked = scratch[: groups.starts[row + 1] - first]
    for line in range(len(stacked)):
        position, met = groups.positions[first + line], groups.others[first + line]
        root = np.sqrt(weights[position])
        for column in range(size):
            stacked[line, column] = root * other[met, column]
        stacked[line, size] = root * values[position] - stacked[line, 0]
        stacked[line, 0] = root
    np.dot(stacked.T, stacked, sums)


@register_jitable
def _cholesky_solve(sums: Floats, lower: Floats, solution: Floats) -> None:
    """The right-hand side is the last row of ``sums``, so factoring also substitutes forwards.

    Written out because a call of LAPACK costs several times the arithmetic at this size.
    """
    size = len(solution)
    for column in range(size):
        for row in range(column, size + 1):
            rest = np.float64(sums[row, column])
            for earlier in range(column):
                rest -= lower[row, earlier] * lower[column, earlier]
            lower[row, column] = np.sqrt(rest) if row == column else rest / lower[column, column]
    for column in range(size - 1, -1, -1):
        rest = lower[size, column]
        for later in range(column + 1, size):
            rest -= lower[later, column] * solution[later]
        solution[column] = rest / lower[column, column]
