"""How much more of a receiver's catalogue a larger release of events would cover.

Less noise makes more items worth sharing, which the release at hand cannot show. So the sender's
choice is played through on the receiver's own counts, scaled to the sender's size.
"""

from collections.abc import Callable

import numpy as np

from colgame.data.trial import joined
from colgame.pilot.aggregates import threshold, weighted_tallies
from colgame.pilot.budget import precision_at
from colgame.pilot.card import Card
from colgame.pilot.delivery import Delivery
from colgame.pilot.drawing import NAMING_SHARE
from colgame.pilot.holdings import NOT_LISTED, Divided, Holdings, positions_in
from colgame.pilot.part import sums_of
from colgame.privacy.co_occurrence import chosen_items


def widening(
    holdings: Holdings, rows: Divided, own: Card, delivery: Delivery
) -> Callable[[float], float]:
    """From a total epsilon to the own rows whose items it would cover, where the release has 1."""
    ids, card = holdings.shareable, delivery.card
    training = holdings.renumbered(rows.training, ids)
    held_out = holdings.renumbered(joined([rows.validation, rows.test]), ids)
    size = max(1.0, card.aggregates.users) / len(holdings.user_ids)
    counts = size * weighted_tallies(training, len(ids), None).counts
    is_listed = positions_in(delivery.last.item_ids, ids) != NOT_LISTED
    paired = positions_in(ids, delivery.last.item_ids)[sums_of(delivery.last).items]
    is_covered = np.isin(held_out.items, paired)

    def width(epsilon: float) -> float:
        precision, is_known = precision_at(epsilon) - precision_at(card.epsilon), is_listed
        if own.catalogue is None and card.catalogue is None:
            is_known = is_listed | (counts > threshold((NAMING_SHARE * precision) ** -0.5))
            precision *= 1 - NAMING_SHARE
        chosen = chosen_items(counts * is_known, multiplier=precision**-0.5)
        is_added = np.isin(held_out.items, chosen[is_known[chosen]]) & ~is_covered
        return 1 + int(is_added.sum()) / max(1, int(is_covered.sum()))

    return width
