"""What ``interactions`` found."""

from dataclasses import dataclass
from typing import Any, ClassVar

from colgame.common.display import Result
from colgame.common.findings import Finding, Noted, warnings_in
from colgame.common.intervals import Estimate
from colgame.common.stored import plain

OPTINTER = "OptInter"
RIVALS = ("LR", "Poly2", "FM", "FNN", "IPNN", "DeepFM", "OptInter-M", "OptInter-F", "Random")
WIDENED = {f"{name}, equal size": name for name in ("FM", "FNN", "IPNN", "DeepFM")}
BILEVEL, NO_RETRAINING = "Bi-level search", "No retraining"
ABLATIONS = (BILEVEL, NO_RETRAINING, *WIDENED)
ALONE, ADDITIVE, UNMEMORISED = "alone", "additive", "unmemorised"
LINEAR_ALONE, BASE_RATE = "LR alone", "the base rate"


@dataclass(frozen=True)
class ModelScores:
    """One model on the test rows.

    Attributes:
        auc_difference, log_loss_difference: This model's minus OptInter's, paired by repeat.
        penalty: The weight penalty that validation chose.
    """

    name: str
    auc: Estimate
    log_loss: Estimate
    parameters: Estimate
    auc_difference: Estimate
    log_loss_difference: Estimate
    penalty: float


@dataclass(frozen=True)
class PairChoice:
    """One pair of columns.

    Attributes:
        method: "ignore", "factorise" or "memorise": whichever most repeats chose.
        votes: How many repeats chose each method.
        information: The pair's mutual information with the label, in nats.
    """

    columns: tuple[str, str]
    method: str
    votes: dict[str, int]
    information: float
    cross_party: bool


@dataclass(frozen=True)
class SimplerAlone:
    """A simple model without the partner's columns that is no worse than OptInter without them.

    Attributes:
        gain: That of OptInter with all columns over this model.
    """

    name: str
    log_loss: Estimate
    gain: Estimate

    @property
    def warning(self) -> Finding:
        message = (
            f"These gains may flatter the partner: OptInter alone is no better than {self.name}, "
            f"whose log loss is {self.log_loss.mean:.3f}."
        )
        return Finding("weak-baseline", message, "warning")


@dataclass(frozen=True)
class PartnerGains:
    """What the partner's columns add. A gain is (alone - together) / alone in log loss.

    Attributes:
        gain_additive: With no interaction between the two parties' columns.
        gain_unmemorised: With cross-party pairs factorised or ignored, never memorised.
        cross_party_share: 1 - gain_additive / gain.
        unmemorised_share: gain_unmemorised / gain.
        simpler_alone: The better of LR and the base rate, unless OptInter alone beats both.
    """

    columns: tuple[str, ...]
    alone_auc: Estimate
    alone_log_loss: Estimate
    gain: Estimate
    gain_additive: Estimate
    gain_unmemorised: Estimate
    cross_party_share: Estimate
    unmemorised_share: Estimate
    simpler_alone: SimplerAlone | None


@dataclass(frozen=True, eq=False)
class Interactions(Result, Noted):
    """The models' scores, OptInter's first, and the pairs from most to least informative."""

    kind: ClassVar[str] = "interactions"

    table: str
    label: str
    positive: str
    rows: int
    columns: tuple[str, ...]
    repeats: int
    seed: int
    models: tuple[ModelScores, ...]
    pairs: tuple[PairChoice, ...]
    partnership: PartnerGains | None
    findings: tuple[Finding, ...]

    def to_dict(self) -> dict[str, Any]:
        simpler = self.partnership.simpler_alone if self.partnership else None
        warnings = warnings_in([*self.findings, *([simpler.warning] if simpler else [])])
        told = {"notes": list(self.notes), "warnings": warnings}
        return {"format": 1, "kind": self.kind, **plain(self), **told}

    def _records(self) -> list[dict[str, Any]]:
        return [
            {"model": model.name}
            | {
                f"{score}{suffix}": getattr(getattr(model, score), end)
                for score in ("auc", "log_loss", "parameters")
                for suffix, end in (("", "mean"), ("_low", "low"), ("_high", "high"))
            }
            for model in self.models
        ]
