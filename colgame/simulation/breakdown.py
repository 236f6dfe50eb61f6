"""What a gain means: for which items and users it holds, and whether rankings improve."""

import numpy as np

from colgame.common.arrays import Floats, Ints, ItemLists, Mask
from colgame.data.trial import HeldOut, Rows
from colgame.evaluation.metrics import NDCG, Metric, RankingMetric, Scores, predicted
from colgame.evaluation.ranking import TopItems, examination
from colgame.evaluation.user_groups import with_variants
from colgame.recsys.learner import Model

SEGMENTS = ("rare items", "popular items", "light users", "heavy users")
RANKED = 10


def breakdown(metric: Metric, model: Model, test: HeldOut) -> list[float]:
    """The metric overall and in each of ``SEGMENTS``, then NDCG, each with its variants."""
    if isinstance(metric, RankingMetric):
        parts = ranking_segments(metric, model, test)
        return [figure for part in parts for figure in with_variants(part).tolist()]
    scores, predictions = metric.scores(model, test), predicted(model, test)
    if scores is None or predictions is None:
        return []
    trained, (users, items) = test.training, test.catalogue.shape
    rare = _lower_half(np.bincount(trained.items, minlength=items)[test.rows.items])
    light = _lower_half(np.bincount(trained.users, minlength=users)[test.rows.users])
    figures = [
        with_variants(Scores(scores.values[part], scores.users[part]), metric.summary)
        for part in (np.ones_like(rare), rare, ~rare, light, ~light)
    ]
    ranked = with_variants(ndcg(test.rows, predictions, test.catalogue.scale.low))
    return list(np.ravel([*figures, ranked]).tolist())


def ndcg(test: Rows, predictions: Floats, lowest: float) -> Scores:
    """Each user's NDCG@10 when their held-out items are ranked by prediction.

    An item is worth its rating above the ``lowest`` possible one. Tied items share their ranks.
    Users with a single held-out rating, or with nothing of worth, have no ranking to judge.
    """
    worth = test.values.astype(float) - lowest
    best, reached = (_discounted(test.users, by, worth) for by in (worth, predictions))
    judged = (np.bincount(test.users) > 1) & (best > 0)
    return Scores(reached[judged] / best[judged], np.flatnonzero(judged))


def _discounted(users: Ints, scores: Floats, worth: Floats) -> Floats:
    order = np.lexsort((-scores, users))
    users, scores = users[order], scores[order]
    ranks = np.arange(len(users)) - np.searchsorted(users, users)
    discounts = np.where(ranks < RANKED, 1 / np.log2(ranks + 2), 0)
    ties = np.cumsum(np.append(False, (users[1:] != users[:-1]) | (scores[1:] != scores[:-1])))
    shared = (np.bincount(ties, discounts) / np.bincount(ties))[ties]
    return np.bincount(users, worth[order] * shared).astype(float)


def ranking_segments(metric: RankingMetric, model: Model, test: HeldOut) -> list[Scores]:
    """Overall, for rare and popular items and light and heavy users, then NDCG@10.

    The same lists are judged throughout: for rare items, only held-out rare items count as hits.
    Empty for a model that has diverged.
    """
    query, wanted = examination(test)
    top = metric.at(max(metric.count, NDCG.count)).top_items(model, test)
    if top is None:
        return []

    def judged(by: RankingMetric, counted: Mask) -> Scores:
        first = TopItems(top.items[:, : by.count], top.scores[:, : by.count])
        starts = np.append(0, np.cumsum(counted))[wanted.starts]
        values = by.judge(first, ItemLists(starts, wanted.items[counted]), query.item_count)
        return Scores(values[~np.isnan(values)], query.users[~np.isnan(values)])

    rare = _lower_half(np.bincount(test.training.items, minlength=query.item_count)[wanted.items])
    light = np.repeat(_lower_half(np.diff(query.history.starts)), np.diff(wanted.starts))
    every = np.ones_like(rare)
    parts = [judged(metric, counted) for counted in (every, rare, ~rare, light, ~light)]
    return [*parts, judged(NDCG, every)]


def _lower_half(counts: Ints) -> Mask:
    return counts <= np.median(counts)
