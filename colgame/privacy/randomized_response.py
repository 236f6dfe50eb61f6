"""Randomized response on rating values.

With K possible values, the true one is released with probability e^epsilon / (e^epsilon + K - 1)
and each other with 1 / (e^epsilon + K - 1). The two differ by e^epsilon: epsilon-DP for that
value. A continuous scale is first cut into equal bins, each released as its centre.

Let k be the chance that a value is kept and not drawn anew. The response at a lower epsilon is the
one at a higher epsilon, kept with chance r = k_low / k_high and else drawn anew. Anyone can take
that step down. The sender can also take it up, by drawing the higher response given the lower one
and the truth: the two together then tell no more than the higher one alone (Xiao, Tao and Chen,
"Optimal random perturbation at multiple privacy levels", VLDB 2009).
"""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from colgame.common.arrays import Floats
from colgame.curves.guarantee import Guarantee, epsilon_of, level_of
from colgame.data.scale import Scale
from colgame.data.trial import Catalogue, Rows
from colgame.privacy.budget import Cost, Spent
from colgame.privacy.mechanism import (
    VALUES_ONLY,
    StepwiseMechanism,
    ValueMechanism,
    levels_at,
    two_digits,
)
from colgame.privacy.noise import NoiseSource
from colgame.privacy.release import Distortion, Release, SharedRatings

BINS = 8


class RandomizedResponse(ValueMechanism, StepwiseMechanism):
    name = "randomized-response"
    unit = "value"
    default_levels = {  # noqa: RUF012
        "joint": levels_at(7, 5, 4, 3, 2),
        "exchange": levels_at(7, 5, 4, 3, 2, 1),
    }

    def guarantee(self, level: float, scale: Scale) -> Guarantee:
        share = percent_changed(self.distortion(level, scale))
        binned = "" if scale.steps else f"rounded to one of {BINS} values and "
        return Guarantee(
            epsilon=epsilon_of(level),
            unit=self.unit,
            shares=f"every training rating, {binned}with {share}% changed at random",
            leaks=VALUES_ONLY,
        )

    def protect(self, values: Floats, level: float, scale: Scale, noise: NoiseSource) -> Floats:
        choices = scale.steps or BINS
        step = scale.width / (scale.steps - 1 if scale.steps else BINS)
        first = scale.low if scale.steps else scale.low + step / 2
        true = np.clip(np.rint((values - first) / step), 0, choices - 1)
        replaced = noise.coins(self.distortion(level, scale).replaced, len(values))
        return first + step * np.where(replaced, noise.choices(choices, len(values)), true)

    def distortion(self, level: float, scale: Scale) -> Distortion:
        choices = scale.steps or BINS
        return Distortion(replaced=replaced_share(epsilon_of(level), choices), choices=choices)

    def cost(self, epsilon: float, before: Spent, last: Cost) -> Cost:
        """A step repeats or relaxes the responses before it, so it stands at their sum."""
        added = max(0.0, round(epsilon - before.epsilon, 6))
        return replace(last, response=last.response + added)

    def further(
        self,
        earlier: SharedRatings,
        own: Rows,
        catalogue: Catalogue,
        level: float,
        noise: NoiseSource,
    ) -> Release[SharedRatings]:
        """``own`` begins with the rows of ``earlier``, and may have more users after them.

        By Bayes' rule a value is drawn afresh with chance (1 - r) / (K P(sent | true)).
        """
        fresh, scale = self.release(own, catalogue, level, noise), catalogue.scale
        sent, low, high = earlier.rows.values, earlier.distortion, fresh.payload.distortion
        # 1 - r and K P, from the shares replaced, since those kept are too close to 1 to subtract.
        lost = max(0.0, low.replaced - high.replaced) / (1 - high.replaced)
        if_true, if_false = low.replaced + low.choices * (1 - low.replaced), low.replaced
        true = self.protect(own.values[: len(sent)], 0.0, scale, noise)
        is_kept = ~np.where(
            np.abs(sent - true) < scale.width / (4 * low.choices),
            noise.coins(lost / if_true, len(sent)),
            noise.coins(lost / if_false, len(sent)),
        )
        np.copyto(fresh.payload.slots.values[: len(sent)], sent, where=is_kept)
        return fresh

    def merged(self, payloads: Sequence[SharedRatings]) -> SharedRatings:
        return payloads[-1]  # each step holds all rows of those before it

    def weakened(
        self, release: Release[SharedRatings], level: float, noise: NoiseSource
    ) -> Release[SharedRatings]:
        rows, scale = release.payload.rows, release.catalogue.scale
        lower = self.distortion(level, scale)
        kept = (1 - lower.replaced) / (1 - release.payload.distortion.replaced)
        drawn = self.protect(rows.values, level_of(0), scale, noise).astype(np.float32)
        values = np.where(noise.coins(1 - kept, len(rows)), drawn, rows.values)
        shared = SharedRatings(replace(rows, values=values), lower)
        return Release(shared, release.catalogue, self.guarantee(level, scale))

    def information(self, level: float, scale: Scale) -> float:
        return (1 - self.distortion(level, scale).replaced) ** 2


def replaced_share(epsilon: float, choices: int) -> float:
    """How often to draw anew among all ``choices``, the true one included."""
    odds = math.exp(-epsilon)
    return choices * odds / (1 + (choices - 1) * odds)


def percent_changed(distortion: Distortion) -> str:
    changed = distortion.replaced * (1 - 1 / distortion.choices)
    return two_digits(100 * changed) if changed >= 1e-4 else "under 0.01"
