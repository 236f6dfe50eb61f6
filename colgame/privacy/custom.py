"""The user's own mechanism: any object with ``protect(values, level, scale, rng)``.

It declares a guarantee with a method ``epsilon(level)``, and may add ``delta`` and ``unit``.
"""

import math
from numbers import Real
from typing import Any

import numpy as np

from colgame.common.arrays import Floats
from colgame.common.errors import ColgameError, unknown_choice
from colgame.curves.guarantee import UNITS, Guarantee
from colgame.data.scale import Scale, StretchedScale, stretched
from colgame.privacy.mechanism import ValueMechanism
from colgame.privacy.noise import NoiseSource, SeededNoise
from colgame.privacy.suppression import Suppression


class CustomMechanism(ValueMechanism):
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
        self.unit, self._delta = "none", 0.0
        if callable(getattr(own, "epsilon", None)):
            self.unit = getattr(own, "unit", "value")
            self._delta = self._declared("delta", getattr(own, "delta", 0.0), most=1)
            if self.unit not in UNITS:
                raise unknown_choice(f"mechanism {self.name}, unit", self.unit, UNITS)

    def epsilon(self, level: float) -> float:
        if self.unit == "none" or not level:
            return math.inf
        return self._declared(f"epsilon({level:g})", self._own.epsilon(level), most=math.inf)

    def guarantee(self, level: float, scale: Scale) -> Guarantee:
        shares = f"what {self.name} makes of the training ratings at level {level:.3g}"
        if math.isinf(epsilon := self.epsilon(level)):
            return Guarantee(shares=shares, leaks="not known to colgame")
        leaks = "not known to colgame, which takes this guarantee on its author's word"
        return Guarantee(epsilon, self._delta, self.unit, shares, leaks)

    def _declared(self, what: str, value: object, *, most: float) -> float:
        if not isinstance(value, Real) or not 0 <= float(value) <= most:
            raise ColgameError(
                f"mechanism {self.name}: {what} is {value!r}. Give a number from 0 to {most:g}."
            )
        return float(value)

    def protect(self, values: Floats, level: float, scale: Scale, noise: NoiseSource) -> Floats:
        assert isinstance(noise, SeededNoise), "the user's own mechanisms are only simulated"
        if isinstance(scale, StretchedScale):
            own = self.protect(stretched(values, scale, scale.own), level, scale.own, noise)
            return stretched(own, scale.own, scale)
        protected = self._own.protect(values.copy(), level, scale, noise.generator())
        released = np.asarray(protected, np.float32)
        if released.shape != values.shape or np.isinf(released).any():
            raise ColgameError(
                f"mechanism {self.name}, level {level:g}: protect must return one finite value "
                f"for each of the {len(values):,} ratings, or NaN to withhold it."
            )
        return released
