"""A log's rows as events: those that count, each with its weight."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from colgame.common.errors import unknown_choice
from colgame.common.flags import flag
from colgame.data.dataset import Dataset
from colgame.data.reading.canonical import canonical
from colgame.data.reading.gathering import as_dataset, gather
from colgame.data.reading.names import is_visit, meaning_of, undoes
from colgame.data.reading.roles import Roles
from colgame.data.reading.sheet import BASKET, LARGE_SHARE, Notes, Sheet, quoted
from colgame.data.reading.values import as_numbers, as_text, as_words, names_nobody
from colgame.data.reading.wanted import Wanted

_UNDOINGS = "removals, refunds and the like"
_MOST_TYPES = 1000
_NEGATIVE = r"^\D*[-\x{2212}(]\D*\d|\d-$"
_STAND_IN = r"-?(0+|9+)"
# An ID is a crowd with this share of the rows, and this many times the rows of any usual one.
_CROWD_SHARE, _CROWD_FACTOR, _MOST_CROWDS = 0.05, 5, 3
_MANY_ORDERS = 30


def read_log(sheet: Sheet, roles: Roles, wanted: Wanted) -> Dataset:
    """The distinct pairs of a log, with notes on each kind of row that was left out."""
    rows = gather(sheet, roles, wanted, partial(_signs, roles))
    rows = _with_orders_filled(rows, "user" if is_visit(roles.columns["user"]) else "basket")
    types = _event_types(rows, sheet, roles, wanted)
    weights = {name: weight for name, _, weight in types}
    weight = _each(rows["event"], weights.__getitem__, weights.get("")) if types else pl.lit(1)
    rows = rows.with_columns(value=weight.cast(pl.Float32))
    if "rating" in rows and wanted.min_rating is None and (rated := rows["rating"].count()):
        sheet.notes.add(
            "ratings-as-events",
            f"Read as events, though {rated:,} rows have a rating.",
            remedy=f"Pass {flag('min_rating')} to leave out the low ones, or "
            f"{flag('feedback', 'ratings')} to use the ratings alone.",
        )
    rows, dropped = _counted(rows, sheet, roles, wanted)
    events = as_dataset(rows, sheet, roles)
    origin = replace(events.origin, events=len(events), event_types=types, dropped=dropped)
    _note_who(events, sheet.notes)
    events = canonical(replace(events, feedback="events", origin=origin), sheet.notes)
    repeats = origin.events - len(events)
    sheet.notes.count(
        "repeats-merged", "Repeats of a user and item, which count once: {}.", repeats
    )
    return replace(events, scale=(0.0, float(events.values.max())))


def _each(cells: pl.Series, meaning: Callable[[str], Any], blank: Any = None) -> pl.Series:
    """The meaning of each cell in lower case, worked out once for each distinct one."""
    texts = cells.cast(pl.String)
    distinct = texts.drop_nulls().unique()
    if not len(distinct):
        return pl.repeat(blank, len(cells), eager=True)
    meanings = [meaning(word) for word in as_words(distinct)]
    return texts.replace_strict(distinct, meanings, default=blank)


def _signs(roles: Roles, batch: pl.DataFrame) -> Iterator[pl.Series]:
    """What a batch says of whether its rows happened."""

    def numbers(kind: str) -> pl.DataFrame:
        return pl.DataFrame([as_numbers(batch[name])[0] for name in roles.signs[kind]])

    if roles.signs.get("count"):
        count = numbers("count").max_horizontal()
        if roles.signs.get("undone"):
            count -= numbers("undone").select(pl.all().abs()).sum_horizontal()
        yield count.cast(pl.Float32).alias("count")
    if "rating" in roles.columns:
        yield as_numbers(batch[roles.columns["rating"]])[0].alias("rating")
    if prices := roles.signs.get("price"):
        is_negative = pl.col(prices).cast(pl.String).str.contains(_NEGATIVE)
        yield batch.select(refund=pl.any_horizontal(is_negative)).to_series()
    for name in roles.signs.get("status", ()):
        meaning = partial(undoes, kind=meaning_of(name).kind)
        yield _each(as_text(batch[name]), meaning).cast(pl.Boolean).alias(f"status {name}")


def _with_orders_filled(rows: pl.DataFrame, order: str) -> pl.DataFrame:
    """What an export writes only on an order's first line holds for the order."""
    heads = [name for name in ("basket", "user", "time") if name in rows]
    gaps = [name for name in rows.columns if name in heads or name.startswith("status ")]
    gaps = [name for name in gaps if 0 < rows[name].null_count() < rows.height]
    if not gaps or (order not in rows and "time" not in rows):
        return rows
    says_nothing = {name: pl.col(name).is_null() for name in heads}
    if order in rows and "time" in rows:
        says_nothing["time"] |= pl.col("time") == pl.col("time").forward_fill().shift()
    continues = rows.select(pl.all_horizontal(says_nothing.values())).to_series()
    if "event" not in rows and continues.any():
        above = pl.when(~continues).then(pl.int_range(rows.height)).forward_fill()
        rows = rows.with_columns(pl.col(gaps).fill_null(pl.col(gaps).gather(above)))
    if order not in rows:
        return rows
    is_first, has_order = rows[order].is_first_distinct(), rows[order].is_not_null()
    for name in (name for name in gaps if name != order):
        # A status that also stands on later lines is each line's own.
        if name in heads or rows[name].filter(is_first).count() > 0.9 * rows[name].count():
            said = pl.col(name).drop_nulls()
            shared = pl.when(said.n_unique() == 1).then(said.first()).over(order)
            rows = rows.with_columns(pl.col(name).fill_null(pl.when(has_order).then(shared)))
    return rows


