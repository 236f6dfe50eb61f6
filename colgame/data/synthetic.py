"""Synthetic ratings and events shaped like real ones, with long tails and shared tastes."""

import numpy as np
import polars as pl

from colgame.common.arrays import Floats, Ints
from colgame.common.errors import ColgameError
from colgame.common.streams import stream
from colgame.data.dataset import Dataset

_MEAN, _USER_BIAS, _ITEM_BIAS, _NOISE = 3.55, 0.4, 0.45, 0.72
_TASTES = np.array([0.42, 0.3, 0.22, 0.15], np.float32)
_CHUNK = 2**20
_SHELF, _LOYALTY, _YEAR = 10, 0.4, 365 * 86_400
_START = 1_704_067_200  # 1 January 2024


def synthetic_ratings(
    *, users: int = 750, items: int = 1200, ratings: int = 60_000, seed: int = 0
) -> Dataset:
    """Exactly ``ratings`` whole stars from 1 to 5, at most one for each pair."""
    if ratings > users * items // 2:
        raise ColgameError(f"{ratings:,} ratings are too many for {users} users and {items} items.")
    rng = stream(seed, "synthetic")
    pairs = _pairs(rng.lognormal(0, 0.9, users), rng.lognormal(0, 1.3, items), ratings, rng)
    user_numbers, item_numbers = (pairs // items).astype(np.int32), (pairs % items).astype(np.int32)
    del pairs

    user_biases, item_biases = rng.normal(0, _USER_BIAS, users), rng.normal(0, _ITEM_BIAS, items)
    tastes = rng.standard_normal((users, len(_TASTES)), np.float32) * _TASTES
    traits = rng.standard_normal((items, len(_TASTES)), np.float32)
    values = np.empty(ratings, np.float32)
    for first in range(0, ratings, _CHUNK):
        user, item = user_numbers[first : first + _CHUNK], item_numbers[first : first + _CHUNK]
        liking = user_biases[user] + item_biases[item] + (tastes[user] * traits[item]).sum(axis=1)
        values[first : first + _CHUNK] = np.rint(rng.normal(_MEAN + liking, _NOISE)).clip(1, 5)
    return Dataset(
        name="the synthetic example",
        users=user_numbers,
        items=item_numbers,
        values=values,
        user_ids=_ids("u", users),
        item_ids=_ids("i", items),
        scale=(1.0, 5.0),
    )


def synthetic_events(
    *, users: int = 30_000, items: int = 800, events: int = 200_000, seed: int = 0
) -> Dataset:
    """A shop's log, of about ``events`` purchases with their times, as distinct pairs.

    Items stand on shelves of about ten. A customer has two favourite shelves, and takes a
    bestseller from anywhere otherwise. Which items share a shelf shows only in many baskets.
    """
    rng = stream(seed, "synthetic events")
    activity, popularity = rng.lognormal(0, 0.7, users), rng.lognormal(0, 1.0, items)
    buyers = np.repeat(np.arange(users), rng.multinomial(events, activity / activity.sum()))
    # Laid end to end by popularity, the items cover [0, 1), and a shelf is a stretch of that.
    ends = np.cumsum(popularity) / popularity.sum()
    edges = np.concatenate([[0], ends[_SHELF - 1 : -1 : _SHELF], [1]])
    favourites = np.searchsorted(edges, rng.random((users, 2)), side="right") - 1
    shelves = favourites[buyers, rng.integers(2, size=events)]
    places = rng.random(events)
    on_shelf = edges[shelves] + places * np.diff(edges)[shelves]
    places = np.where(rng.random(events) < _LOYALTY, on_shelf, places)
    bought = rng.permutation(items)[np.searchsorted(ends[:-1], places)]
    pairs = np.unique(buyers * items + bought)
    customers, user_numbers = np.unique(pairs // items, return_inverse=True)
    return Dataset(
        name="the synthetic shop",
        users=user_numbers.astype(np.int32),
        items=(pairs % items).astype(np.int32),
        values=np.ones(len(pairs), np.float32),
        user_ids=_ids("u", len(customers)),
        item_ids=_ids("i", items),
        scale=(0.0, 1.0),
        times=_START + rng.integers(_YEAR, size=len(pairs)),
        feedback="events",
    )


def _pairs(activity: Floats, popularity: Floats, count: int, rng: np.random.Generator) -> Ints:
    """``count`` distinct values of user * items + item, ascending."""
    pairs = np.empty(0, np.int64)
    while missing := count - len(pairs):
        draws = missing + missing // 4 + 100
        users = np.repeat(
            np.arange(len(activity)), rng.multinomial(draws, activity / activity.sum())
        )
        items = np.repeat(
            np.arange(len(popularity), dtype=np.int32),
            rng.multinomial(draws, popularity / popularity.sum()),
        )
        rng.shuffle(items)
        pairs = np.concatenate([pairs, users * len(popularity) + items])
        pairs.sort()
        pairs = pairs[np.append(True, pairs[1:] != pairs[:-1])]
        if len(pairs) > count:
            pairs = np.delete(pairs, rng.choice(len(pairs), len(pairs) - count, replace=False))
    return pairs


def _ids(prefix: str, count: int) -> pl.Series:
    """Padded, so that they sort as their numbers do."""
    return prefix + pl.Series(np.arange(count)).cast(pl.String).str.zfill(len(str(count)))
