"""A fitted blend, as plain arrays. It needs none of the data that it came from.

For a user, item j scores

    base_j + sum over ``related`` of weight * log(1 + 500 * sum over i of p_i neighbours_ij),

where p is the user's *profile*: their latest items, each at its weight times ``fading`` to the
number of items that came later, and scaled to sum to 1.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy import sparse

from colgame.common.arrays import Floats, Ints
from colgame.data.trial import Rows
from colgame.evaluation.ranking import Query, TopItems

SHARPNESS = 500
PROFILE_ITEMS = 50
_FADED = 1e-3
_BATCH, _BLOCK = 512, 32  # users whose scores are held at once: sparse, and dense


class Histories(NamedTuple):
    """Each user's latest rows, oldest first.

    Attributes:
        later: For each row, how many of its user's came later. The rows of one basket tie.
    """

    rows: Rows
    later: Ints

    def between(self, first: int, count: int) -> "Histories":
        """Those of ``count`` users from ``first`` on, who are numbered from 0."""
        some = slice(*np.searchsorted(self.rows.users, [first, first + count]))
        rows = self.rows.take(some)
        return Histories(replace(rows, users=rows.users - np.int32(first)), self.later[some])

    def profiles(self, fading: float, shape: tuple[int, int]) -> sparse.csr_array:
        faded = fading**self.later
        rows = self.rows.take(faded > _FADED)
        weights = rows.values * faded[faded > _FADED]
        weights /= np.bincount(rows.users, weights)[rows.users]
        return sparse.csr_array((weights, (rows.users, rows.items)), shape, np.float32)


def histories(rows: Rows, most: int) -> Histories:
    """At most ``most`` rows of each user, which bounds the work that a robot makes."""
    rows = rows.take(np.lexsort((rows.items, rows.dates, rows.users)))
    ends = np.cumsum(np.bincount(rows.users))[rows.users]
    is_last = (np.diff(rows.users, append=-1) != 0) | (np.diff(rows.dates, append=0) != 0)
    later = ends - 1 - np.flatnonzero(is_last)[np.cumsum(is_last) - is_last]
    kept = ends - np.arange(len(rows)) <= most
    return Histories(rows.take(kept), later[kept])


def histories_in(query: Query) -> Histories:
    """With users numbered by their place in the query."""
    users = np.repeat(np.arange(len(query.users), dtype=np.int32), np.diff(query.history.starts))
    return histories(Rows(users, query.history.items, query.weights, query.times), PROFILE_ITEMS)


@dataclass(frozen=True, eq=False)
class Related:
    """A scorer that goes from a user's items to their ``neighbours``, [item, item]."""

    neighbours: sparse.csr_array
    fading: float = 1.0

    def scores(self, users: Histories, count: int) -> sparse.csr_array:
        """[user, item], for ``count`` users."""
        found = users.profiles(self.fading, (count, self.neighbours.shape[0])) @ self.neighbours
        found.data = np.log1p(SHARPNESS * found.data)
        return found


@dataclass(frozen=True, eq=False)
class Blended:
    """A ``Ranker``.

    Attributes:
        base: What each item scores for everybody, by its sales.
        related: Each further scorer, with its weight.
        bestsellers: The scores for somebody who has no item yet.
        uses_releases: Whether what it was sent helped, and so is in it.
    """

    base: Floats
    related: tuple[tuple[float, Related], ...]
    bestsellers: Floats
    uses_releases: bool = False

    def top(self, query: Query, count: int) -> TopItems:
        from colgame.evaluation.top_items import top_of_blocks  # loads Numba

        base, users = self.base[query.candidates], histories_in(query)
        related = [
            (weight, Related(one.neighbours[:, query.candidates], one.fading))
            for weight, one in self.related
        ]

        @lru_cache(1)
        def batch(number: int) -> sparse.csr_array:
            return _personal(related, users.between(number * _BATCH, _BATCH), _BATCH, len(base))

        def scores(some: slice) -> Floats:
            number, first = divmod(some.start, _BATCH)
            block = batch(number)[first : first + len(query.users[some])].toarray()
            block += base
            return block

        return top_of_blocks(scores, query, count, _BLOCK)


def _personal(
    related: Sequence[tuple[float, Related]], users: Histories, *shape: int
) -> sparse.csr_array:
    parts = (np.float32(weight) * one.scores(users, shape[0]) for weight, one in related)
    return sum(parts, sparse.csr_array(shape, dtype=np.float32))
