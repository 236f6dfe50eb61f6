"""The user's own mechanism: any object with ``protect(values, level, scale, rng)``."""

from typing import Any

import numpy as np

from colgame.common.arrays import Floats
from colgame.common.errors import ColgameError
from colgame.curves.guarantee import Guarantee
from colgame.data.scale import Scale
from colgame.privacy.mechanism import ValueMechanism
from colgame.privacy.suppression import Suppression


class CustomMechanism(ValueMechanism):
    unit = "none"
    default_levels = Suppression.default_levels
    checkpointed = False

    def __init__(self, own: Any) -> None:
        if isinstance(own, type) or not callable(getattr(own, "protect", None)):
            raise ColgameError(
                f"mechanism: {own!r} is not a mechanism. Pass a name, or an object with "
                "protect(values, level, scale, rng)."
            )
        self._own = own
        self.name = str(getattr(own, "name", type(own).__name__))

    def guarantee(self, level: float, scale: Scale) -> Guarantee:
        return Guarantee(
            shares=f"what {self.name} makes of the training ratings at level {level:.3g}",
            leaks="not known to colgame",
        )

    def protect(
        self, values: Floats, level: float, scale: Scale, rng: np.random.Generator
    ) -> Floats:
        released = np.asarray(self._own.protect(values.copy(), level, scale, rng), np.float32)
        if released.shape != values.shape or np.isinf(released).any():
            raise ColgameError(
                f"mechanism {self.name}, level {level:g}: protect must return one finite value "
                f"for each of the {len(values):,} ratings, or NaN to withhold it."
            )
        return released
