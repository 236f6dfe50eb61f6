"""How much more of a receiver's catalogue a larger release of events would cover.

Less noise makes more items worth sharing, which the release at hand cannot show. The count that an
item needs falls as the noise does, and the receiver's own counts tell which items would reach it.
"""

from collections.abc import Callable

import numpy as np

from colgame.data.trial import joined
from colgame.pilot.aggregates import weighted_tallies
from colgame.pilot.card import Card
from colgame.pilot.delivery import Delivery
from colgame.pilot.holdings import NOT_LISTED, Divided, Holdings, positions_in
from colgame.pilot.part import sums_of
from colgame.privacy.co_occurrence import MOST_SHARED_ITEMS


def widening(
    holdings: Holdings, rows: Divided, own: Card, delivery: Delivery
) -> Callable[[float], float]:
    """From a total epsilon to the own rows whose items it would cover, where the release has 1."""
    ids, last = holdings.shareable, delivery.last
    counts = weighted_tallies(holdings.renumbered(rows.training, ids), len(ids), None).counts
    if own.catalogue is not None or delivery.card.catalogue is not None:  # it lists all it can
        counts = counts * (positions_in(last.item_ids, ids) != NOT_LISTED)
    paired = positions_in(ids, last.item_ids)[sums_of(last).items]
    popular = np.argsort(-counts, kind="stable")[:MOST_SHARED_ITEMS]
    needed = counts[popular[max(0, np.sum(paired != NOT_LISTED) - 1)]]
    held_out = holdings.renumbered(joined([rows.validation, rows.test]), ids).items
    is_covered = np.isin(held_out, paired)

    def width(epsilon: float) -> float:
        chosen = popular[counts[popular] > needed / delivery.strength(epsilon) ** 0.5]
        is_added = np.isin(held_out, chosen) & ~is_covered
        return 1 + int(is_added.sum()) / max(1, int(is_covered.sum()))

    return width
