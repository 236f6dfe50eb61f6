"""The rating scale, which is taken as public."""

from dataclasses import dataclass

import numpy as np

from colgame.common.arrays import Floats

MOST_STEPS = 21
STRAY_SHARE = 0.005


@dataclass(frozen=True)
class Scale:
    """The range of the ratings, and how many evenly spaced values it has (None: continuous)."""

    low: float
    high: float
    steps: int | None = None

    @property
    def width(self) -> float:
        return self.high - self.low

    def of_party(self, party: int) -> "Scale":
        """The scale on which that party rates, and on which its guarantees are stated."""
        return self

    def sent_by(self, party: int) -> "Scale":
        """The scale of that party's releases."""
        return self


@dataclass(frozen=True, kw_only=True)
class StretchedScale(Scale):
    """One party's ``own`` scale, with its steps, between the ends of the common one."""

    own: Scale


@dataclass(frozen=True, kw_only=True)
class CommonScale(Scale):
    """The scale onto which the ``parties``' own ones were stretched."""

    parties: tuple[Scale, ...]

    def of_party(self, party: int) -> Scale:
        return self.parties[party]

    def sent_by(self, party: int) -> Scale:
        own = self.parties[party]
        return StretchedScale(self.low, self.high, own.steps, own=own)


def stretched(values: Floats, source: Scale, target: Scale) -> Floats:
    """Values on one scale as values on another. A result within rounding of a step is that."""
    shares = (values.astype(float) - source.low) / source.width
    if target.steps:
        nearest = np.round(shares * (target.steps - 1)) / (target.steps - 1)
        shares = np.where(np.abs(shares - nearest) < 1e-5, nearest, shares)
    return (target.low + target.width * shares).astype(np.float32)


def scale_of(values: Floats, low: float, high: float) -> Scale:
    """The coarsest even grid from ``low`` to ``high`` that holds nearly all ``values``.

    A few stray values must not decide how many choices randomized response has.
    """
    distinct, counts = np.unique(values, return_counts=True)
    positions = (distinct.astype(float) - low) / (high - low)
    for steps in range(2, MOST_STEPS + 1):
        places = positions * (steps - 1)
        if counts[np.abs(places - np.round(places)) > 1e-3].sum() <= STRAY_SHARE * len(values):
            return Scale(low, high, steps)
    return Scale(low, high)
