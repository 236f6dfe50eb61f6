"""What the reader understood of a source."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from typing import Any, ClassVar

import numpy as np
import polars as pl

from colgame.common.arrays import Ints
from colgame.common.display import Result
from colgame.common.findings import Finding, Noted, stored_findings, warnings_in
from colgame.common.stored import plain
from colgame.data.checks.values import thin_log
from colgame.data.dataset import DAY, Dataset
from colgame.data.reading.names import is_visit, meaning_of
from colgame.data.reading.sheet import quoted
from colgame.data.table import Table

_EXAMPLES = 3
_MOST_BARS = 11
_SHOWN = ("user", "item", "time")
_OF_RATINGS = ("first", "last", "dropped", "understood")


@dataclass(frozen=True)
class ColumnSummary:
    """A column as read. For a table ``role`` is "number" or "text"; for ratings, "user", ..."""

    name: str
    role: str
    distinct: int
    missing: int
    examples: tuple[str, ...]


@dataclass(frozen=True)
class RatingSummary:
    """The counts and the spread of a set of ratings.

    Attributes:
        per_user: The least, median and greatest number of ratings. ``per_item`` likewise.
        histogram: (from, to, count) for each value, or for each of ten bins if there are many.
    """

    users: int
    items: int
    scale: tuple[float, float]
    mean: float
    deviation: float
    per_user: tuple[int, int, int]
    per_item: tuple[int, int, int]
    histogram: tuple[tuple[float, float, int], ...]


@dataclass(frozen=True)
class EventSummary:
    """The counts of a log.

    Attributes:
        events: The rows that count, repeats included; ``pairs`` are the distinct ones.
        per_user: The least, median and greatest number of items. ``per_item`` likewise.
        event_types: (type, rows, weight) for each; a weight of 0 leaves it out.
    """

    events: int
    pairs: int
    users: int
    items: int
    users_with_two: int
    per_user: tuple[int, int, int]
    per_item: tuple[int, int, int]
    event_types: tuple[tuple[str, int, float], ...]


@dataclass(frozen=True)
class Inspection(Result, Noted):
    """The format, columns and notes of a source; for ratings or events, a ``summary`` too.

    Attributes:
        first: The earliest time, in ISO form and UTC; None without dates. ``last`` likewise.
        dropped: How many rows were left out, for each reason.
        understood: Who is a customer, what is an item, the period, and what was dropped.
    """

    kind: ClassVar[str] = "inspection"

    name: str
    read_as: str
    rows: int
    columns: tuple[ColumnSummary, ...]
    findings: tuple[Finding, ...]
    summary: RatingSummary | EventSummary | None = None
    first: str | None = None
    last: str | None = None
    dropped: Mapping[str, int] = field(default_factory=dict)
    understood: tuple[str, ...] = ()

    def to_dict(self) -> dict[str, Any]:
        content = plain(self) | stored_findings(self.findings)
        content["warnings"] = warnings_in(self.findings)
        summary = content.pop("summary")
        if not summary:
            return {key: one for key, one in content.items() if key not in _OF_RATINGS}
        rows = content.pop("rows")
        if isinstance(self.summary, EventSummary):
            return {"feedback": "events", **summary, **content}
        return {"feedback": "ratings", "ratings": rows, **summary, **content}

    def _records(self) -> list[dict[str, Any]]:
        return plain(self.columns)


def inspect_table(table: Table) -> Inspection:
    columns = tuple(
        _column(cells.name, "text" if table.numbers(cells.name) is None else "number", cells)
        for cells in table.frame
    )
    return Inspection(table.name, table.form, len(table), columns, table.findings)


def inspect_ratings(ratings: Dataset) -> Inspection:
    cells = {"user": ratings.user_ids, "item": ratings.item_ids}
    if ratings.feedback == "ratings":
        cells["rating"] = pl.Series(ratings.values)
    elif ratings.origin.event_types:
        cells["event"] = pl.Series([name for name, _, _ in ratings.origin.event_types])
    if ratings.times is not None:
        cells["time"] = pl.Series(ratings.times)
    if ratings.party_ids:
        cells["party"] = pl.Series(ratings.party_ids)
    names = ratings.origin.columns
    columns = tuple(_column(names.get(role, ""), role, column) for role, column in cells.items())
    is_log = ratings.feedback == "events"
    thin = thin_log(ratings) if is_log else None
    return Inspection(
        ratings.name,
        ratings.origin.form,
        len(ratings),
        columns,
        (*ratings.findings, thin) if thin else ratings.findings,
        _of_events(ratings) if is_log else _of_ratings(ratings),
        *_period(ratings),
        dropped=ratings.origin.dropped,
        understood=understood(ratings),
    )


def understood(data: Dataset) -> tuple[str, ...]:
    """Who is a customer, what is an item, the period, and what was dropped: a sentence each."""
    columns, (first, last) = data.origin.columns, _period(data)
    by = {role: f" in {quoted(columns[role])}" if role in columns else "" for role in _SHOWN}
    user = columns.get("user", "")
    who = f"Customers: {len(data.user_ids):,}, one for each ID{by['user']}."
    if is_visit(user):
        who = f"Customers: none named, so each of {len(data.user_ids):,} baskets or visits is one."
    elif (kind := meaning_of(user).kind) in ("device", "household", "name"):
        who += f" That is a {kind}, which need not be one person."
    period = f"{first[:10]} to {last[:10]}{by['time']}" if first and last else "undated"
    dropped = ", ".join(f"{count:,} {why}" for why, count in data.origin.dropped.items() if count)
    return (
        who,
        f"Items: {len(data.item_ids):,}, one for each ID{by['item']}.",
        f"Period: {period}.",
        f"Rows dropped: {dropped or 'none'}.",
    )


def _period(data: Dataset) -> tuple[str | None, str | None]:
    if data.times is None:
        return None, None
    times = data.events().times
    times = times[times != 0] if times.any() else times
    has_hours = bool((times % DAY).any())
    return iso_time(int(times.min()), has_hours), iso_time(int(times.max()), has_hours)


def iso_time(seconds: int, has_hours: bool) -> str:
    time = datetime(1970, 1, 1, tzinfo=UTC) + timedelta(seconds=min(max(seconds, -(2**35)), 2**37))
    return f"{time.date()}T{time:%H:%M:%S}Z" if has_hours else str(time.date())


def _of_events(events: Dataset) -> EventSummary:
    return EventSummary(
        events=max(events.origin.events, len(events)),
        pairs=len(events),
        users=len(events.user_ids),
        items=len(events.item_ids),
        users_with_two=int(np.sum(np.bincount(events.users) > 1)),
        per_user=_activity(events.users),
        per_item=_activity(events.items),
        event_types=events.origin.event_types,
    )


def _of_ratings(ratings: Dataset) -> RatingSummary:
    return RatingSummary(
        users=len(ratings.user_ids),
        items=len(ratings.item_ids),
        scale=ratings.scale,
        mean=float(ratings.values.mean(dtype=np.float64)),
        deviation=float(ratings.values.std(dtype=np.float64)),
        per_user=_activity(ratings.users),
        per_item=_activity(ratings.items),
        histogram=_histogram(ratings),
    )


def _column(name: str, role: str, cells: pl.Series) -> ColumnSummary:
    filled = cells.drop_nulls()
    examples = filled.head(1000).unique(maintain_order=True).head(_EXAMPLES).cast(pl.String)
    return ColumnSummary(name, role, filled.n_unique(), cells.null_count(), tuple(examples))


def _activity(numbers: Ints) -> tuple[int, int, int]:
    counts = np.bincount(numbers)
    return int(counts.min()), round(np.median(counts)), int(counts.max())


def _histogram(ratings: Dataset) -> tuple[tuple[float, float, int], ...]:
    values, counts = np.unique(ratings.values, return_counts=True)
    starts = ends = values.astype(str).astype(float)
    if len(values) > _MOST_BARS:
        counts, edges = np.histogram(starts, _MOST_BARS - 1, ratings.scale, weights=counts)
        starts, ends = edges[:-1], edges[1:]
    return tuple(zip(starts.tolist(), ends.tolist(), counts.tolist(), strict=True))
