"""What ``compare`` finds."""

from dataclasses import dataclass, field
from typing import Any, ClassVar

from colgame.common.display import Result
from colgame.common.findings import Finding, Noted, warnings_in
from colgame.common.intervals import Estimate
from colgame.common.stored import plain
from colgame.curves.guarantee import Guarantee
from colgame.federated.vertical.results import MethodResults, as_dict, as_records
from colgame.game.decision import Decision
from colgame.game.solution import Solution

FORMAT = 1
ALONE, TOGETHER, PROTECTED = "mf-alone", "mf-together", "mf-protected"


@dataclass(frozen=True, eq=False)
class Comparison(Result, Noted):
    """Pooling ratings against vertical federated learning, on the first party's held-out ratings.

    Attributes:
        guarantees: What the partner is promised, for each method that involves it.
        leader: The method with the least validation error among those whose deal is advised;
            None where none is.
        ties: The leader, and the others of those that are within noise of it or ahead.
        recommended: Of the ties, the one that exposes the partner least; else the model alone.
        local_gap: The Local network's gain over matrix factorization alone, and so how far
            behind plain SplitNN starts. The other methods start from that factorization.
        horizontal_gain: A different scenario, in which the users are dealt out instead of the
            items; None for two real parties.
        solution: The game that chose the privacy levels, measured on repeats of its own.
        findings: On the data, and as sentences in ``notes``; ``cautions`` are on the comparison.
    """

    kind: ClassVar[str] = "comparison"

    standings: MethodResults = field(repr=False)
    guarantees: dict[str, Guarantee] = field(repr=False)
    leader: str | None
    ties: tuple[str, ...]
    recommended: str
    local_gap: Estimate = field(repr=False)
    horizontal_gain: Estimate | None = field(repr=False)
    solution: Solution = field(repr=False)
    findings: tuple[Finding, ...] = field(repr=False)
    cautions: tuple[Finding, ...] = field(repr=False)

    @property
    def decision(self) -> Decision:
        """On the ``recommended`` method."""
        return self.solution.decision

    def to_dict(self) -> dict[str, Any]:
        names = "recommended", "leader", "ties", "guarantees", "local_gap", "horizontal_gain"
        return {
            "format": FORMAT,
            "kind": self.kind,
            "decision": self.decision.to_dict(),
            **{name: plain(getattr(self, name)) for name in names},
            **as_dict(self.standings),
            "solution": self.solution.to_dict(),
            "notes": plain(self.notes),
            "warnings": warnings_in([*self.cautions, *self.findings]),
        }

    def _records(self) -> list[dict[str, Any]]:
        return as_records(self.standings)
