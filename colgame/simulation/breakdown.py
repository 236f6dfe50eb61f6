"""What a gain means: for which items and users it holds, and whether rankings improve."""

import numpy as np

from colgame.common.arrays import Floats, Ints, Mask
from colgame.data.trial import HeldOut, Rows
from colgame.evaluation.metrics import Metric, RankingMetric, Scores, predicted
from colgame.evaluation.user_groups import with_variants
from colgame.recsys.learner import Model
from colgame.simulation.ranking_breakdown import ranking_segments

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
    rare = _scarcer_half(test.training.items, test.rows.items, test.catalogue.item_count)
    light = _scarcer_half(test.training.users, test.rows.users, test.catalogue.user_count)
    figures = [
        with_variants(Scores(scores.values[part], scores.users[part]), metric.summary)
        for part in (np.ones_like(rare), rare, ~rare, light, ~light)
    ]
    ranked = with_variants(ndcg(test.rows, predictions, test.catalogue.scale.low))
    return list(np.ravel([*figures, ranked]).tolist())


def _scarcer_half(trained: Ints, tested: Ints, count: int) -> Mask:
    """The half of the test rows whose user or item has fewer of the party's training rows."""
    counts = np.bincount(trained, minlength=count)[tested]
    return counts <= np.median(counts)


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
