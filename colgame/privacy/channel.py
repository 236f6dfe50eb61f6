"""The chance of each released value given each true one, as a receiver can work it out."""

from dataclasses import dataclass

import numpy as np

from colgame.common.arrays import Floats, Ints
from colgame.data.scale import Scale
from colgame.privacy.release import Distortion

POINTS = 32  # that stand for a continuous scale
_LAPLACE_CELLS = 62


@dataclass(frozen=True, eq=False)
class ValueChannel:
    """``chances[r, y]`` that ``values[r]`` is released in cell y of those between ``cuts``."""

    values: Floats
    cuts: Floats
    chances: Floats

    def columns(self, released: Floats) -> Ints:
        return np.searchsorted(self.cuts, released).astype(np.uint8)


def true_values(scale: Scale) -> Floats:
    """The scale's steps, or the centres of equal parts of a continuous one."""
    if scale.steps:
        return np.linspace(scale.low, scale.high, scale.steps)
    return scale.low + scale.width * (np.arange(POINTS) + 0.5) / POINTS


def channel_of(distortion: Distortion, scale: Scale) -> ValueChannel | None:
    """None where values are released as they are, or with noise of an unknown kind."""
    values = true_values(scale)
    if distortion.replaced:
        cuts = np.array(distortion.cuts) if distortion.cuts else _even_cuts(distortion, values)
        kept = np.searchsorted(cuts, values)[:, None] == np.arange(distortion.choices)
        chances = (1 - distortion.replaced) * kept + distortion.replaced / distortion.choices
        return ValueChannel(values, cuts, chances)
    if reach := distortion.overshoot:
        # The outer cells hold what was clipped.
        cuts = scale.low + scale.width * np.linspace(1e-4, 1 - 1e-4, _LAPLACE_CELLS)
        gaps = (cuts - values[:, None]) / reach
        below = 0.5 - 0.5 * np.sign(gaps) * np.expm1(-np.abs(gaps))
        return ValueChannel(values, cuts, np.diff(below, prepend=0, append=1))
    return None


def _even_cuts(distortion: Distortion, values: Floats) -> Floats:
    centres = values.reshape(distortion.choices, -1).mean(axis=1)
    return (centres[1:] + centres[:-1]) / 2
