"""For which items and users a gain in a ranking metric holds."""

import numpy as np

from colgame.common.arrays import Ints, ItemLists, Mask
from colgame.data.trial import HeldOut
from colgame.evaluation.metrics import NDCG, RankingMetric, Scores
from colgame.evaluation.ranking import TopItems, examination
from colgame.recsys.learner import Model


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
