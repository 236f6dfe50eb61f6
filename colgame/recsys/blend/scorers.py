"""The scorers of a blend at one date: what sells, and what goes with a user's items."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from colgame.common.arrays import Floats
from colgame.data.trial import Calendar, Rows
from colgame.evaluation.ranking_kernel import grouped
from colgame.privacy.co_occurrence import RECENT_HALF_LIFE, SPAN_WEIGHTS, CoOccurrences
from colgame.recsys.blend.model import Histories, Related, histories
from colgame.recsys.ease import gram_kernel as kernel
from colgame.recsys.ease.denoising import denoised
from colgame.recsys.ease.gram import (
    Estimated,
    as_matrix,
    pooled_gram,
    scaled_baskets,
    strongest_product,
)
from colgame.recsys.ease.shrinkage import posterior_means
from colgame.recsys.ease.weights import item_weights
from colgame.recsys.popularity import sales

HALF_LIVES = (1 / 16, RECENT_HALF_LIFE, 1.0, 8.0)  # in spans
HEAD, NEIGHBOURS, LEARNED_ITEMS = 1000, 48, 100
# Each scorer's usual weight: of the sales, then of EASE, recent neighbours, and one and two steps.
USUAL_WEIGHTS = np.array([0.15, 0.35, 0.25, -0.15, 0.55, 0.05, 0.05, 0.2])
RIDGES = np.repeat([80.0, 25.0], 4)  # how firmly each is held to that
_RECENT, _BESTSELLERS = 1, 2
_UNSOLD = np.array([[0.2], [0.3], [0.7], [3.0]], np.float32)  # added to the sales of each
_RECENT_SPANS, _REACH = 6, 10
_TRUST = 2.0  # denoising shrinks the pairs of a release, so they count double


@dataclass(frozen=True, eq=False)
class Scorers:
    """``sales`` are at each of ``HALF_LIVES``, and ``related`` come from the rows ``learned``."""

    sales: tuple[Floats, ...]
    related: tuple[Related, ...]
    learned: Rows

    @property
    def bestsellers(self) -> Floats:
        return self.sales[_BESTSELLERS]

    @property
    def log_sales(self) -> Floats:
        return np.log(np.array(self.sales) + _UNSOLD)


@dataclass(frozen=True, eq=False)
class ReadSums:
    """A release of noisy sums, and its pairs as the receiver reads them."""

    sums: CoOccurrences
    pairs: Estimated


def received(sums: CoOccurrences, own: Scorers) -> ReadSums:
    """``own`` must be from before the rows that the release will be judged on."""
    baskets = scaled_baskets(own.learned, len(sums.counts))
    return ReadSums(sums, denoised(sums, baskets, HEAD))


def scorers_of(rows: Rows, item_count: int, calendar: Calendar) -> Scorers:
    """From the rows before the calendar's cut."""
    rows = rows.take(rows.dates < calendar.cut)
    users = histories(rows, LEARNED_ITEMS)
    steps = _followers(users, item_count, calendar)
    related = (
        _ease(users.rows, item_count, ()),
        Related(_recent_neighbours(users.rows, item_count, calendar)),
        Related(steps, fading=0.5),
        Related(strongest_product(steps, steps, NEIGHBOURS), fading=0.5),
    )
    return Scorers(
        tuple(sales(rows, item_count, calendar, one) for one in HALF_LIVES), related, users.rows
    )


def with_sums(scorers: Scorers, releases: Sequence[ReadSums], back: int) -> Scorers:
    """``scorers`` with what noisy sums add to them, ``back`` spans before the cut."""
    found, item_count = list(scorers.sales), len(scorers.bestsellers)
    for sums in (one.sums for one in releases):
        if sums.recent is not None:
            unit = np.float32(sums.recent_deviation)
            means = posterior_means(sums.recent[back] / unit, scorers.bestsellers + np.float32(0.3))
            found[_RECENT] = found[_RECENT] + means * np.float32(unit / SPAN_WEIGHTS[back])
    related = _ease(scorers.learned, item_count, releases), *scorers.related[1:]
    return Scorers(tuple(found), related, scorers.learned)


def _ease(rows: Rows, item_count: int, releases: Sequence[ReadSums]) -> Related:
    estimates = [one.pairs for one in releases]
    gram = pooled_gram(scaled_baskets(rows, item_count), estimates, trust=_TRUST, head=HEAD)
    return Related(item_weights(gram, ridge=27, smoothing=3, popularity=1).strongest(NEIGHBOURS))


def _recent_neighbours(rows: Rows, item_count: int, calendar: Calendar) -> sparse.csr_array:
    """Sums of pairs, over the item's count to the power 3/4 and its neighbour's to 1/4."""
    rows = rows.take(calendar.ages(rows.dates) < _RECENT_SPANS)
    weights = np.exp2(-calendar.ages(rows.dates) / 2) / np.sqrt(np.bincount(rows.users))[rows.users]
    counts = 1 + np.bincount(rows.items, weights, item_count)[rows.items]
    shape = int(rows.users.max(initial=0)) + 1, item_count
    left, right = (
        sparse.csr_array((np.sqrt(weights) * one, (rows.users, rows.items)), shape, np.float32)
        for one in (counts**-0.75 / 8, counts**-0.25)
    )
    return strongest_product(left.T.tocsr(), right, NEIGHBOURS)


def _followers(users: Histories, item_count: int, calendar: Calendar) -> sparse.csr_array:
    """What was taken with an item or soon after it, as about the chance of that."""
    rows = users.rows
    weights = np.exp2(-calendar.ages(rows.dates).clip(max=160) / 16).astype(np.float32)
    lists = kernel.Lists(np.append(0, np.cumsum(np.bincount(rows.users))), rows.items, weights)
    holders = kernel.Lists(*grouped(rows.items, item_count), weights)
    found = kernel.strongest_followers(lists, users.later, holders, _REACH, NEIGHBOURS)
    found.values[:] /= 1 + found.values.sum(axis=1, keepdims=True)
    return as_matrix(found, item_count)
