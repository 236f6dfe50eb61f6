"""What a ranking model is asked, what it answers, and what the answer is held against."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from colgame.common.arrays import NO_ITEM, Ints, ItemLists
from colgame.common.streams import stream
from colgame.data.trial import HeldOut, Rows, joined


@dataclass(frozen=True, eq=False)
class Query:
    """Whom to recommend to, and from what. It tells nothing of the items that are held out.

    Attributes:
        history: For each of ``users``, the items that the user has in training.
        weights: For each of ``history.items``, the weight of that pair.
        excluded: For each of ``users``, the items not to recommend, ``history`` among them.
        candidates: The party's catalogue, shuffled. Of two equal scores the earlier one wins.
        times: For each of ``history.items`` its date, in a test forward in time.
    """

    users: NDArray[np.int32]
    history: ItemLists
    weights: NDArray[np.float32]
    excluded: ItemLists
    candidates: NDArray[np.int32]
    item_count: int
    times: Ints | None = None

    @cached_property
    def places(self) -> NDArray[np.int32]:
        """For each item its position in ``candidates``, or ``NO_ITEM``."""
        return positions(self.candidates, self.item_count)


@dataclass(frozen=True, eq=False)
class TopItems:
    """[user of the query, rank], the best first. A short list ends in ``NO_ITEM`` and -inf."""

    items: NDArray[np.int32]
    scores: NDArray[np.float32]

    @property
    def diverged(self) -> bool:
        return not (self.scores < np.inf).all()


class Ranker(Protocol):
    """A model of events. ``top_items.top_of_blocks`` makes one from any dense scores."""

    def top(self, query: Query, count: int) -> TopItems: ...


def query_for(
    users: Ints,
    training: Rows,
    candidates: Ints,
    shape: tuple[int, int],
    rng: np.random.Generator,
    skipped: Rows | None = None,
) -> Query:
    """Ask for ``candidates`` that ``users`` have neither in ``training`` nor in ``skipped``."""
    starts, order = _by_user(training, users, shape[0])
    excluded = history = ItemLists(starts, training.items[order])
    if skipped is not None:
        excluded = item_lists(joined([training, skipped]), users, shape[0])
    shuffled = rng.permutation(candidates).astype(np.int32)
    weights, times = training.values[order], training.take(order).times
    return Query(users.astype(np.int32), history, weights, excluded, shuffled, shape[1], times)


def item_lists(rows: Rows, users: Ints, user_count: int) -> ItemLists:
    """The items that each of ``users`` has in ``rows``, in linear time."""
    starts, order = _by_user(rows, users, user_count)
    return ItemLists(starts, rows.items[order])


def _by_user(rows: Rows, users: Ints, user_count: int) -> tuple[NDArray[np.int64], Ints]:
    from colgame.evaluation.ranking_kernel import grouped

    return grouped(positions(users, user_count)[rows.users], len(users))


def positions(chosen: Ints, count: int) -> NDArray[np.int32]:
    """For each number below ``count`` its position in ``chosen``, or -1."""
    found = np.full(count, NO_ITEM, np.int32)
    found[chosen] = np.arange(len(chosen))
    return found


_examined: WeakKeyDictionary[HeldOut, tuple[Query, ItemLists]] = WeakKeyDictionary()


def examination(held_out: HeldOut) -> tuple[Query, ItemLists]:
    """The query for all users with a training item and a held-out one, and the right answers."""
    if held_out not in _examined:
        training, rows, skipped = held_out.training, held_out.rows, held_out.skipped
        user_count, _ = shape = held_out.catalogue.shape
        users = np.intersect1d(
            _present([training.users], user_count),
            _present([rows.users], user_count),
            assume_unique=True,
        )
        rng = stream(*held_out.stream_key, "ties")
        query = query_for(users, training, _offered(held_out), shape, rng, skipped)
        _examined[held_out] = query, item_lists(rows, users, user_count)
    return _examined[held_out]


def _offered(held_out: HeldOut) -> Ints:
    catalogue, training = held_out.catalogue, held_out.training
    if held_out.one_shop:
        return np.flatnonzero(np.arange(catalogue.item_count) != catalogue.unknown_item)
    parts = [training] if catalogue.calendar else [training, held_out.rows, held_out.skipped]
    return _present([part.items for part in parts if part is not None], catalogue.item_count)


def _present(columns: Sequence[Ints], count: int) -> Ints:
    return np.flatnonzero(sum(np.bincount(column, minlength=count) for column in columns))
