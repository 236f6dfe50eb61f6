"""A blend's weights: a softmax over each user's candidates, fitted on earlier windows."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from scipy import sparse

from colgame.common.arrays import Floats, Ints, ItemLists
from colgame.evaluation.metrics import NDCG
from colgame.evaluation.ranking import Query
from colgame.evaluation.top_items import top_of_order
from colgame.recsys.blend import kernel
from colgame.recsys.ease.gram import largest, lists_of

_OFFERED = 20  # by each scorer
_NEWTON_STEPS, _CLOSE_ENOUGH = 10, 0.02
_DISCOUNTS = NDCG.worth(np.arange(1.0, NDCG.count + 1))

# A scorer's scores: by item, or as [user, item].
Scores: TypeAlias = Floats | sparse.csr_array


@dataclass(frozen=True, eq=False)
class Candidates:
    """What some scorers offer to the users of one window. Users without a hit have none.

    Attributes:
        starts: Where each user's begin.
        features: [candidate, scorer].
        worth: 0 for an item that its user did not take, and else its share in the user's NDCG.
    """

    starts: Ints
    features: Floats
    worth: Floats

    def ndcg(self, weights: Floats) -> Floats:
        """Each user's, if the candidates are ranked by these weights."""
        scores = self.features @ weights.astype(np.float32)
        return kernel.ranked_worth(self.starts, scores, self.worth, _DISCOUNTS)


@dataclass(frozen=True, eq=False)
class Shortlist:
    """One scorer's ``scores``, and its ``best`` items for each user."""

    scores: Scores
    best: sparse.csr_array


def offer_of(scores: Scores, query: Query) -> Shortlist:
    if isinstance(scores, np.ndarray):
        top = top_of_order(scores, query, _OFFERED).items
        found = ItemLists(np.append(0, np.cumsum(np.sum(top >= 0, axis=1))), top[top >= 0])
        return Shortlist(scores, _marks(found, query))
    allowed = kernel.allowed_values(lists_of(scores), query.excluded, query.places)
    entries = allowed, scores.indices, scores.indptr
    return Shortlist(scores, largest(sparse.csr_array(entries, scores.shape), _OFFERED))


def candidates_of(offers: Sequence[Shortlist], query: Query, wanted: ItemLists) -> Candidates:
    """With a few items at random too, so that weights which favour the unsold are found out."""
    anything = offer_of(np.zeros(query.item_count, np.float32), query).best
    offered, taken = sum((one.best for one in offers), anything), _marks(wanted, query)
    has_hit = sparse.diags_array((offered.multiply(taken).sum(axis=1) > 0).astype(np.float32))
    in_order = (has_hit @ offered)[:, query.candidates].sorted_indices()  # which breaks ties
    chosen = ItemLists(np.asarray(in_order.indptr, np.int64), query.candidates[in_order.indices])

    def at(scores: Scores) -> Floats:
        if isinstance(scores, np.ndarray):
            return scores[chosen.items]
        return kernel.values_at(lists_of(scores), chosen, query.item_count)

    ideal = np.cumsum(_DISCOUNTS)[np.diff(wanted.starts).clip(max=NDCG.count) - 1]
    worth = (at(taken) > 0) / ideal[in_order.tocoo().row]
    return Candidates(chosen.starts, np.column_stack([at(one.scores) for one in offers]), worth)


def fitted_weights(
    windows: Sequence[tuple[float, Candidates]], usual: Floats, ridge: Floats
) -> Floats:
    """The most likely weights, drawn by ``ridge`` towards the ``usual`` ones, by Newton's method.

    Each window comes with how much it counts.
    """
    if not sum(len(one.worth) for _, one in windows):
        return usual
    features = np.concatenate([one.features for _, one in windows])
    worth = np.concatenate([counts * one.worth for counts, one in windows])
    sizes: Ints = np.concatenate([np.diff(np.unique(one.starts)) for _, one in windows])
    starts, users = np.cumsum(sizes) - sizes, np.repeat(np.arange(len(sizes)), sizes)
    masses, taken = np.add.reduceat(worth, starts), worth @ features

    def loss_at(weights: Floats) -> tuple[float, Floats]:
        scores = features @ weights.astype(np.float32)
        highest = np.maximum.reduceat(scores, starts)
        odds = np.exp(scores - highest[users])
        sums = np.add.reduceat(odds, starts)
        penalty = ridge @ (weights - usual) ** 2 / 2
        return masses @ (np.log(sums) + highest) - taken @ weights + penalty, odds / sums[users]

    weights, (loss, chances) = usual, loss_at(usual)
    for _ in range(_NEWTON_STEPS):
        weighed = features * chances[:, None]
        means = np.add.reduceat(weighed, starts)
        slope = masses @ means - taken + ridge * (weights - usual)
        curvature = (weighed.T * masses[users]) @ features - (means.T * masses) @ means
        step = np.linalg.solve(curvature + np.diag(ridge), slope)
        while slope @ step > _CLOSE_ENOUGH and (tried := loss_at(weights - step))[0] >= loss:
            step /= 2
        if not slope @ step > _CLOSE_ENOUGH:
            break
        weights, (loss, chances) = weights - step, tried
    return weights


def _marks(lists: ItemLists, query: Query) -> sparse.csr_array:
    entries = np.ones(len(lists.items), np.float32), lists.items, lists.starts
    return sparse.csr_array(entries, (len(query.users), query.item_count), copy=True)
