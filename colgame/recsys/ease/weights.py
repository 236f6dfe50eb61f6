"""EASE's weights from item to item (Steck, 2019), and the ranking that they give.

With H = G + smoothing G D^-1 G + popularity M + ridge I and P = H^-1, item i adds
B_ij = -P_ij / P_jj to the score of item j. M is what G would be if items occurred together by
popularity alone.

That is exact in the head. To first order B_ij = P_ii H_ij, which pairs with an item of the tail
get, times a factor that the least popular items of the head show.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from colgame.common.arrays import NO_ITEM, Floats, Ints, ItemLists
from colgame.evaluation.ranking import Query, TopItems, positions
from colgame.recsys.ease import weights_kernel as kernel
from colgame.recsys.ease.gram import NEIGHBOURS, Gram, as_matrix, largest
from colgame.recsys.ease.gram_kernel import Neighbours
from colgame.recsys.ease.inverse import invert
from colgame.recsys.lanes import Size

_SAMPLED_ROWS = 128
_TINY = 1e-12


@dataclass(frozen=True, eq=False)
class ItemWeights:
    """A ``Ranker``. Items are numbered by their place in ``order``.

    Attributes:
        head: B among the first items.
        tail: The largest of B's other entries.
        pulls: How much of every item's ``popularity`` an item adds besides.
    """

    order: Ints
    head: Floats
    tail: Neighbours
    pulls: Floats
    popularity: Floats

    def top(self, query: Query, count: int) -> TopItems:
        numbers = positions(self.order, len(self.order))
        history, excluded = (
            ItemLists(lists.starts, numbers[lists.items])
            for lists in (query.history, query.excluded)
        )
        places = np.full((len(query.users), count), NO_ITEM, np.int32)
        scores = np.full(places.shape, -np.inf, np.float32)
        weights = (self.head, self.tail, self.pulls, self.popularity)
        asked = history, excluded, query.places[self.order]
        kernel.rank(*weights, *asked, places, scores, Size(NEIGHBOURS))
        return TopItems(np.append(query.candidates, np.int32(NO_ITEM))[places], scores)

    def strongest(self, width: int) -> sparse.csr_array:
        """The largest weights from each item, as [item, item] in the catalogue's numbering."""
        head = largest(sparse.csr_array(self.head.clip(0)), width)
        head.resize(len(self.order), len(self.order))
        places = positions(self.order, len(self.order))
        return largest(head + as_matrix(self.tail, len(places)), width)[places][:, places]


def item_weights(gram: Gram, *, ridge: float, smoothing: float, popularity: float) -> ItemWeights:
    size, dense = len(gram.order), len(gram.direct)
    share = popularity * gram.degrees.sum() / max(float(gram.diagonal.sum()) ** 2, _TINY)
    popular = (np.sqrt(share) * gram.diagonal).astype(np.float32)
    diagonal = (1 + popularity) * gram.diagonal
    diagonal[:dense] += smoothing * gram.paths.diagonal()
    head = np.empty_like(gram.direct)
    while True:
        kernel.lay_out(gram.direct, gram.paths, np.float32(smoothing), popular, head)
        np.fill_diagonal(head, diagonal[:dense] + ridge)
        if invert(head):
            break
        ridge *= 3  # what is read from a noisy release need not be positive definite
    own = np.append(head.diagonal(), 1 / (diagonal[dense:] + ridge))
    head *= -1 / own[:dense]
    np.fill_diagonal(head, 0)
    pulls = np.zeros(size, np.float32)
    if gram.tail is None:
        tail = Neighbours(np.zeros(size, "i4"), np.zeros((size, 0), "i4"), np.zeros((size, 0), "f"))
    else:
        own *= _first_order_factor(gram, smoothing, head, own)
        values = own[:, None] * (gram.tail.direct + np.float32(smoothing) * gram.tail.paths)
        tail = Neighbours(gram.tail.counts, gram.tail.neighbours, values)
        pulls[dense:] = (own * popular)[dense:]
    # An item that training never met has no weights, and leaves its user to popularity.
    pulls += _TINY
    return ItemWeights(gram.order, head, tail, pulls, popular)


def _first_order_factor(gram: Gram, smoothing: float, head: Floats, own: Floats) -> float:
    """Least squares of B_ij on P_ii H_ij, over the largest entries of the head's last rows."""
    rows = slice(max(0, len(head) - _SAMPLED_ROWS), len(head))
    first_order = own[rows, None] * (gram.direct[rows] + smoothing * gram.paths[rows])
    np.fill_diagonal(first_order[:, rows], 0)
    floors = np.sort(first_order, axis=1)[:, -min(NEIGHBOURS, len(head)), None]
    first_order *= first_order >= floors
    fit = np.sum(first_order * head[rows]) + _TINY
    return float(np.clip(fit / (np.sum(first_order**2) + _TINY), 0, 1))
