"""Compiled loops that pick the best items and mark the hits.

A *place* is a position in ``Query.candidates``. Of two equal scores, the lower place wins.
"""

import numpy as np
from numpy.typing import NDArray

from colgame.common.arrays import Floats, Ints, Mask
from colgame.common.compiled import compiled
from colgame.evaluation.ranking import NO_ITEM, ItemLists


@compiled
def offer(places: Ints, scores: Floats, place: int, score: float) -> None:
    """Put an item into one user's list, best first, if it belongs there.

    Start from ``NO_ITEM`` and -inf. Skip the call where ``score < scores[-1]``, for speed.
    """
    rank = len(scores)
    while rank and (
        score > scores[rank - 1] or (score == scores[rank - 1] and place < places[rank - 1])
    ):
        if rank < len(scores):
            places[rank], scores[rank] = places[rank - 1], scores[rank - 1]
        rank -= 1
    if rank < len(scores):
        places[rank], scores[rank] = place, score


@compiled
def select_dense(
    block: Floats, first: int, excluded: ItemLists, place_of: Ints, places: Ints, scores: Floats
) -> None:
    """Fill ``places`` and ``scores`` from ``block``, whose row 0 is user ``first`` of the query."""
    places[:], scores[:] = NO_ITEM, -np.inf
    for user in range(len(block)):
        row = block[user]
        for item in excluded.items[
            excluded.starts[first + user] : excluded.starts[first + user + 1]
        ]:
            if place_of[item] != NO_ITEM:
                row[place_of[item]] = -np.inf
        floor = scores[user, -1]
        for place in range(len(row)):
            if not row[place] <= floor:
                score = np.inf if np.isnan(row[place]) else row[place]
                offer(places[user], scores[user], place, score)
                floor = scores[user, -1]


@compiled
def grouped(lists: Ints, items: Ints, count: int) -> tuple[NDArray[np.int64], NDArray[np.int32]]:
    """``items`` by the list that each belongs to; one whose list is negative is left out."""
    starts = np.zeros(count + 2, np.int64)
    for number in lists:
        if number >= 0:
            starts[number + 2] += 1
    starts = np.cumsum(starts)
    sorted_items = np.empty(starts[-1], np.int32)
    for row, number in enumerate(lists):
        if number >= 0:
            sorted_items[starts[number + 1]] = items[row]
            starts[number + 1] += 1
    return starts[:-1], sorted_items


@compiled
def hits(top: Ints, wanted: ItemLists, item_count: int) -> Mask:
    """For each entry of ``top``, whether it is in its user's list."""
    found = np.zeros(top.shape, np.bool_)
    wanted_by = np.full(item_count, -1, np.int32)
    for user in range(len(top)):
        for row in range(wanted.starts[user], wanted.starts[user + 1]):
            wanted_by[wanted.items[row]] = user
        for rank in range(top.shape[1]):
            item = top[user, rank]
            found[user, rank] = item != NO_ITEM and wanted_by[item] == user
    return found
