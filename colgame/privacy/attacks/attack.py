"""What an attack is."""

import math
from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from colgame.data.trial import Catalogue, Rows
from colgame.privacy.mechanism import Mechanism
from colgame.privacy.release import Release


class Attack(ABC):
    """An attacker of one party's releases, scored against ``own``, the rows that they came from.

    Its figures are advantages, as in ``curves.risk``, and NaN where it does not apply. ``rng``
    must not be the stream of the release's noise, or the two would pick the same rows.

    Attributes:
        needs_records: Whether it applies only to a release of people's rows.
        baseline: How often it is right without any release.
    """

    name: str
    feedbacks: tuple[str, ...] = ("ratings", "events")
    needs_records = False
    baseline = 0.0

    def __init__(self, own: Rows, catalogue: Catalogue, rng: np.random.Generator) -> None:
        self.own, self.catalogue = own, catalogue

    @abstractmethod
    def advantage(self, release: Release[Any]) -> float: ...

    def bound(self, mechanism: Mechanism, level: float) -> float:
        """The most that any attacker could achieve, given the guarantee of a level above 0."""
        return math.nan if mechanism.unit == "user" else 1.0
