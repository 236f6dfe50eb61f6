"""Suppression: withhold a random share of the training ratings. It guarantees nothing."""

import numpy as np

from colgame.common.arrays import Floats
from colgame.curves.guarantee import Guarantee
from colgame.data.scale import Scale
from colgame.privacy.mechanism import ValueMechanism
from colgame.privacy.noise import NoiseSource


class Suppression(ValueMechanism):
    name = "suppression"
    unit = "none"
    feedbacks: tuple[str, ...] = ("ratings", "events")
    default_levels = {  # noqa: RUF012
        "joint": (0.0, 0.1, 0.2, 0.3, 0.4, 0.6),
        "exchange": (0.0, 0.1, 0.2, 0.4, 0.6, 0.8, 0.9),
    }

    def guarantee(self, level: float, scale: Scale) -> Guarantee:
        return Guarantee(
            shares=f"{100 * (1 - level):.3g}% of the training ratings, chosen at random, unchanged",
            leaks="every rating that is shared",
        )

    def protect(self, values: Floats, level: float, scale: Scale, noise: NoiseSource) -> Floats:
        return np.where(noise.coins(level, len(values)), np.float32(np.nan), values)


class EventSuppression(Suppression):
    """The same in the words of events, and at fewer levels, since each costs a fit of its own."""

    feedbacks = ("events",)
    default_levels = {"joint": (0.0, 0.5), "exchange": (0.0, 0.5, 0.8)}  # noqa: RUF012

    def guarantee(self, level: float, scale: Scale) -> Guarantee:
        return Guarantee(
            shares=f"{100 * (1 - level):.3g}% of the users' items, chosen at random, as they are",
            leaks="every pair of user and item that is shared",
        )