def _event_types(
    rows: pl.DataFrame, sheet: Sheet, roles: Roles, wanted: Wanted
) -> tuple[tuple[str, int, float], ...]:
    """Each type with its number of rows and its weight, the commonest first."""
    if "event" not in rows:
        return ()
    counted, found = rows["event"].value_counts(), Counter[str]()
    for name, count in sorted(counted.with_columns(as_words(counted[:, 0]).fill_null("")).rows()):
        found[name] += count
    if len(found) > _MOST_TYPES:
        raise sheet.error(
            f"column {quoted(roles.columns['event'])} has over {_MOST_TYPES:,} "
            f"different values, too many for event types. Name another with {flag('event_column')}."
        )
    for name in (name for name in wanted.weights if name not in found):
        common = [one for one, _ in found.most_common(20) if one]
        raise unknown_choice(f"{sheet.place}: {flag('events')}", name, common)
    weights = wanted.weights or {name: float(not undoes(name)) for name in found}
    return tuple((name, count, weights.get(name, 0.0)) for name, count in found.most_common())


def _objections(
    rows: pl.DataFrame, roles: Roles, wanted: Wanted
) -> Iterator[tuple[str, bool, pl.Series]]:
    """Each reason against rows, whether it is a flaw in them, and the rows that it applies to."""
    unchosen = "of event types that were not chosen" if wanted.weights else _UNDOINGS
    yield unchosen, False, rows["value"] == 0
    for name in roles.signs.get("status", ()):
        yield f"cancelled or refunded (by {quoted(name)})", False, rows[f"status {name}"]
    if wanted.min_rating is not None:
        yield f"rated below {wanted.min_rating:g}", False, rows["rating"] < wanted.min_rating
    for role in ("user", "item"):
        distinct = rows[role].unique()
        nobody = distinct.filter(names_nobody(distinct)).to_physical().implode()
        yield f"with no {role}", True, rows[role].to_physical().is_in(nobody).fill_null(True)
    counts = {"count": roles.signs["count"][0]} if "count" in rows else {}
    if "rating" in rows and (wanted.zeros == "unrated" or rows["rating"].is_in([0.0, 1.0]).all()):
        counts["rating"] = roles.columns["rating"]
    for name, column in counts.items():
        yield f"returns (below 0 in {quoted(column)})", True, rows[name] < 0
        if "event" not in rows:  # a view happened, though nothing was bought
            yield f"with 0 in {quoted(column)}", False, rows[name] == 0
    if "refund" in rows:
        yield "refunds (a negative price)", True, rows["refund"]


def _counted(
    rows: pl.DataFrame, sheet: Sheet, roles: Roles, wanted: Wanted
) -> tuple[pl.DataFrame, dict[str, int]]:
    """The rows that count, and a tally of the others by the first reason against them."""
    keep, unwanted, flawed = (
        pl.repeat(True, rows.height, eager=True),
        Counter[str](),
        Counter[str](),
    )
    for reason, is_flaw, applies in _objections(rows, roles, wanted):
        if count := int((applies & keep).sum()):
            (flawed if is_flaw else unwanted)[reason] = count
            keep &= ~applies.fill_null(False)
    if not keep.any():
        raise sheet.error(
            f"no event is left of {rows.height:,} rows: "
            f"{_reasons(unwanted + flawed)}. Check {flag('user_column')}, {flag('item_column')} "
            f"and {flag('events')}."
        )
    if unwanted:
        remedy = f"Name the event types that count with {flag('events')}." * (_UNDOINGS in unwanted)
        message = f"Rows that do not count: {_reasons(unwanted)}."
        sheet.notes.add("rows-unwanted", message, remedy=remedy)
    if count := flawed.total():
        sheet.notes.add(
            "rows-dropped",
            f"{count:,} of {rows.height:,} rows ({count / rows.height:.0%}) were dropped: "
            f"{_reasons(flawed)}. The results hold for the others.",
            "warning" if count >= LARGE_SHARE * (rows.height - unwanted.total()) else "note",
        )
    return rows.filter(keep), dict((unwanted + flawed).most_common())


def _reasons(tally: Counter[str]) -> str:
    return ", ".join(f"{count:,} {reason}" for reason, count in tally.most_common())


def _note_who(events: Dataset, notes: Notes) -> None:
    """Only warnings: were one user dropped for what others did, no guarantee would hold."""
    columns, rows = events.origin.columns, np.bincount(events.users)
    orders = 0 if events.baskets is None else events.baskets.max()
    has_one_each = columns.get("basket", BASKET) != BASKET and _MANY_ORDERS <= orders == len(rows)
    if is_visit(columns["user"]) or has_one_each:
        who = "line" if columns["user"] == BASKET else f"value of {quoted(columns['user'])}"
        notes.add(
            "users-are-visits",
            f"Each {who} counts as a user, and has one basket or visit. A person may have many, "
            "so a basket is what is protected, and not the person.",
            "warning",
        )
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
