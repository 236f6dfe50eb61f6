"""What crosses from one party to another."""

from dataclasses import dataclass, field
from typing import Generic, TypeVar

import numpy as np

from colgame.common.arrays import Floats
from colgame.curves.guarantee import Guarantee
from colgame.data.scale import Scale
from colgame.data.trial import Catalogue, Rows

Payload = TypeVar("Payload", covariant=True)

UNPROTECTED = Guarantee(shares="every training rating, as it is", leaks="everything")
UNPROTECTED_EVENTS = Guarantee(shares="every user's items, as they are", leaks="everything")


@dataclass(frozen=True, eq=False)
class Release(Generic[Payload]):
    """All that a receiver learns: arrays and numbers, in the numbering of ``catalogue``."""

    payload: Payload
    catalogue: Catalogue
    guarantee: Guarantee


@dataclass(frozen=True)
class Distortion:
    """What a receiver knows about how released values differ from the true ones.

    Attributes:
        variance: Of noise that is added to every value and has mean 0, once clipping is undone.
        overshoot: How far beyond an end of the scale a value that was clipped lay, on average.
        replaced: The share of values that were replaced by one of ``choices``, drawn evenly.
        cuts: Where the choices are bins of the scale, the values between one and the next.
    """

    variance: float = 0.0
    overshoot: float = 0.0
    replaced: float = 0.0
    choices: int = 0
    cuts: tuple[float, ...] = ()


@dataclass(frozen=True, eq=False)
class SharedRatings:
    """The payload of a mechanism on rating values.

    Attributes:
        slots: One for each of the sender's training rows, with NaN where it is withheld, so that
            lanes can walk many levels at once. Only ``rows`` is shared.
    """

    slots: Rows
    distortion: Distortion = field(default_factory=Distortion)

    @property
    def rows(self) -> Rows:
        return self.slots.take(~np.isnan(self.slots.values))

    def unclipped(self, scale: Scale) -> Floats:
        """The slots' values as a receiver that knows the mechanism should read them."""
        values = self.slots.values
        if not self.distortion.overshoot:
            return values
        ends = (values >= scale.high).astype(np.float32) - (values <= scale.low)
        return values + self.distortion.overshoot * ends


def unprotected(own: Rows, catalogue: Catalogue) -> Release[SharedRatings]:
    """What level 0 of any mechanism shares."""
    return Release(SharedRatings(own), catalogue, UNPROTECTED)
