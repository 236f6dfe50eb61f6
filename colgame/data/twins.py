"""Ratings that several parties hold, as with common customers or overlapping exports.

Held out at one party and trained on at another, such a rating would give the answer away.
"""

from collections.abc import Sequence

import numpy as np

from colgame.common.arrays import Floats, Ints
from colgame.data.matching import common_numbering
from colgame.data.ratings import Ratings

_FEWEST = 20


def find_twins(data: Sequence[Ratings]) -> Ints | None:
    """For each row of all parties, the first row with the same user ID, item ID and value.

    None where they are no more than chance: files that both count their users from 1 have many
    pairs in common, but agree on their values only by luck.
    """
    users, user_count = common_numbering([(one.users, one.user_ids) for one in data])
    items, item_count = common_numbering([(one.items, one.item_ids) for one in data])
    if user_count == sum(len(one.user_ids) for one in data):
        return None
    pairs = users.astype(np.int64) * item_count + items
    values = np.concatenate([one.values for one in data])
    order = np.lexsort((values, pairs))
    same_pair = np.diff(pairs[order]) == 0
    same_rating = same_pair & (np.diff(values[order]) == 0)
    if same_rating.sum() < max(_FEWEST, same_pair.sum() * (1 + _luck(values)) / 2):
        return None
    starts = np.append(True, ~same_rating)
    twins = np.empty(len(order), np.int32)
    twins[order] = order[starts][np.cumsum(starts) - 1]
    return twins


def _luck(values: Floats) -> float:
    """How often two ratings drawn at random are equal."""
    return float(np.sum((np.unique_counts(values).counts / len(values)) ** 2))
