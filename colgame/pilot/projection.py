"""From the gain of a first step to that of a larger release.

A release of strength x, where the one at hand has 1, is taken to gain in proportion to x / (x + h).
For ratings, h is the receiver's own size over the release's. For events, h is weighed on a grid by
how well it explains the gains of the same release under more noise, and the gain grows in
proportion to the rows that the release covers. ``docs/evidence/pilot.md`` tests both.
"""

from collections.abc import Sequence

import numpy as np

from colgame.common.arrays import Floats
from colgame.common.intervals import CONFIDENCE
from colgame.data.split import Split
from colgame.data.trial import joined
from colgame.pilot.card import Card
from colgame.pilot.gains import GainAt
from colgame.pilot.part import Received, responses_of, sums_of
from colgame.pilot.site_data import NOT_LISTED, SiteData, positions_in
from colgame.privacy.aggregates import weighted_tallies
from colgame.privacy.co_occurrence import likely_items

_HALVES = np.geomspace(0.01, 10, 121)
_MISFIT = 0.07  # how far a gain strays from the formula, as a share of the release's own
_DOUBT_IN_SIZE = 3.0  # the factor by which h may be off for ratings
_ENDS_AND_MIDDLE = (1 - CONFIDENCE) / 2, 0.5, (1 + CONFIDENCE) / 2


def whole_curve(
    measured: list[GainAt],
    higher: list[float],
    received: Received,
    data: SiteData,
    rows: Split,
    own: Card,
) -> list[GainAt]:
    """The gain from all of the sender's users, at the ``measured`` and the ``higher`` epsilons."""
    *lower, gain = measured
    if own.scale:
        released = max(1, len(responses_of(received.last, own.values)[0]))
        halves: Floats = len(rows.training) / released * _DOUBT_IN_SIZE ** np.arange(-1.0, 2)
        widths = [1.0] * len(higher)
    else:
        halves = _halves(gain, [(received.strength(one.epsilon), one) for one in lower])
        widths = _widths(higher, received, data, rows, own)
    whole = [
        one if one.share == 1 else _projected(one, one.epsilon, 1 / one.share, halves)
        for one in measured
    ]
    return whole + [
        _projected(gain, epsilon, received.strength(epsilon) / gain.share, halves, width)
        for epsilon, width in zip(higher, widths, strict=True)
    ]


def _halves(gain: GainAt, lower: Sequence[tuple[float, GainAt]]) -> Floats:
    """h at its low end, middle and high end, from each weaker release's strength and gain."""
    if gain.low <= 0:
        return np.quantile(_HALVES, _ENDS_AND_MIDDLE)
    strengths, gains = np.array([(x, one.mean) for x, one in lower]).reshape(-1, 2).T
    expected = gain.mean * growth(strengths, _HALVES[:, None])
    deviation = np.hypot(_MISFIT * gain.mean, (gain.high - gain.mean) / 4)
    misfits = np.square((expected - gains) / deviation).sum(axis=1)
    weights = np.exp((misfits.min() - misfits) / 2)
    return np.quantile(_HALVES, _ENDS_AND_MIDDLE, weights=weights, method="inverted_cdf")


def growth(strength: float | Floats, half: Floats) -> Floats:
    """
    >>> growth(4.0, np.array([4.0]))
    array([2.5])
    """
    return np.asarray(strength * (1 + half) / (strength + half))


def _projected(
    gain: GainAt, epsilon: float, strength: float, halves: Floats, width: float = 1.0
) -> GainAt:
    """For all of the sender's users, at a total ``epsilon`` of this ``strength`` and ``width``.

    At the low end, the further items add nothing.
    """
    factors = growth(strength, halves) * np.array([1, width, width])
    ends = np.outer([gain.low, gain.high], factors)
    mean = gain.mean * float(factors[1])
    return GainAt(epsilon, 1.0, mean, float(ends.min()), float(ends.max()), projected=True)


def _widths(
    epsilons: list[float], received: Received, data: SiteData, rows: Split, own: Card
) -> list[float]:
    """For each total epsilon, how many times as many held-out rows a release of events would cover.

    Less noise makes more items worth sharing. The receiver's own counts tell which.
    """
    ids, last = data.shareable, received.draws[-1]
    counts = weighted_tallies(data.renumbered(rows.training, ids), len(ids), None).counts
    if own.catalogue is not None or received.card.catalogue is not None:  # it lists all it can
        counts = counts * (positions_in(last.item_ids, ids) != NOT_LISTED)
    paired = positions_in(ids, last.item_ids)[sums_of(last).items]
    held_out = data.renumbered(joined([rows.validation, rows.test]), ids).items
    is_covered = np.isin(held_out, paired)

    def width(epsilon: float) -> float:
        chosen = likely_items(counts, int(np.sum(paired != NOT_LISTED)), received.strength(epsilon))
        is_added = np.isin(held_out, chosen) & ~is_covered
        return 1 + int(is_added.sum()) / max(1, int(is_covered.sum()))

    return [*map(width, epsilons)]
