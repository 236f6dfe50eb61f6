"""What ``multitask`` found."""

from dataclasses import dataclass, field
from typing import Any, ClassVar

from colgame.common.arrays import Floats
from colgame.common.display import Result
from colgame.common.intervals import Estimate
from colgame.common.stored import plain
from colgame.curves.result import Curves


@dataclass(frozen=True)
class MethodErrors:
    """One method on the test rows. A gain is 1 - mean error / the better method alone's.

    Attributes:
        sharing: "alone", "pooled" or "multitask".
        error, auc, mistakes: Means over the parties. The last two are NaN for numbers.
        excess: The error minus the best method's, paired by repeat.
        cost, sharpness: The medians of the cross-validated settings.
        gap: The largest relative duality gap of a final fit.
        traffic: The bytes sent in a repeat, tuning included; None unless multi-task.
    """

    name: str
    sharing: str
    error: Estimate
    gain: Estimate
    excess: Estimate
    auc: Estimate
    mistakes: Estimate
    party_errors: tuple[Estimate, ...]
    party_gains: tuple[Estimate, ...]
    cost: float
    sharpness: float | None
    gap: float
    traffic: float | None


@dataclass(frozen=True, eq=False)
class Multitask(Result):
    """Each party's error alone, pooled and with multi-task learning.

    Attributes:
        metric: "brier" for classes, "rmse" for numbers.
        resemblance: Correlations between the parties' models, from the learned relationship of
            the better multi-task method, indexed [party, party].
        curves: Errors under suppression, where they were asked for.
    """

    kind: ClassVar[str] = "multitask"

    table: str
    label: str
    positive: str | None
    metric: str
    parties: tuple[str, ...]
    training_rows: tuple[int, ...]
    repeats: int
    seed: int
    methods: tuple[MethodErrors, ...] = field(repr=False)
    resemblance: Floats = field(repr=False)
    curves: Curves | None = field(repr=False)
    notes: tuple[str, ...]

    def to_dict(self) -> dict[str, Any]:
        curves = self.curves.to_dict() if self.curves else None
        return {"format": 1, "kind": self.kind, **plain(self), "curves": curves}

    def _records(self) -> list[dict[str, Any]]:
        return [
            {"party": party, "method": method.name}
            | {"error": error.mean, "error_low": error.low, "error_high": error.high}
            | {"gain": gain.mean, "gain_low": gain.low, "gain_high": gain.high}
            for method in self.methods
            for party, error, gain in zip(
                self.parties, method.party_errors, method.party_gains, strict=True
            )
        ]


def best_of(result: Multitask, *sharings: str) -> MethodErrors:
    """The method with the lowest mean error among those that share in these ways."""
    among = (method for method in result.methods if method.sharing in sharings)
    return min(among, key=lambda method: method.error.mean)
