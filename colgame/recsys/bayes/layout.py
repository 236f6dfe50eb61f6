"""Ratings laid out by user and by item, with only those that have any."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from colgame.common.arrays import Floats, Ints
from colgame.recsys.bayes.kernel import ByRow, order_by


@dataclass(frozen=True, eq=False)
class Layout:
    """The users or the items. A last row without ratings stands for all that have none.

    Attributes:
        rows: The row of each number in the catalogue.
        numbers: The catalogue's number of each row; one past its end for the last.
        order: The ratings, row by row. Row n has those from ``starts[n]`` to ``starts[n + 1]``.
        others: For each of those, its row on the other side.
    """

    rows: Ints
    numbers: Ints
    order: Ints
    starts: Ints
    others: Ints

    @cached_property
    def counts(self) -> Ints:
        return np.diff(self.starts)

    def holding(self, targets: Floats, roots: Floats) -> ByRow:
        return ByRow(self.starts, self.others, targets.take(self.order), roots.take(self.order))


def lay_out(users: Ints, items: Ints, shape: tuple[int, int]) -> tuple[Layout, Layout]:
    sides = [_numbered(codes, count) for codes, count in zip((users, items), shape, strict=True)]
    owners = [rows.take(codes) for (rows, _, _), codes in zip(sides, (users, items), strict=True)]

    def layout(side: int) -> Layout:
        rows, numbers, starts = sides[side]
        order = order_by(owners[side], starts)
        return Layout(rows, numbers, order, starts, owners[1 - side].take(order))

    return layout(0), layout(1)


def _numbered(codes: Ints, count: int) -> tuple[Ints, Ints, Ints]:
    counts = np.bincount(codes, minlength=count + 1)
    numbers = np.append(np.flatnonzero(counts), count)
    rows = np.full(count, len(numbers) - 1, np.uint32)
    rows[numbers[:-1]] = np.arange(len(numbers) - 1)
    return rows, numbers, np.append(0, np.cumsum(counts[numbers]))
