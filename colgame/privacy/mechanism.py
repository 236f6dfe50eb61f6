"""What a privacy mechanism is."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from copy import deepcopy
from dataclasses import dataclass

import numpy as np

from colgame.common.arrays import Floats
from colgame.common.findings import Finding
from colgame.curves.guarantee import Guarantee, level_of
from colgame.data.scale import Scale

UNPROTECTED = Guarantee(shares="every training rating, as it is", leaks="everything")
SIMULATED_NOISE = Finding(
    "simulated-noise",
    "Seeded noise simulates what differential privacy costs in accuracy. It is not a way to "
    "release data, and these results are themselves computed from raw data.",
)
VALUES_ONLY = (
    "which items each user rated, a user's taste over many ratings, and a joint model's tuning"
)


def two_digits(number: float) -> str:
    """Rounded to two significant digits, and never in scientific notation."""
    return np.format_float_positional(number, precision=2, fractional=False, trim="-")


def levels_at(*epsilons: float) -> tuple[float, ...]:
    """Level 0, then the level of each epsilon."""
    return (0.0, *(level_of(epsilon) for epsilon in epsilons))


class Mechanism(ABC):
    """A way to protect a party's data, at levels above 0 and below 1.

    Attributes:
        unit: What its guarantee protects, one of ``guarantee.UNITS``.
        default_levels: By protocol. They resolve the region in which the gain runs out.
        checkpointed: Whether ``name`` says all there is to know about its results.
    """

    name: str
    unit: str
    default_levels: dict[str, tuple[float, ...]]
    checkpointed = True

    @abstractmethod
    def guarantee(self, level: float, scale: Scale) -> Guarantee: ...

    def check(self) -> None:
        """Raise, before any long work, if something that it needs is missing."""
        return


@dataclass(frozen=True)
class Noise:
    """What a receiver knows about released values, once they are corrected.

    Attributes:
        variance: Of noise that is added to every value and has mean 0.
        replaced: The share of values that were replaced by one of ``choices``, drawn evenly.
    """

    variance: float = 0.0
    replaced: float = 0.0
    choices: int = 0


class ValueMechanism(Mechanism):
    """One that changes or withholds ratings before any training."""

    @abstractmethod
    def protect(
        self, values: Floats, level: float, scale: Scale, rng: np.random.Generator
    ) -> Floats:
        """What is released, with NaN for a withheld rating.

        ``rng`` starts alike at every level, so drawing the same numbers from it pairs the cells.
        """

    def releases(
        self, values: Floats, levels: Sequence[float], scale: Scale, rng: np.random.Generator
    ) -> Iterator[Floats]:
        """What ``protect`` gives at each level. Override it to draw the numbers only once."""
        return (self.protect(values, level, scale, deepcopy(rng)) for level in levels)

    def correct(self, released: Floats, level: float, scale: Scale) -> Floats:
        """The released values as a receiver that knows the mechanism should read them."""
        return released

    def noise(self, level: float, scale: Scale) -> Noise:
        return Noise()
