"""Telling whether a person is in a release, given their record and all the other users'.

The advantage is the test's hit rate less its rate of false alarms, averaged over the people. One
released row gives a person away. Noisy sums move by d deviations of their noise, and the best test
then has the advantage 2 Phi(d / 2) - 1.
"""

from typing import Any

import numpy as np
from scipy.special import ndtr

from colgame.common.arrays import Floats
from colgame.privacy.attacks.attack import Attack
from colgame.privacy.co_occurrence import (
    CoOccurrences,
    baskets_at,
    pair_norms_squared,
    recent_sales,
)
from colgame.privacy.mechanism import Mechanism
from colgame.privacy.release import Release


class Membership(Attack):
    name = "membership"

    def advantage(self, release: Release[Any]) -> float:
        payload, people = release.payload, np.bincount(self.own.users) > 0
        if isinstance(payload, CoOccurrences):
            return float(np.mean(2 * ndtr(self._shifts(payload)[people] / 2) - 1))
        return np.count_nonzero(np.bincount(payload.rows.users)) / np.count_nonzero(people)

    def bound(self, mechanism: Mechanism, level: float) -> float:
        return mechanism.advantage(level, self.catalogue.scale) if mechanism.unit == "user" else 1.0

    def _shifts(self, sums: CoOccurrences) -> Floats:
        """Each user moves the counts by 1, and the pairs by 1 if they have two of the items."""
        items, calendar = self.catalogue.item_count, self.catalogue.calendar
        has_pairs = pair_norms_squared(baskets_at(self.own, items, calendar)[:, sums.items]) > 0
        squares = sums.count_deviation**-2 + has_pairs / sums.pair_deviation**2
        if calendar:
            sales = recent_sales(self.own, items, calendar)
            squares += sales.power(2).sum(axis=1) / sums.recent_deviation**2
        return np.asarray(np.sqrt(squares))
