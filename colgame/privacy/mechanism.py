"""What a privacy mechanism is, and its kinds."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from colgame.common.arrays import Floats
from colgame.common.findings import Finding
from colgame.curves.guarantee import Guarantee, epsilon_of, level_of
from colgame.data.scale import Scale
from colgame.data.trial import Catalogue, Rows
from colgame.privacy.budget import Cost, Spent
from colgame.privacy.noise import NoiseSource
from colgame.privacy.release import (
    UNPROTECTED,
    UNPROTECTED_EVENTS,
    Distortion,
    Release,
    SharedRatings,
)

SIMULATED_NOISE = Finding(
    "simulated-noise",
    "Seeded noise simulates what differential privacy costs in accuracy. It is not a way to "
    "release data, and these results are themselves computed from raw data.",
)
VALUES_ONLY = (
    "which items each user rated, a user's taste over many ratings, and any joint model's tuning"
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
        checkpointed: Whether ``key`` says all there is to know about its results.
        feedbacks: Whether it protects "ratings", "events" or both.
        in_default_plan: Whether a plan may measure it unasked.
    """

    name: str
    unit: str
    default_levels: dict[str, tuple[float, ...]]
    checkpointed = True
    feedbacks: tuple[str, ...] = ("ratings",)
    in_default_plan = True

    @property
    def key(self) -> str:
        """The name, with any setting that changes its results."""
        return self.name

    @abstractmethod
    def guarantee(self, level: float, scale: Scale) -> Guarantee: ...

    def guarantee_at(self, level: float, scale: Scale) -> Guarantee:
        """``guarantee``, also for level 0."""
        if level:
            return self.guarantee(level, scale)
        return UNPROTECTED if "ratings" in self.feedbacks else UNPROTECTED_EVENTS

    def epsilon(self, level: float) -> float:
        return math.inf if self.unit == "none" else epsilon_of(level)

    def advantage(self, level: float, scale: Scale) -> float:
        """The most by which any test tells two neighbours apart: hits less false alarms."""
        guarantee = self.guarantee(level, scale)
        return guarantee.delta + (1 - guarantee.delta) * math.tanh(guarantee.epsilon / 2)

    def check(self, *, by: str, levels: Sequence[float]) -> None:
        """Raise, before any long work, if it cannot run with these options."""
        return


class ReleaseMechanism(Mechanism):
    """One that makes a single message from one party's data, before any training."""

    @abstractmethod
    def release(
        self, own: Rows, catalogue: Catalogue, level: float, noise: NoiseSource
    ) -> Release[Any]: ...


class StepwiseMechanism(ReleaseMechanism):
    """One whose release can be sent in steps, which together cost no more than a single release.

    A pilot needs this kind. A ``level`` is that of the cost which ``cost`` returns.
    """

    @abstractmethod
    def cost(self, epsilon: float, before: Spent, last: Cost) -> Cost:
        """Of the step that takes the total from ``before`` to ``epsilon``, after step ``last``."""

    @abstractmethod
    def further(
        self, earlier: Any, own: Rows, catalogue: Catalogue, level: float, noise: NoiseSource
    ) -> Release[Any]:
        """The step after the one whose payload is ``earlier``."""

    @abstractmethod
    def merged(self, payloads: Sequence[Any]) -> Any:
        """The payloads of one sender's steps, oldest first, as one."""

    @abstractmethod
    def weakened(self, release: Release[Any], level: float, noise: NoiseSource) -> Release[Any]:
        """What would have been sent at a higher ``level``. Anyone can make it, at no cost."""

    @abstractmethod
    def information(self, level: float, scale: Scale) -> float:
        """In proportion to one over the variance of what a release tells about the data."""


class ValueMechanism(ReleaseMechanism):
    """One that changes or withholds the values of ratings, and shares the rest of each row."""

    @abstractmethod
    def protect(self, values: Floats, level: float, scale: Scale, noise: NoiseSource) -> Floats:
        """The values to share, with NaN for a withheld rating."""

    def distortion(self, level: float, scale: Scale) -> Distortion:
        return Distortion()

    def release(
        self, own: Rows, catalogue: Catalogue, level: float, noise: NoiseSource
    ) -> Release[SharedRatings]:
        scale = catalogue.scale
        guarantee = self.guarantee(level, scale)
        values = self.protect(own.values, level, scale, noise).astype(np.float32, copy=False)
        shared = SharedRatings(replace(own, values=values), self.distortion(level, scale))
        return Release(shared, catalogue, guarantee)


class TrainingMechanism(Mechanism):
    """One that adds Gaussian noise to each message of a training in ``recsys.private``."""

    @abstractmethod
    def multiplier(self, epsilon: float) -> float:
        """The noise multiplier that the training needs, and 0 for an infinite epsilon."""
