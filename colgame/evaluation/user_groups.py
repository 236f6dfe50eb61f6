"""The luck of the sample: how far a figure moves when one group of users counts for less.

This is the delete-a-group jackknife (Kott 2001), with a group's weight halved instead of dropped,
so that no variant is left without rows. A user is in the same random group in every repeat and for
every model, so variants can be subtracted and divided as the figures themselves are.
"""

from collections.abc import Callable
from functools import lru_cache

import numpy as np

from colgame.common.arrays import Floats, Ints
from colgame.common.intervals import LIGHTER_BY, Estimate, sampling_error
from colgame.common.streams import stream
from colgame.curves.gain import gain
from colgame.evaluation.metrics import Metric, RowMetric, Scores, auc

GROUPS = 32
_GROUPS_FOR_ONE_GAIN = 256


def with_variants(
    scores: Scores, summary: Callable[[Floats], float] = np.mean, groups: int = GROUPS
) -> Floats:
    """A figure, then its variant for each group. All NaN without scores.

    The figure is the ``summary`` of the scores, which must depend on their mean alone.
    """
    if not len(scores.values):
        return np.full(1 + groups, np.nan)
    # The rows of a single user are all that can vary.
    users = scores.users if np.ptp(scores.users) else np.arange(len(scores.users))
    # A user's rows mostly stand together, and adding up such runs is much quicker than counting.
    starts = np.flatnonzero(np.append(True, users[1:] != users[:-1]))
    group = _groups(groups, int(users.max()).bit_length()).take(users[starts])
    sums = np.bincount(group, np.add.reduceat(scores.values, starts, dtype=float), groups)
    counts = np.bincount(group, np.diff(starts, append=len(users)), groups)
    means = (sums.sum() - LIGHTER_BY * sums) / (counts.sum() - LIGHTER_BY * counts)
    figures = np.full(1 + groups, summary(scores.values))
    figures[1:][counts > 0] = [summary(mean) for mean in means[counts > 0, None]]
    return figures


def row_variants(metric: RowMetric, labels: Floats, predictions: Floats, users: Ints) -> Floats:
    return with_variants(Scores(metric.loss(labels, predictions), users), metric.summary)


def auc_variants(labels: Floats, predictions: Floats, users: Ints) -> Floats:
    """Each row counts by the share of the other class that it beats (DeLong et al. 1988)."""
    whole, pulls = auc(labels, predictions), np.zeros(len(labels))
    if np.isnan(whole):
        return np.full(1 + GROUPS, np.nan)
    for own, sign in ((labels == 1, 1), (labels == 0, -1)):
        mine, others = sign * predictions[own], np.sort(sign * predictions[~own])
        beaten = np.searchsorted(others, mine, "left") + np.searchsorted(others, mine, "right")
        pulls[own] = (beaten / (2 * len(others)) - whole) / own.mean()
    moves = with_variants(Scores(pulls, users))
    return np.asarray(whole + (moves - moves[0]))


def paired_gain(metric: Metric, alone: Scores, together: Scores) -> Estimate:
    """The gain of one model over another on the same rows, with an interval clustered by user.

    The interval is about these two models: it leaves out how training them again would turn out.

    >>> from colgame.evaluation.metrics import MAE
    >>> users = np.arange(100)
    >>> found = paired_gain(MAE, Scores(np.ones(100), users), Scores(users % 2 * 1.0, users))
    >>> f"{found.mean:.2f} ({found.low:.2f} to {found.high:.2f})"
    '0.50 (0.40 to 0.60)'
    """
    before, after = (
        with_variants(one, metric.summary, _GROUPS_FOR_ONE_GAIN) for one in (alone, together)
    )
    gains = gain(before, after, metric.better)
    mean, margin = float(gains[0]), float(sampling_error(gains[None]).margins)
    return Estimate(mean, mean - margin, mean + margin)


@lru_cache(maxsize=8)
def _groups(groups: int, bits: int) -> Ints:
    """The group of each user below 2^bits. Each run of ``groups`` users has one in each."""
    runs = stream(0, "user groups").random((2**bits // groups + 1, groups))
    return runs.argsort(axis=1).ravel()
