"""Ratings laid out by user and by item, with only those that have any."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from colgame.common.arrays import Floats, Ints
from colgame.common.compiled import compiled
from colgame.recsys.bayes.kernel import ByRow


@dataclass(frozen=True, eq=False)
class Layout:
    """The users or the items. A last row without ratings stands for all that have none.

    Attributes:
        rows: The row of each number in the catalogue.
        numbers: The catalogue's number of each row; one past its end for the last.
        places: Where each rating goes. Row n has the places from ``starts[n]`` to the next start.
        others: For each place, that rating's row on the other side.
    """

    rows: Ints
    numbers: Ints
    starts: Ints
    places: Ints
    others: Ints

    @cached_property
    def counts(self) -> Ints:
        return np.diff(self.starts)

    def holding(self, targets: Floats, roots: Floats) -> ByRow:
        readings = np.empty((len(self.places), 2), np.float32)
        _place(self.places, targets, roots, readings)
        return ByRow(self.starts, self.others, readings)


def lay_out(users: Ints, items: Ints, shape: tuple[int, int]) -> tuple[Layout, Layout]:
    by_user, by_item = _numbered(users, shape[0]), _numbered(items, shape[1])
    return (
        Layout(*by_user, *_sorted(users, by_user[0], by_user[2], items, by_item[0])),
        Layout(*by_item, *_sorted(items, by_item[0], by_item[2], users, by_user[0])),
    )


def _numbered(codes: Ints, count: int) -> tuple[Ints, Ints, Ints]:
    counts = np.bincount(codes, minlength=count + 1)
    numbers = np.append(np.flatnonzero(counts), count)
    rows = np.full(count, len(numbers) - 1, np.uint32)
    rows[numbers[:-1]] = np.arange(len(numbers) - 1)
    return rows, numbers, np.append(0, np.cumsum(counts[numbers]))


def _sorted(
    codes: Ints, rows: Ints, starts: Ints, other_codes: Ints, other_rows: Ints
) -> tuple[Ints, Ints]:
    """``places`` and ``others``, by a counting sort."""
    places, others = np.empty(len(codes), np.uint32), np.empty(len(codes), np.uint32)
    _sort(codes, rows, starts.astype(np.uint32), other_codes, other_rows, places, others)
    return places, others


@compiled
def _sort(
    codes: Ints,
    rows: Ints,
    free: Ints,
    other_codes: Ints,
    other_rows: Ints,
    places: Ints,
    others: Ints,
) -> None:
    for rating in range(len(codes)):
        row = rows[codes[rating]]
        place = places[rating] = free[row]
        others[place] = other_rows[other_codes[rating]]
        free[row] = place + 1


@compiled
def _place(places: Ints, targets: Floats, roots: Floats, readings: Floats) -> None:
    for rating, place in enumerate(places):
        readings[place, 0], readings[place, 1] = targets[rating], roots[rating]
