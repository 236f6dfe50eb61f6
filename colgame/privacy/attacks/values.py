"""Guessing the true ratings from a release.

The attacker knows how other people rate each item, and what the mechanism makes of each value.
Both are counted on the rows of the other half of the users, so any mechanism can be attacked. The
guess is the value with the largest posterior. A continuous scale is cut into equal parts.
"""

import math
from typing import Any

import numpy as np

from colgame.common.arrays import Floats, Ints
from colgame.data.trial import Catalogue, Rows
from colgame.privacy.attacks.attack import Attack
from colgame.privacy.mechanism import Mechanism
from colgame.privacy.randomized_response import BINS
from colgame.privacy.release import Release, SharedRatings

GUESSES = 50_000
_PRIOR_RATINGS = 10  # how many ratings the overall histogram counts as, beside an item's own
_CELLS = 4  # of released values, for each true one
_UNSEEN = 1e-6  # the count of what was never seen


class Values(Attack):
    name = "values"
    feedbacks = ("ratings",)

    def __init__(self, own: Rows, catalogue: Catalogue, rng: np.random.Generator) -> None:
        super().__init__(own, catalogue, rng)
        self._options = catalogue.scale.steps or BINS
        true, half = self._cells(own.values, 1), rng.integers(2, size=catalogue.user_count)
        shape = (2, catalogue.item_count, self._options)
        counts = _counted((half[own.users], own.items, true), shape)
        overall = counts.sum(axis=1, keepdims=True) + 1
        prior = counts + _PRIOR_RATINGS * overall / overall.sum(axis=2, keepdims=True)

        self._guessed = np.sort(rng.choice(len(own), min(len(own), GUESSES), replace=False))
        self._true, self._half = true[self._guessed], half[own.users[self._guessed]]
        self._prior = prior[1 - self._half, own.items[self._guessed]]
        self.baseline = float(np.mean(self._prior.argmax(axis=1) == self._true))

    def advantage(self, release: Release[Any]) -> float:
        if not isinstance(release.payload, SharedRatings):
            return math.nan
        released, withheld = release.payload.slots.values[self._guessed], self._options * _CELLS
        if np.array_equal(released, self.own.values[self._guessed]):
            return 1.0
        seen = np.where(np.isnan(released), withheld, self._cells(np.nan_to_num(released), _CELLS))
        counts = _counted((self._half, seen, self._true), (2, withheld + 1, self._options))
        channel = (counts + _UNSEEN) / (counts + _UNSEEN).sum(axis=1, keepdims=True)
        guesses = (self._prior * channel[1 - self._half, seen]).argmax(axis=1)
        return self._beyond_baseline(float(np.mean(guesses == self._true)))

    def bound(self, mechanism: Mechanism, level: float) -> float:
        """Against the same prior. Protecting a value keeps its odds within a factor e^epsilon."""
        scale = self.catalogue.scale
        if mechanism.unit == "rating":
            return self._beyond_baseline(self.baseline + mechanism.advantage(level, scale))
        if mechanism.unit != "value":
            return super().bound(mechanism, level)
        wrong = (1 - self.baseline) * math.exp(-mechanism.epsilon(level))
        delta = mechanism.guarantee(level, scale).delta
        return self._beyond_baseline(1 - wrong / (self.baseline + wrong or 1) + delta)

    def _beyond_baseline(self, success: float) -> float:
        return float(np.clip((success - self.baseline) / (1 - self.baseline or 1), 0, 1))

    def _cells(self, values: Floats, each: int) -> Ints:
        """The scale in ``each`` equal parts for every true value; steps lie at their centres."""
        scale = self.catalogue.scale
        margin = scale.width / (scale.steps - 1) / 2 if scale.steps else 0
        places = (values - (scale.low - margin)) / (scale.width + 2 * margin)
        count = self._options * each
        return np.clip(places * count, 0, count - 1).astype(np.intp)


def _counted(indices: tuple[Ints, ...], shape: tuple[int, ...]) -> Ints:
    cells = np.ravel_multi_index(indices, shape)
    return np.bincount(cells, minlength=math.prod(shape)).reshape(shape)
