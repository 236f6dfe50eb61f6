"""From dense scores to each user's best items, a block of users at a time."""

from collections.abc import Callable

import numpy as np

from colgame.common.arrays import NO_ITEM, Floats
from colgame.evaluation.ranking import Query, TopItems
from colgame.evaluation.ranking_kernel import first_allowed, select_dense

# A block should stay in the cache, yet have rows enough for a matrix product to be efficient.
_BLOCK_SCORES = 2**17
_FEWEST_ROWS = 64


def top_of_blocks(
    score: Callable[[slice], Floats], query: Query, count: int, step: int = 0
) -> TopItems:
    """``score(some)`` gives [``query.users[some]``, ``query.candidates``], and is overwritten.

    An item that scores -inf is never recommended. ``step`` is the number of users in a block.
    """
    places = np.empty((len(query.users), count), np.int32)
    scores = np.empty(places.shape, np.float32)
    step = step or max(_FEWEST_ROWS, _BLOCK_SCORES // max(1, len(query.candidates)))
    for first in range(0, len(places), step):
        some = slice(first, first + step)
        block = np.ascontiguousarray(score(some), np.float32)
        select_dense(block, first, query.excluded, query.places, places[some], scores[some])
    return TopItems(np.append(query.candidates, np.int32(NO_ITEM))[places], scores)


def top_of_order(item_scores: Floats, query: Query, count: int) -> TopItems:
    """The best items where all users have the same scores, which are sorted only once."""
    order = query.candidates[np.argsort(-item_scores[query.candidates], kind="stable")]
    items = first_allowed(order, query.excluded, query.item_count, count)
    return TopItems(items, np.append(item_scores, -np.inf).astype(np.float32)[items])
