"""What a partner has sent, as one ``Release`` in the receiver's numbering."""

from dataclasses import dataclass, replace
from functools import reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

from colgame.curves.guarantee import level_of
from colgame.data.trial import Catalogue, Rows
from colgame.pilot.budget import precision_at
from colgame.pilot.card import Card
from colgame.pilot.part import Part, responses_of, sums_of
from colgame.privacy.co_occurrence import CoOccurrence, CoOccurrences, combined, noisier
from colgame.privacy.gradual_response import tightened
from colgame.privacy.noise import NoiseSource
from colgame.privacy.randomized_response import RandomizedResponse
from colgame.privacy.release import Release, SharedRatings


@dataclass(frozen=True, eq=False)
class Delivery:
    """All steps from one partner, whose card this is."""

    card: Card
    parts: list[Part]

    @property
    def last(self) -> Part:
        return self.parts[-1]

    @property
    def overhead(self) -> float:
        """The part of the total epsilon that went on something other than this release."""
        responses = self.last.responses
        return self.last.epsilon - responses.epsilon if responses else self.card.epsilon

    def strength(self, epsilon: float) -> float:
        """How much the same rows would tell at this total, as a multiple of what they do."""
        if self.card.scale is None:
            asked, sent, card = map(precision_at, (epsilon, self.last.epsilon, self.overhead))
            return (asked - card) / (sent - card)
        scale, response = self.card.scale.as_scale(), RandomizedResponse()
        asked, sent = (
            1 - response.distortion(level_of(total - self.overhead), scale).replaced
            for total in (epsilon, self.last.epsilon)
        )
        return (asked / sent) ** 2


def release_of(
    delivery: Delivery, numbers: dict[str, int], first_user: int, catalogue: Catalogue
) -> Release[Any]:
    """``numbers`` has one for each item that the delivery names."""
    if catalogue.feedback == "events":
        steps = [_renumbered(part, numbers, catalogue.item_count) for part in delivery.parts]
        guarantee = CoOccurrence().guarantee(level_of(delivery.last.epsilon), catalogue.scale)
        return Release(reduce(_merged, steps), catalogue, guarantee)
    rows, epsilon = responses_of(delivery.last, catalogue.scale)  # it repeats the earlier steps
    items = _numbers_of(delivery.last, numbers)[rows.items]
    return _responses(
        Rows(rows.users + np.int32(first_user), items, rows.values), epsilon, catalogue
    )


def at_lower_epsilon(
    release: Release[Any], delivery: Delivery, epsilon: float, noise: NoiseSource
) -> Release[Any]:
    """What the partner would have sent at this total. More noise on a release costs it nothing."""
    payload, catalogue = release.payload, release.catalogue
    if isinstance(payload, CoOccurrences):
        multiplier = payload.multiplier / delivery.strength(epsilon) ** 0.5
        guarantee = CoOccurrence().guarantee(level_of(epsilon), catalogue.scale)
        return Release(noisier(payload, noise, multiplier=multiplier), catalogue, guarantee)
    before, after = (total - delivery.overhead for total in (delivery.last.epsilon, epsilon))
    values = tightened(payload.rows.values, catalogue.scale, noise, before=before, after=after)
    return _responses(replace(payload.rows, values=values.astype(np.float32)), after, catalogue)


def _responses(rows: Rows, epsilon: float, catalogue: Catalogue) -> Release[SharedRatings]:
    mechanism, level, scale = RandomizedResponse(), level_of(epsilon), catalogue.scale
    shared = SharedRatings(rows, mechanism.distortion(level, scale))
    return Release(shared, catalogue, mechanism.guarantee(level, scale))


def _numbers_of(part: Part, numbers: dict[str, int]) -> NDArray[np.int32]:
    return np.array([numbers[one] for one in part.item_ids], np.int32)


def _renumbered(part: Part, numbers: dict[str, int], item_count: int) -> CoOccurrences:
    sums, places = sums_of(part), _numbers_of(part, numbers)
    counts = np.zeros(item_count, np.float32)
    counts[places] = sums.counts
    return replace(sums, counts=counts, items=places[sums.items])


def _merged(earlier: CoOccurrences, later: CoOccurrences) -> CoOccurrences:
    """On the items of ``later``. A pair that it alone has is noisier than the others, so the
    multiplier stands for the mean variance."""
    places = np.full(len(later.counts), -1)
    places[earlier.items] = np.arange(len(earlier.items))
    places = places[later.items]
    pairs, known = later.pairs.copy(), 0
    for row in np.flatnonzero(places >= 0):
        columns = np.flatnonzero(places[:row] >= 0)
        high, low = (
            np.maximum(places[row], places[columns]),
            np.minimum(places[row], places[columns]),
        )
        pairs[row * (row - 1) // 2 + columns] = earlier.pairs[high * (high - 1) // 2 + low]
        known += len(columns)
    counts = np.where(earlier.counts == 0, later.counts, earlier.counts)
    both = combined([replace(earlier, counts=counts, items=later.items, pairs=pairs), later])
    share = known / max(1, len(pairs))
    variance = share * both.multiplier**2 + (1 - share) * later.multiplier**2
    return replace(both, multiplier=variance**0.5)
