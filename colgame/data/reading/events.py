"""A log's rows as events: those that count, each with its weight."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import polars as pl

from colgame.common.errors import ColgameError, unknown_choice
from colgame.common.flags import flag
from colgame.data.dataset import Dataset, Origin
from colgame.data.reading.canonical import canonical
from colgame.data.reading.feedback import Wanted
from colgame.data.reading.gathering import gather
from colgame.data.reading.log_names import UNDOING, is_visit
from colgame.data.reading.log_roles import LogColumns
from colgame.data.reading.sheet import LARGE_SHARE, Notes, Sheet, as_text, quoted
from colgame.data.reading.values import as_identifiers, as_numbers

_WEIGHT = "\0weight"
_UNDOINGS = "removals, refunds and the like"
_MOST_TYPES = 1000
_NEGATIVE = r"^\D*[-\x{2212}(]\D*\d"
_STAND_IN = r"-?(0+|9+)"
# An ID is a crowd with this share of the rows, and this many times the rows of any usual one.
_CROWD_SHARE, _CROWD_FACTOR, _MOST_CROWDS = 0.05, 5, 3


def read_log(
    sheet: Sheet, log: LogColumns, wanted: Wanted, *, drop_zeros: bool, needs_times: bool
) -> Dataset:
    """The distinct pairs of a log, with notes on each kind of row that was left out."""
    sieve = _Sieve(sheet, log, wanted, drop_zeros)
    counted = replace(sheet, batches=sieve.batches())
    roles = log.roles | {"rating": _WEIGHT}
    events = gather(counted, roles, None, drop_zeros=False, needs_times=needs_times)
    total = len(events)
    _note_crowds(events, sheet.notes)
    events = canonical(replace(events, feedback="events"), sheet.notes)
    sieve.report()
    sheet.notes.count(
        "repeats-merged", "Repeats of a user and item, which count once: {}.", total - len(events)
    )
    if is_visit(log.roles["user"]):
        sheet.notes.add(
            "users-are-visits",
            f"Each value of {quoted(log.roles['user'])} counts as a user. A person may have many, "
            "and user-level protection then covers each of them, not the person.",
            "warning",
        )
    columns = {role: name for role, name in log.roles.items() if role != "time"}
    if events.times is not None:
        columns["time"] = log.roles["time"]
    origin = Origin(sheet.form, columns, total, sieve.event_types())
    return replace(events, scale=(0.0, float(events.values.max())), origin=origin)


def _note_crowds(events: Dataset, notes: Notes) -> None:
    """Only a warning: were one user dropped for what others did, no guarantee would hold."""
    rows = np.bincount(events.users)
    busiest = np.argsort(-rows, kind="stable")[: _MOST_CROWDS + 1].tolist()
    least = max(_CROWD_SHARE * len(events), _CROWD_FACTOR * rows[busiest[-1]])
    for user in (one for one in busiest if rows[one] >= least):
        name = events.user_ids[user]  # a real person's ID stays out of reports
        who = f"The user ID {quoted(name)}" if re.fullmatch(_STAND_IN, name) else "One user ID"
        notes.add(
            "user-is-a-crowd",
            f"{who} has {rows[user]:,} of {len(events):,} events ({rows[user] / len(events):.0%}) "
            "and counts as one person. If it stands for guests, a till or a robot, empty those "
            "cells or remove those rows.",
            "warning",
        )


class _Sieve:
    """Passes the rows that count on, and tallies the others by the first reason against them."""

    def __init__(self, sheet: Sheet, log: LogColumns, wanted: Wanted, drop_zeros: bool) -> None:
        self._sheet, self._log, self._wanted = sheet, log, wanted
        self._rows = self._rated = 0
        self._types: Counter[str] = Counter()
        self._unwanted: Counter[str] = Counter()
        self._unusable: Counter[str] = Counter()
        self._counts = log.counts
        if "rating" in log.roles:
            sample = as_numbers(sheet.sample[log.roles["rating"]])[0]
            if drop_zeros or (sample.count() and sample.drop_nulls().is_in([0.0, 1.0]).all()):
                self._counts += (log.roles["rating"],)

    def batches(self) -> Iterator[pl.DataFrame]:
        for batch in self._sheet.batches:
            self._rows += batch.height
            yield self._happened(self._identified(self._liked(self._weighed(batch))))
        for name in self._wanted.weights:
            if name not in self._types:
                common = [one for one, _ in self._types.most_common(20) if one]
                raise unknown_choice(f"{self._sheet.place}: {flag('events')}", name, common)
        if self._rows == self._unwanted.total() + self._unusable.total():
            reasons = _reasons(self._unwanted + self._unusable)
            raise ColgameError(
                f"{self._sheet.place}: no event is left of {self._rows:,} rows: {reasons}. Check "
                f"{flag('user_column')}, {flag('item_column')} and {flag('events')}."
            )

    def report(self) -> None:
        notes = self._sheet.notes
        if self._unwanted:
            message = f"Rows that do not count: {_reasons(self._unwanted)}."
            remedy = f"Name the event types that count with {flag('events')}."
            notes.add("rows-unwanted", message, remedy=remedy if self._unwanted[_UNDOINGS] else "")
        if dropped := self._unusable.total():
            share = dropped / (self._rows - self._unwanted.total())
            notes.add(
                "rows-dropped",
                f"{dropped:,} of {self._rows:,} rows ({dropped / self._rows:.0%}) were dropped: "
                f"{_reasons(self._unusable)}. The results hold for the others.",
                "warning" if share >= LARGE_SHARE else "note",
            )
        if self._rated and self._wanted.min_rating is None:
            notes.add(
                "ratings-as-events",
                f"Read as events, though {self._rated:,} rows have a rating.",
                remedy=f"Pass {flag('min_rating')} to leave out the low ones, or "
                f"{flag('feedback', 'ratings')} to use the ratings alone.",
            )

    def event_types(self) -> tuple[tuple[str, int, float], ...]:
        return tuple(
            (name, rows, self._weight_of(name)) for name, rows in self._types.most_common()
        )

    def _weight_of(self, name: str) -> float:
        if self._wanted.weights:
            return self._wanted.weights.get(name, 0.0)
        return 0.0 if re.search(UNDOING, name) else 1.0

    def _weighed(self, batch: pl.DataFrame) -> pl.DataFrame:
        column = self._log.roles.get("event")
        if column is None:
            return batch.with_columns(pl.lit(1.0).alias(_WEIGHT))
        types = as_text(batch[column]).fill_null("").alias("type")
        weights = {}
        for spelled, rows in types.value_counts().sort("type").rows():
            self._types[spelled.lower()] += rows
            weights[spelled] = self._weight_of(spelled.lower())
        if len(self._types) > _MOST_TYPES:
            raise ColgameError(
                f"{self._sheet.place}: column {quoted(column)} has over {_MOST_TYPES:,} different "
                f"values, too many for event types. Name another with {flag('event_column')}."
            )
        batch = batch.with_columns(types.replace_strict(weights).alias(_WEIGHT))
        reason = "of event types that were not chosen" if self._wanted.weights else _UNDOINGS
        return _without(batch, batch[_WEIGHT] == 0, self._unwanted, reason)

    def _liked(self, batch: pl.DataFrame) -> pl.DataFrame:
        if "rating" not in self._log.roles:
            return batch
        ratings, lowest = as_numbers(batch[self._log.roles["rating"]])[0], self._wanted.min_rating
        self._rated += ratings.count()
        if lowest is None:
            return batch
        return _without(batch, ratings < lowest, self._unwanted, f"rated below {lowest:g}")

    def _identified(self, batch: pl.DataFrame) -> pl.DataFrame:
        for role in ("user", "item"):
            ids = as_identifiers(batch[self._log.roles[role]])
            batch = _without(batch, ids.is_null(), self._unusable, f"with no {role}")
        return batch

    def _happened(self, batch: pl.DataFrame) -> pl.DataFrame:
        if self._log.price is not None:
            is_refund = as_text(batch[self._log.price]).str.contains(_NEGATIVE)
            batch = _without(batch, is_refund, self._unusable, "refunds (a negative price)")
        if not self._counts:
            return batch
        most = pl.DataFrame([as_numbers(batch[name])[0] for name in self._counts]).max_horizontal()
        batch = batch.with_columns(most.alias(column := self._counts[0]))
        batch = _without(batch, most < 0, self._unusable, "returns (a negative quantity)")
        if "event" in self._log.roles:  # a view happened, though nothing was bought
            return batch
        return _without(batch, batch[column] == 0, self._unwanted, f"with 0 in {quoted(column)}")


def _without(batch: pl.DataFrame, rows: pl.Series, tally: Counter[str], why: str) -> pl.DataFrame:
    if not (count := int(rows.sum())):
        return batch
    tally[why] += count
    return batch.filter(~rows.fill_null(False))


def _reasons(tally: Counter[str]) -> str:
    return ", ".join(f"{count:,} {reason}" for reason, count in tally.most_common())
