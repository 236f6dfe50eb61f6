"""What ``multitask`` found."""

from dataclasses import dataclass, field
from typing import Any, ClassVar

from colgame.common.arrays import Floats
from colgame.common.display import Result
from colgame.common.findings import Finding, Noted, warnings_in
from colgame.common.intervals import Estimate
from colgame.common.stored import plain
from colgame.curves.result import Curves


@dataclass(frozen=True)
class MethodErrors:
    """One method on the test rows. A gain is 1 - mean error / that of ``Multitask.alone``.

    Attributes:
        sharing: "alone", "pooled" or "multitask".
        error, auc, mistakes: Means over the parties. The last two are NaN for numbers.
        validation_error: The mean error out of fold, on training rows.
        excess: The error minus that of the method where it is lowest, paired by repeat.
        cost, sharpness: The medians of the cross-validated settings.
        gap: The largest relative duality gap of a final fit.
        traffic: The bytes sent in a repeat, tuning included; None unless multi-task.
    """

    name: str
    sharing: str
    error: Estimate
    validation_error: float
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


@dataclass(frozen=True)
class ChosenErrors:
    """Test errors with whichever method cross-validation chose in each repeat.

    Attributes:
        votes: How often each method was chosen, the most frequent first.
    """

    votes: dict[str, int]
    error: Estimate
    party_errors: tuple[Estimate, ...]


@dataclass(frozen=True, eq=False)
class Multitask(Result, Noted):
    """Each party's error alone, pooled and with multi-task learning.

    Attributes:
        metric: "brier" for classes, "rmse" for numbers.
        alone: Linear or kernel, as each party chose for itself.
        together: Pooled or multi-task, as chosen for all parties.
        gain, party_gains: From ``alone`` to ``together``.
        resemblance: Correlations between the parties' models, from the learned relationship of
            the multi-task method with the lower validation error, indexed [party, party].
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
    alone: ChosenErrors = field(repr=False)
    together: ChosenErrors = field(repr=False)
    gain: Estimate
    party_gains: tuple[Estimate, ...] = field(repr=False)
    resemblance: Floats = field(repr=False)
    curves: Curves | None = field(repr=False)
    findings: tuple[Finding, ...]

    def to_dict(self) -> dict[str, Any]:
        curves = self.curves.to_dict() if self.curves else None
        told = {"notes": list(self.notes), "warnings": warnings_in(self.findings)}
        return {"format": 1, "kind": self.kind, **plain(self), "curves": curves, **told}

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


def best_of(result: Multitask, sharing: str) -> MethodErrors:
    """The method with the lowest validation error among those that share in this way."""
    among = (method for method in result.methods if method.sharing == sharing)
    return min(among, key=lambda method: method.validation_error)
