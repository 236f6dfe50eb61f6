"""The dates on a pilot's card: where to cut its log, found with noise.

Only *returns* count: the rows after a user's first date, which are what a test forward in time
scores. So a log without dates is like one to which nobody returned. Each query gives every
returning user a number from -1 to 1 and adds noise to the sum, and which query comes next depends
on noisy answers alone. Their precisions add up (Smith and Thakurta, arXiv 2210.17520).
"""

from bisect import bisect_left
from dataclasses import dataclass
from datetime import date
from typing import Annotated

import numpy as np
from msgspec import Meta

from colgame.data.dataset import DAY
from colgame.data.forward import TESTED_SHARE, day_of
from colgame.data.trial import Calendar, Rows
from colgame.privacy.noise import NoiseSource

LAST_DAY = 2**16 - 1  # in the year 2149
_SPANS = np.rint(2 ** (np.arange(32) / 3)).astype(int).tolist()
_QUERIES = 16 + 5  # of two bisections, among the days and the spans
_COUNT_SHARE, _SEARCH_SHARE = 0.05, 0.3  # of the card's precision
_CLEAR = 4  # deviations of the noise, so that the cut does not land beyond the log's end

Day = Annotated[str, Meta(pattern=r"^\d{4}-\d\d-\d\d\Z", description="a date")]
_Days = Annotated[int, Meta(ge=1, le=LAST_DAY, description="a number of days")]


@dataclass(frozen=True)
class Dates:
    """A ``Calendar`` in whole days."""

    cut: _Days
    span: _Days

    @property
    def calendar(self) -> Calendar:
        return Calendar(self.cut * DAY, self.span * DAY)

    @property
    def until(self) -> Day:
        """The last day before the cut."""
        return day_of(self.cut * DAY - 1)


def cut_after(day: str) -> int:
    """
    >>> Dates(cut_after("2025-06-30"), span=1).until
    '2025-06-30'
    """
    return (date.fromisoformat(day) - date(1970, 1, 1)).days + 1


def noisy_dates(rows: Rows, noise: NoiseSource, *, precision: float) -> tuple[Dates | None, float]:
    """The dates, unless too few users return, and how much of ``precision`` is left.

    A fifth of the returns lie after the cut, or in a small shop up to half, and as many in the two
    spans before it.
    """
    times = np.zeros(len(rows), np.int64) if rows.times is None else rows.times
    firsts = np.full(rows.users.max() + 1, times.max())
    np.minimum.at(firsts, rows.users, times)
    is_return = times > firsts[rows.users]
    users, days = rows.users[is_return], times[is_return] // DAY
    weights = 1 / np.bincount(users)[users]
    [count] = noise.add_gaussian(np.array([weights.sum()]), (_COUNT_SHARE * precision) ** -0.5)
    deviation = (_SEARCH_SHARE * precision / _QUERIES) ** -0.5
    wanted = max(TESTED_SHARE * count, _CLEAR * deviation / 2)
    if wanted > count / 2:
        return None, (1 - _COUNT_SHARE) * precision

    def has_enough(first: int, end: float) -> bool:
        signs = np.where((first <= days) & (days < end), 1.0, -1.0)
        [balance] = noise.add_gaussian(np.array([weights @ signs]), deviation)
        return bool((balance + count) / 2 > wanted)

    cut = bisect_left(range(LAST_DAY), True, key=lambda day: not has_enough(day + 1, np.inf))
    span = bisect_left(_SPANS[:-1], True, key=lambda span: has_enough(cut - 2 * span, cut))
    return Dates(max(cut, 1), _SPANS[span]), (1 - _COUNT_SHARE - _SEARCH_SHARE) * precision
