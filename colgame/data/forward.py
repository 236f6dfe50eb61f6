"""Testing forward in time: where the cuts lie, and what is known at one."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from colgame.common.arrays import Ints, Mask
from colgame.data.dataset import DAY, Dataset, History
from colgame.data.trial import Calendar, Rows

# The share of the rows that one round of repeats tests, and the most that one window holds.
TESTED_SHARE, WINDOW_SHARE = 0.2, 0.1
_MOST_COUNTED = 1000  # of one user's rows, so that a robot does not move the cuts


class Window(NamedTuple):
    """The times from ``cut`` up to, but not including, ``end``."""

    cut: int
    end: int


def windows_of(parties: Sequence[Dataset], repeats: int, rounds: int = 1) -> tuple[Window, ...]:
    """One for each repeat of each round, oldest first, and ending where the first log ends.

    With fewer dates than windows, some come more than once. With too few to learn from, none.
    One log is dealt anew in each repeat, so within a round its windows can overlap, and be longer.
    """
    dated = [(one.users, one.times) for one in parties if one.times is not None]
    end = min(int(times.max()) for _, times in dated) + 1
    if any(times.min() >= end for _, times in dated):
        return ()
    count = repeats * rounds
    step = min(WINDOW_SHARE, TESTED_SHARE / repeats)
    shares = 1 - step * np.arange(count, 0, -1)
    cuts = np.max([quantiles(u[t < end], t[t < end], shares) for u, t in dated], axis=0)
    cuts = np.unique(cuts[cuts > max(times.min() for _, times in dated)])
    distinct = [Window(*ends) for ends in pairwise([*cuts.tolist(), end])]
    windows = [distinct[n * len(distinct) // count] for n in range(count) if distinct]
    further = int(WINDOW_SHARE / step - 0.01) if len(parties) == 1 else 0
    return tuple(
        Window(one.cut, windows[n + min(further, repeats - 1 - n % repeats)].end)
        for n, one in enumerate(windows)
    )


def quantiles(users: Ints, times: Ints, shares: ArrayLike) -> Ints:
    """The times before which these shares of the rows lie."""
    weights = np.minimum(1, _MOST_COUNTED / np.bincount(users)[users])
    return np.asarray(
        np.quantile(times, np.asarray(shares, float), method="inverted_cdf", weights=weights)
    )


def calendar_at(rows: Rows, cut: int) -> Calendar:
    """With the time that the last tenth of the rows before ``cut`` took as its span."""
    past = rows.take(rows.dates < cut)
    [start] = quantiles(past.users, past.dates, [1 - WINDOW_SHARE])
    return Calendar(cut, cut - int(start))


def as_of(rows: Rows, cut: int, history: History | None) -> Rows:
    """``rows`` with the weights that they had at ``cut``, before any later repeat raised them."""
    if history is None:
        return rows
    values, past = np.where(rows.dates < cut, np.float32(0), rows.values), history.times < cut
    np.maximum.at(values, history.rows[past], history.values[past])
    return replace(rows, values=values)


def has_past(users: Ints, times: Ints, cut: int) -> Mask:
    """For each row, whether its user has a row before ``cut``."""
    return np.asarray(np.bincount(users, times < cut)[users] > 0)


def by_arrival(numbers: Ints, times: Ints, cut: int) -> tuple[NDArray[np.int32], int]:
    """Users or items numbered as they first appear, and how many did so before ``cut``.

    All later ones share the next number. So no number tells the future, and a user has the same
    one at every cut.
    """
    firsts = np.full(numbers.max() + 1, cut, np.int64)
    np.minimum.at(firsts, numbers, times)
    known = int(np.sum(firsts < cut))
    ranks = np.empty(len(firsts), np.int32)
    ranks[np.argsort(firsts, kind="stable")] = np.arange(len(firsts)).clip(max=known)
    return ranks[numbers], known


def day_of(time: int) -> str:
    """As in 2024-01-31."""
    return str(np.datetime64(time // DAY, "D"))
