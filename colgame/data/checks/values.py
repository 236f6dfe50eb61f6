"""Checks on one data set: counts or codes such as 99 among ratings, and a log too thin to use."""

import numpy as np

from colgame.common.arrays import Floats, Ints, Mask
from colgame.common.findings import Finding
from colgame.common.flags import flag
from colgame.data.dataset import Dataset

OUTLIERS = "outlier-values"

_MOST_CODES = 4
_STRAY_SHARE = 0.01
_MANY_ZEROS = 0.1
_MANY = 200  # ratings; among fewer, a gap in an honest scale may be chance
_FEWEST = 30
_USUAL_REACH = 10
_FEWEST_USERS, _ENOUGH_USERS, _LEAST_SHARE = 10, 1000, 0.05


def thin_log(events: Dataset) -> Finding | None:
    """A finding if hardly anyone has two items: one to learn from, and one to predict."""
    counts = np.bincount(events.users)
    users, with_two = np.count_nonzero(counts), int(np.sum(counts > 1))
    if with_two >= np.clip(_LEAST_SHARE * users, _FEWEST_USERS, _ENOUGH_USERS):
        return None
    return Finding(
        "thin-log",
        f"Only {with_two:,} of {users:,} users have two or more items, so there is next to "
        "nothing to learn or to test on.",
        "serious",
        remedy=f"Check that {flag('user_column')} names people, not orders or visits, or use a "
        "longer log with more event types.",
    )


def value_findings(values: Floats) -> list[Finding]:
    """Values that look like counts, or like codes among ratings. For when no scale is given."""
    distinct, counts = np.unique(values, return_counts=True)
    distinct = distinct.astype(str).astype(float) if len(distinct) < _MANY else distinct
    is_stray = _strays(distinct, counts)
    usual, strays = distinct[~is_stray], distinct[is_stray]
    if _look_like_counts(usual, counts[~is_stray]):
        message = (
            f"the ratings look like counts or amounts: half are {np.median(values):g} or less, "
            f"and the largest is {distinct[-1]:g}."
        )
        remedy = (
            f"For plays, clicks or purchases pass {flag('feedback', 'events')}. If they are "
            f"ratings, give their {flag('scale')}."
        )
        return [Finding(OUTLIERS, message, "serious", remedy)]
    if not len(strays):
        return []
    shown = ", ".join(f"{one:g}" for one in strays[:_MOST_CODES])
    skip = "pass " + flag("values", ",".join(f"{one:g}=unrated" for one in strays))
    ends = f"{usual[0]:g}:{usual[-1]:g}"
    if len(strays) > _MOST_CODES:
        shown, skip = f"{shown}, ...", "empty those cells"
    message = (
        f"Ratings of {shown}, apart from all others ({usual[0]:g} to {usual[-1]:g}): "
        f"{counts[is_stray].sum():,}. They distort every error."
    )
    remedy = (
        f"If they are slips or mean unrated, {skip}; {flag('scale', ends)} finds their lines. If "
        f"they are ratings, give their {flag('scale')}."
    )
    return [Finding(OUTLIERS, message, "serious", remedy)]


def zeros_stand_apart(values: Floats) -> bool:
    """Whether 0 is far commoner than the low ratings, which are rarer than the high ones."""
    rated, zeros = values[values > 0], np.count_nonzero(values == 0)
    if len(rated) < _FEWEST or zeros < _MANY_ZEROS * len(values) or len(np.unique(rated)) < 5:
        return False
    low = np.count_nonzero(rated <= rated.max() / 5)
    return bool(zeros > 3 * low and low < len(rated) / 5)


def _strays(distinct: Floats, counts: Ints) -> Mask:
    """The few values at either end that lie further from the rest than the rest is wide."""
    gaps = np.argsort(-np.diff(distinct))[: 2 * _MOST_CODES] + 1
    spans = [(a, b) for a in (0, *gaps) for b in (*gaps, len(distinct)) if b - a > 1]
    best = 0, len(distinct)
    for start, end in spans:
        if end - start < best[1] - best[0] and _stands_apart(distinct, counts, start, end):
            best = start, end
    places = np.arange(len(distinct))
    return (places < best[0]) | (places >= best[1])


def _stands_apart(distinct: Floats, counts: Ints, start: int, end: int) -> bool:
    low, high, inside = distinct[start], distinct[end - 1], counts[start:end].sum()
    others = len(distinct) - (end - start)
    is_rare = inside >= (1 - _STRAY_SHARE) * counts.sum()
    if not is_rare and (others > _MOST_CODES or others >= end - start):
        return False
    if inside < _FEWEST and (distinct[start:end] % 0.5).any():
        return False
    is_sure = inside >= _MANY and end - start > 2
    reach = (high - low) * (1 if is_sure else 4)
    if not is_sure and distinct[0] >= -_USUAL_REACH and distinct[-1] <= _USUAL_REACH:
        reach = np.inf
    if end < len(distinct) and distinct[end] - high < reach:
        return False
    if not start:
        return True
    below = distinct[start - 1]
    is_minus_one = start == 1 and below == -1 and low >= 0 and high >= 4
    is_code = below < 0 or (below == 0 and high > _USUAL_REACH)
    return bool(is_minus_one or (is_code and low - below >= reach))


def _look_like_counts(distinct: Floats, counts: Ints) -> bool:
    """Crowded at the low end with a long tail, where ratings crowd in the middle or above."""
    if distinct[0] < 0 or counts.sum() < _FEWEST:
        return False
    if distinct[0] == 0:  # zeros may mean unrated, which has a note of its own
        distinct, counts = distinct[1:], counts[1:]
    if len(distinct) < 5:
        return False
    median = distinct[np.searchsorted(np.cumsum(counts), counts.sum() / 2)]
    if distinct[-1] > _USUAL_REACH:
        return bool(median - distinct[0] < (distinct[-1] - distinct[0]) / 5)
    dwindles = (np.diff(counts[:5]) < 0).all() and counts[-1] < _STRAY_SHARE * counts.sum()
    return bool(distinct[0] == median == 1 and dwindles)
