"""What measurement asks of a learner, and the recipes it hands over.

The training rows come in several *versions*: the raw values, and what a mechanism makes of them
at each level. A ``Fit`` says which version of each party's rows one model sees, and how far it
trusts them. Learners get many fits at once, so that they can train them side by side.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from colgame.common.arrays import Floats, Ints
from colgame.common.compiled import compiled
from colgame.data.trial import Training

SPARE_ROWS = 16


class Model(Protocol):
    def predict(self, users: Ints, items: Ints) -> Floats: ...


@dataclass(frozen=True)
class Outliers:
    """Some values were replaced at random, so a large error probably is not a real one.

    A value with error e is real with probability 1 / (1 + odds * exp(e^2 / (2 * variance))).
    ``information`` is the part of the rows' weight that this doubt already accounts for.
    """

    odds: float
    variance: float
    information: float


@dataclass(frozen=True)
class Use:
    """How one model uses one party's rows. Weight 0 is as if they were not there."""

    version: int = 0
    weight: float = 1.0
    outliers: Outliers | None = None


UNUSED = Use(weight=0.0)


@dataclass(frozen=True)
class Fit:
    """One model to train.

    Attributes:
        uses: One for each party.
        settings: What the learner's ``tune`` or ``nearby`` gave.
        owner: The party whose rows alone set the mean and spread; None for all that are used.
    """

    uses: tuple[Use, ...]
    settings: Any
    owner: int | None = None


@dataclass(frozen=True, eq=False)
class Versions:
    """The values of the training rows, [row, version], with NaN for a row that is withheld.

    ``SPARE_ROWS`` follow the last one, because the kernel reads whole vectors.
    """

    training: Training
    table: NDArray[np.float32]

    @classmethod
    def raw(cls, training: Training, count: int = 1) -> "Versions":
        """``count`` versions that all start as the raw values."""
        table = np.zeros((len(training.rows) + SPARE_ROWS, count), np.float32)
        table[:-SPARE_ROWS] = training.rows.values[:, None]
        return cls(training, table)

    def mean_and_spread(self, fit: Fit) -> tuple[float, float]:
        """What ``fit`` standardises its ratings by, so that settings suit any scale."""
        scale = self.training.scale
        count, total, squares = sum(
            use.weight * self._moments[party, use.version]
            for party, use in enumerate(fit.uses)
            if fit.owner in (None, party)
        ) + np.zeros(3)
        if not count:
            return scale.low + scale.width / 2, scale.width / 4
        spread = np.sqrt(max(0.0, squares / count - (total / count) ** 2))
        return float(scale.low + total / count), float(spread or scale.width / 4)

    @cached_property
    def _moments(self) -> Floats:
        training = self.training
        return _sum_powers(self.table, training.owners, training.party_count, training.scale.low)


Errors = Callable[[Sequence[Any]], Floats]


class Learner(Protocol):
    """Settings are hashable, and survive JSON by way of ``restore``."""

    @property
    def name(self) -> str: ...

    @property
    def fits_at_once(self) -> int:
        """How many fits it trains for about the price of one."""

    def working_bytes(self, ratings: int, users: int, items: int) -> float:
        """About how much memory one call of ``train`` takes."""

    def identity(self) -> dict[str, Any] | None:
        """All that decides its results, as JSON; None if unknown, which rules out checkpoints."""

    def tune(self, errors: Errors) -> Any:
        """The best settings, given a function from a list of settings to validation errors."""

    def nearby(self, settings: Any) -> Sequence[Any]:
        """``settings``, then a few that may suit noisier or scarcer data better."""

    def restore(self, stored: Any) -> Any:
        """Settings, from their JSON form."""

    def train(self, versions: Versions, fits: Sequence[Fit]) -> Iterator[Model]:
        """One model for each fit, in order."""


@compiled
def _sum_powers(table: Floats, owners: Ints, party_count: int, origin: float) -> Floats:
    sums = np.zeros((party_count, table.shape[1], 3))
    for row in range(len(owners)):
        for version in range(table.shape[1]):
            value = table[row, version] - origin
            if not np.isnan(value):
                sums[owners[row], version, 0] += 1
                sums[owners[row], version, 1] += value
                sums[owners[row], version, 2] += value * value
    return sums
