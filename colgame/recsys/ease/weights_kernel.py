"""Compiled loops that lay out EASE's matrix and rank with its weights."""

import numpy as np

from colgame.common.arrays import NO_ITEM, Floats, Ints, ItemLists
from colgame.common.compiled import compiled
from colgame.evaluation.ranking_kernel import offer, offer_row
from colgame.recsys.ease.gram_kernel import Neighbours, gather_row
from colgame.recsys.lanes import Size, prefetch

_AHEAD = 4  # how many of the next user's items have their neighbours fetched early


@compiled
def lay_out(
    direct: Floats, paths: Floats, smoothing: np.float32, popular: Floats, matrix: Floats
) -> None:
    """Below the diagonal, ``direct`` + ``smoothing`` ``paths`` + ``popular`` ``popular``'."""
    for row in range(len(matrix)):
        target, first, second, own = matrix[row], direct[row], paths[row], popular[row]
        for column in range(row):
            target[column] = first[column] + smoothing * second[column] + own * popular[column]


@compiled
def rank(
    head: Floats,
    tail: Neighbours,
    pulls: Floats,
    popularity: Floats,
    history: ItemLists,
    excluded: ItemLists,
    place_of: Ints,
    places: Ints,
    scores: Floats,
    width: Size,
) -> None:
    """Fill each user's ``places`` and ``scores``. Items are numbered by falling popularity.

    ``width`` is that of a ``tail`` that is in use.
    """
    size, rows = len(popularity), np.empty(len(history.items), np.int32)
    near, far = np.empty(len(head), np.float32), np.zeros(size, np.float32)
    touched, settled = np.empty(size + 1, np.int32), np.full(size, -1, np.int32)
    barred = np.where(place_of[: len(head)] == NO_ITEM, np.float32(-np.inf), np.float32(0))
    for user in range(len(places)):
        best, marks = places[user], scores[user]
        own = history.items[history.starts[user] : history.starts[user + 1]]
        pull, count, used = np.float32(0), 0, 0
        for item in own:
            pull += pulls[item]
            if tail.counts[item]:
                count = gather_row(tail, item, 1.0, far, touched, count)
            if item < len(head):
                rows[used] = item
                used += 1
        following = history.starts[user + 1]
        for item in history.items[following : following + _AHEAD]:
            prefetch((tail.items, tail.values), item, (width, width))
        dense = len(head) if used else 0  # without a row of the head, all scores are sparse
        for other in range(dense):
            near[other] = barred[other] + pull * popularity[other]
        _add_rows(head, rows[:used], near)
        for item in excluded.items[excluded.starts[user] : excluded.starts[user + 1]]:
            settled[item] = user
            if item < dense:
                near[item] = -np.inf
        if dense:
            for item in touched[:count]:
                if item < dense:
                    near[item] += far[item]
            offer_row(best, marks, near, place_of)
        for item in touched[:count]:
            score, far[item] = far[item] + pull * popularity[item], 0
            if score >= marks[-1] and item >= dense:
                if settled[item] != user and place_of[item] != NO_ITEM:
                    offer(best, marks, place_of[item], score)
                settled[item] = user
        for item in range(dense, size):  # those that have only their popularity
            score = pull * popularity[item]
            if score < marks[-1]:
                break
            if settled[item] != user and place_of[item] != NO_ITEM:
                offer(best, marks, place_of[item], score)


@compiled
def _add_rows(matrix: Floats, rows: Ints, sums: Floats) -> None:
    """Four at a time, which keeps more fetches from memory under way."""
    whole = len(rows) // 4 * 4
    for at in range(0, whole, 4):
        a, b = matrix[rows[at]], matrix[rows[at + 1]]
        c, d = matrix[rows[at + 2]], matrix[rows[at + 3]]
        for column in range(len(sums)):
            sums[column] = sums[column] + a[column] + b[column] + c[column] + d[column]
    for row in rows[whole:]:
        a = matrix[row]
        for column in range(len(sums)):
            sums[column] += a[column]
