"""One order for the rows, and one rating for each pair."""

from dataclasses import replace

import numpy as np
import polars as pl
from numpy.typing import NDArray

from colgame.common.arrays import Ints, Mask
from colgame.data.dataset import Dataset
from colgame.data.reading.sheet import Notes


def canonical(ratings: Dataset, notes: Notes) -> Dataset:
    """Rows sorted by user, item and party. Of repeats the latest is kept, or else the last."""
    keys = ratings.users.astype(np.int64)
    keys *= len(ratings.item_ids)
    keys += ratings.items
    if ratings.parties is not None:
        keys *= len(ratings.party_ids)
        keys += ratings.parties
    order = _sort(keys)
    is_last = np.append(keys[1:] != keys[:-1], True)
    if ratings.feedback == "events":
        return _merged(ratings, order, np.flatnonzero(np.roll(is_last, 1)))
    if not is_last.all():
        _put_latest_last(order, keys, ~is_last, ratings)
        order = order[is_last]
        rule = "last in the data" if ratings.times is None else "latest"
        notes.count(
            "rows-dropped",
            f"Repeated ratings of an item by the same user dropped: {{}}. The {rule} was kept.",
            len(keys) - len(order),
        )
    del keys
    return ratings.subset(order)


def _merged(events: Dataset, order: Ints, starts: Ints) -> Dataset:
    """One row for each pair, with its greatest weight, its first time and its first basket."""
    if len(starts) == len(order):
        return events.subset(order)
    times, baskets = (
        None if column is None else np.minimum.reduceat(column[order], starts)
        for column in (events.times, events.baskets)
    )
    history = None
    if events.times is not None:
        pairs = np.empty(len(order), np.int32)
        pairs[order] = np.repeat(np.arange(len(starts)), np.diff(starts, append=len(order)))
        history = replace(events.events(), rows=pairs[events.events().rows])
    values = np.maximum.reduceat(events.values[order], starts)
    merged = replace(events, history=None).subset(order[starts])
    return replace(merged, values=values, times=times, baskets=baskets, history=history)


def _sort(keys: NDArray[np.int64]) -> Ints:
    """Sort ``keys`` in place, and return the stable order that does so."""
    bits = len(keys).bit_length()
    if int(keys.max()).bit_length() + bits > 63:
        order = np.argsort(keys, kind="stable")
        keys[:] = keys[order]
        return order
    # With its row number in the low bits of each key, a plain sort does it, many times faster.
    keys <<= bits
    keys |= np.arange(len(keys))
    keys.sort()
    order = keys & (2**bits - 1)
    keys >>= bits
    return order


def _put_latest_last(
    order: Ints, keys: Ints, has_next: NDArray[np.bool_], ratings: Dataset
) -> None:
    if ratings.times is not None:
        repeated = np.flatnonzero(has_next | np.roll(has_next, 1))
        rows = order[repeated]
        order[repeated] = rows[np.lexsort((ratings.times[rows], keys[repeated]))]


def only(ratings: Dataset, keep: Mask) -> Dataset:
    """These rows, and only the users and items that have one."""
    kept = ratings.subset(keep)
    users, user_ids = _renumbered(kept.users, kept.user_ids)
    items, item_ids = _renumbered(kept.items, kept.item_ids)
    return replace(kept, users=users, items=items, user_ids=user_ids, item_ids=item_ids)


def _renumbered(numbers: Ints, ids: pl.Series) -> tuple[NDArray[np.int32], pl.Series]:
    used = np.bincount(numbers, minlength=len(ids)) > 0
    return (np.cumsum(used, dtype=np.int32) - 1)[numbers], ids.filter(used)
