"""Which rows of a table are one person's, so that a split keeps them on one side.

A split deals out one row for each person, and the person's other rows follow it.
"""

from dataclasses import dataclass, field

import numpy as np
import polars as pl

from colgame.common.arrays import Floats, Ints
from colgame.common.errors import ColgameError
from colgame.common.findings import Finding
from colgame.common.flags import flag
from colgame.data.table import Table


@dataclass(frozen=True, eq=False)
class People:
    """The number of each row's person, by ``column``. With no column, each row is a person."""

    numbers: Ints = field(repr=False)
    column: str | None = None

    def firsts(self, rows: Ints) -> Ints:
        """The first of ``rows`` for each person, in their order."""
        return rows[np.sort(np.unique(self.numbers[rows], return_index=True)[1])]

    def following(self, firsts: Ints, rows: Ints) -> Ints:
        """Those of ``rows`` that belong to the people of ``firsts``, in the order of those."""
        places = np.full(self.numbers.max() + 1, -1)
        places[self.numbers[firsts]] = np.arange(len(firsts))
        rows = rows[places[self.numbers[rows]] >= 0]
        return rows[np.argsort(places[self.numbers[rows]], kind="stable")]

    def folds(self, order: Ints, count: int) -> Ints:
        """Each row's fold, where people are dealt to ``count`` folds as ``order`` has them."""
        firsts, folds = self.firsts(order), np.zeros(self.numbers.max() + 1, int)
        folds[self.numbers[firsts]] = np.arange(len(firsts)) % count
        return folds[self.numbers]

    def classes(self, labels: Floats) -> Floats:
        """For each row, 1 where its person has more than the usual share of labels 1, else 0."""
        counts = np.bincount(self.numbers)[self.numbers]
        rates = np.bincount(self.numbers, labels)[self.numbers] / counts
        is_usual = np.isclose(rates, labels.mean(), rtol=1e-9, atol=0) & (rates % 1 > 0)
        return np.where(is_usual, self.numbers % 2, rates > labels.mean()).astype(float)

    @property
    def findings(self) -> tuple[Finding, ...]:
        if self.column is None:
            return ()
        message = (
            f"Rows with the same {self.column!r} stay on one side of every split: "
            f"{len(np.unique(self.numbers)):,} people. That column is no feature."
        )
        return (Finding("grouped-rows", message),)

    def require(self, rows: Ints, least: int, holder: str) -> None:
        if self.column is not None and (count := len(self.firsts(rows))) < least:
            raise ColgameError(
                f"{flag('group', self.column)}: {holder} has {count} people, and a split needs at "
                f"least {least}. Use more rows, or name the column that says whose row it is."
            )


def people_in(table: Table, column: str | None, label: str | None = None) -> People:
    if column is None:
        return People(np.arange(len(table)))
    if column == label:
        raise ColgameError(
            f"{flag('group')}: {column!r} is also the label. Name the column of people."
        )
    return People(person_numbers(table.column(column, flag("group"))), column)


def person_numbers(cells: pl.Series) -> Ints:
    """Equal numbers for equal cells. An empty cell is a person of its own."""
    ranks = cells.rank("dense").cast(pl.Int64).fill_null(0).to_numpy() - 1
    return np.where(ranks < 0, ranks.max() + np.cumsum(ranks < 0), ranks)
