"""Matrix factorization by DP-SGD (Abadi et al., 2016), with each party at its own epsilon.

A party's ratings reach the model only through ``SgdSender``. Each of its messages is one step of
the sampled Gaussian mechanism: a Poisson sample of the ratings, a vector of norm at most C for
each, their sum, and noise of deviation multiplier * C on every coordinate of every row. The first
steps count the ratings and the rest send gradients. All else is post-processing.
"""

import math
from collections.abc import Sequence

import numpy as np

from colgame.common.arrays import Floats, Ints
from colgame.data.trial import Catalogue, Setup
from colgame.privacy.dp_sgd import SAMPLING
from colgame.recsys.als import start_table
from colgame.recsys.private.dp_sgd_kernel import BIAS_FEATURE, add_clipped_gradients
from colgame.recsys.private.item_table import (
    RESIDUAL_VARIANCE,
    SETTINGS,
    Contribution,
    ItemTable,
    by_column,
    centred,
    credible,
    middle_of,
    pooled_mean,
    reliability,
    unit_of,
)

COUNTING_STEPS = 8
AVERAGED_STEPS = 60
RATE = 0.3
# A counting step's vector has norm 1: a count for the user, one for the item, and the value.
VALUE_PART = 0.2
COUNT_PART = math.sqrt((1 - VALUE_PART**2) / 2)
_STEPS_BETWEEN_RATES = 8
_LEAST_TASTE = 0.05


class SgdSender:
    """One party's side of the training. Each call of ``count`` or ``gradient`` spends a step."""

    def __init__(self, contribution: Contribution, catalogue: Catalogue) -> None:
        rows, scale = contribution.rows, catalogue.scale
        self.multiplier, self._noise = contribution.multiplier, contribution.noise
        # The less noise there is to pay for it, the less the gradients are distorted.
        self.clip = self.multiplier**-0.25 if self.multiplier else math.inf
        self._users, self._items = rows.users, rows.items + catalogue.user_count
        self._row_count = catalogue.user_count + catalogue.item_count
        self._values = (rows.values - middle_of(scale)) / unit_of(scale)
        self._centred = centred(rows.values, scale)

    def count(self) -> Floats:
        """The sample's ratings in each row and, last, the sum of its values within [-1, 1]."""
        batch = self._sample()
        rows = np.concatenate([self._users[batch], self._items[batch]])
        counts = COUNT_PART * np.bincount(rows, minlength=self._row_count)
        sums = np.append(counts, VALUE_PART * self._centred[batch].sum(dtype=float))
        return self._noised(sums, 1.0)

    def gradient(self, table: Floats, offset: float) -> Floats:
        """``offset`` is the model's mean, in units above the middle of the scale."""
        batch, total = self._sample(), self._noised(np.zeros_like(table), self.clip)
        ratings = self._users, self._items, self._values - np.float32(offset)
        add_clipped_gradients(total, table, *ratings, batch, self.clip)
        return total

    def _sample(self) -> Ints:
        return np.flatnonzero(self._noise.coins(SAMPLING.rate, len(self._values)))

    def _noised(self, sums: Floats, sensitivity: float) -> Floats:
        if not self.multiplier:
            return sums
        return self._noise.add_gaussian(sums, self.multiplier * sensitivity)


def train_dp_sgd(contributions: Sequence[Contribution], setup: Setup, factors: int) -> ItemTable:
    """The average of the last iterates. Each step is ``RATE`` of a diagonal Newton step."""
    catalogue = setup.catalogue
    senders = [SgdSender(one, catalogue) for one in contributions]
    counts, mean = _survey(senders, catalogue)
    offset = (mean - middle_of(catalogue.scale)) / unit_of(catalogue.scale)
    weights, worth = _weigh(senders, counts, factors)
    penalties = by_column(SETTINGS.penalties(worth[:, 1]) * [BIAS_FEATURE**2, 1], factors)
    user_count, steps = catalogue.user_count, SAMPLING.steps - COUNTING_STEPS
    table = start_table(setup, user_count + catalogue.item_count, factors)
    average = np.zeros_like(table)
    for step in range(steps):
        if step % _STEPS_BETWEEN_RATES == 0:
            rates = RATE / (_curvatures(table, worth, user_count) + penalties)
        gradient = penalties * table
        for sender, weight in zip(senders, weights, strict=True):
            gradient += weight * sender.gradient(table, offset)
        table -= rates * gradient
        if step >= steps - AVERAGED_STEPS:
            average += table / AVERAGED_STEPS
    average[:, 0] *= BIAS_FEATURE
    users, items = np.split(average, [user_count])
    tastes = _second_moments(users, worth[:user_count, 1])
    return ItemTable(mean, unit_of(catalogue.scale), items, worth[user_count:], tastes)


def _survey(senders: Sequence[SgdSender], catalogue: Catalogue) -> tuple[list[Floats], float]:
    """The counting steps: each party's number of ratings in each row, and the mean rating."""
    passes = COUNTING_STEPS * SAMPLING.rate
    sums = np.array([np.sum([one.count() for _ in range(COUNTING_STEPS)], 0) for one in senders])
    counts, totals = sums[:, :-1] / (passes * COUNT_PART), sums[:, -1] / (passes * VALUE_PART)
    deviations = (
        np.array([one.multiplier for one in senders]) * COUNTING_STEPS**0.5 / passes / COUNT_PART
    )
    # Every rating is counted twice, and the noise of all rows adds up in a party's size.
    sizes, size_deviations = counts.sum(axis=1) / 2, deviations * math.sqrt(counts.shape[1]) / 2
    mean = pooled_mean(totals, sizes, size_deviations, catalogue.scale)
    return [credible(*pair) for pair in zip(counts, deviations, strict=True)], mean


def _weigh(
    senders: Sequence[SgdSender], counts: Sequence[Floats], factors: int
) -> tuple[list[Floats], Floats]:
    """What multiplies each party's gradients, and how many ratings they are worth together."""
    weights, worth = [], np.zeros((len(counts[0]), 2))
    for sender, own in zip(senders, counts, strict=True):
        # Only the sampled ratings whose gradients are not clipped respond to the model.
        responding = SAMPLING.rate * math.erf(sender.clip / math.sqrt(2 * RESIDUAL_VARIANCE))
        deviation = sender.multiplier and sender.multiplier * sender.clip / math.sqrt(
            AVERAGED_STEPS
        )
        trust = reliability(own, deviation / responding, BIAS_FEATURE)
        weights.append(by_column(trust / responding, factors))
        worth += trust * own[:, None]
    return weights, worth


def _curvatures(table: Floats, worth: Floats, user_count: int) -> Floats:
    """Of the loss in each entry; for factors, along the other side's strongest direction."""
    curvatures = worth * [BIAS_FEATURE**2, 1]
    users, items = slice(user_count), slice(user_count, None)
    for own, other in ((users, items), (items, users)):
        strongest = np.linalg.eigvalsh(_second_moments(table[other], worth[other, 1]))[-1]
        curvatures[own, 1] *= max(strongest, _LEAST_TASTE)
    return by_column(curvatures, table.shape[1] - 1)


def _second_moments(table: Floats, weights: Floats) -> Floats:
    factors = table[:, 1:]
    return (factors.T * weights) @ factors / max(weights.sum(), 1)
