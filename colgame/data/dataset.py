"""Ratings or events in columns. IDs become numbers here and nowhere else."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl
from numpy.typing import NDArray

from colgame.common.arrays import Ints, Mask
from colgame.common.findings import Finding, Noted
from colgame.data.scale import Scale

FEEDBACKS = ("ratings", "events")
DAY = 86_400


@dataclass(frozen=True)
class Origin:
    """The format of a source, and the column that each role ("user", ...) was read from.

    Attributes:
        events: For a log, how many events counted, repeats included.
        event_types: For a log, each type with its number of rows and its weight.
        dropped: How many rows were left out, for each reason.
    """

    form: str = ""
    columns: Mapping[str, str] = field(default_factory=dict)
    events: int = 0
    event_types: tuple[tuple[str, int, float], ...] = ()
    dropped: Mapping[str, int] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class History:
    """Every event of a dated log, repeats included, in no particular order.

    Attributes:
        rows: For each event, the row of its pair.
        values: Its own weight. Its pair's may come from a later event.
    """

    rows: NDArray[np.int32]
    times: Ints
    values: NDArray[np.float32]

    def of_rows(self, keep: Mask | Ints, row_count: int) -> "History":
        """The events of these rows, which are numbered anew. No row may be chosen twice."""
        chosen = np.arange(row_count)[keep]
        numbers = np.full(row_count, -1, np.int32)
        numbers[chosen] = np.arange(len(chosen))
        kept = numbers[self.rows] >= 0
        return History(numbers[self.rows[kept]], self.times[kept], self.values[kept])


@dataclass(frozen=True, eq=False)
class Dataset(Noted):
    """One data set, with one rating for each (user, item) pair and party.

    IDs are text and sorted, and rows are sorted by user and then item, so that neither the
    layout nor the row order of a file changes any result.

    Attributes:
        users: For each rating, a position in ``user_ids`` (int32). ``items`` likewise.
        scale: The lowest and the highest possible rating.
        times: For each rating, its date in seconds since 1970 (0 if its cell was empty). None
            if the data has no dates, or but one.
        parties: For each rating, a position in ``party_ids``, where a column names the party.
            Without that, any ``party_ids`` name the parties to whom the data is dealt.
        findings: What the reader assumed, dropped or merged; ``notes`` has them as sentences.
        own_scale: The party's own, where ``values`` were stretched onto a common ``scale``.
        feedback: "ratings", or "events". For events a row is a pair that occurred, ``values``
            is its weight (1 by default), and ``times`` is when it first occurred.
        history: Where a dated log repeats a pair, all its events; ``events()`` gives them always.
        baskets: For each pair, the lowest number of an order or visit in which it occurred.
            The numbers may order one user's baskets, but are no calendar.
    """

    name: str
    users: NDArray[np.int32] = field(repr=False)
    items: NDArray[np.int32] = field(repr=False)
    values: NDArray[np.float32] = field(repr=False)
    user_ids: pl.Series = field(repr=False)
    item_ids: pl.Series = field(repr=False)
    scale: tuple[float, float]
    times: Ints | None = field(default=None, repr=False)
    parties: Ints | None = field(default=None, repr=False)
    party_ids: tuple[str, ...] = ()
    findings: tuple[Finding, ...] = ()
    origin: Origin = field(default_factory=Origin, repr=False)
    feedback: str = "ratings"
    own_scale: Scale | None = field(default=None, repr=False)
    history: History | None = field(default=None, repr=False)
    baskets: Ints | None = field(default=None, repr=False)

    def __len__(self) -> int:
        return len(self.values)

    def events(self) -> History:
        """Every event of dated data."""
        assert self.times is not None
        return self.history or History(
            np.arange(len(self), dtype=np.int32), self.times, self.values
        )

    def subset(self, keep: Mask | Ints) -> "Dataset":
        """The chosen rows, with the numbering of users and items unchanged."""
        return replace(
            self,
            users=self.users[keep],
            items=self.items[keep],
            values=self.values[keep],
            times=None if self.times is None else self.times[keep],
            parties=None if self.parties is None else self.parties[keep],
            history=self.history and self.history.of_rows(keep, len(self)),
            baskets=None if self.baskets is None else self.baskets[keep],
        )
