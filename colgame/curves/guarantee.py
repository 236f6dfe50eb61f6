"""What a privacy level promises."""

import math
from dataclasses import dataclass

# From weakest to strongest: each unit covers the ones before it.
UNITS = ("none", "value", "rating", "user")


@dataclass(frozen=True)
class Guarantee:
    """An (epsilon, delta) guarantee with its unit, or the lack of one.

    Attributes:
        epsilon: Infinite where nothing is guaranteed.
        unit: What two neighbouring data sets differ in: for ratings, one of ``UNITS``.
        shares: What the partner gets to see, as a phrase that a person can judge.
        leaks: What is not protected, as a phrase.
    """

    epsilon: float = math.inf
    delta: float = 0.0
    unit: str = "none"
    shares: str = ""
    leaks: str = ""


def covers(unit: str, wanted: str) -> bool:
    """Whether protecting ``unit`` also protects ``wanted``."""
    return UNITS.index(unit) >= UNITS.index(wanted)


def epsilon_of(level: float) -> float:
    """epsilon = 1 / level - 1, so level 0 is no protection."""
    # Rounded, so that an epsilon comes back from its level as it was typed.
    return float(f"{1 / level - 1:.12g}") if level > 0 else math.inf


def level_of(epsilon: float) -> float:
    return 1 / (1 + epsilon)
