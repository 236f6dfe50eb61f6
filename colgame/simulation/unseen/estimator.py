"""What the estimate for an unseen partner needs from each kind of feedback."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from colgame.common.arrays import Floats
from colgame.common.findings import Finding
from colgame.curves.result import Curves
from colgame.data.parties import Parties
from colgame.simulation.designs import Design, measure_designs
from colgame.simulation.simulator import Procedure, Simulator
from colgame.simulation.unseen.division import Division
from colgame.simulation.unseen.partner import Partner


@dataclass(frozen=True, eq=False)
class Study:
    """One's own data, and how it is to be measured."""

    own: Parties
    procedure: Procedure
    repeats: range

    def played(self, division: Division, designs: Sequence[Design]) -> list[Curves]:
        with Simulator(division, self.procedure) as simulator:
            return measure_designs(simulator, designs, self.repeats)


@dataclass(frozen=True, eq=False)
class Draft:
    """An estimate that still lacks the estimator's own error.

    Attributes:
        if_alike: The gains before any formula for a partner that differs.
        margins: The 95% margins of the measurements that the gains rest on.
    """

    curves: Curves
    if_alike: Floats
    margins: Floats


class Estimator(Protocol):
    """A module with these functions: ``ratings`` or ``events``."""

    def corrector(
        self, study: Study, designs: Sequence[Design], partners: Sequence[Partner]
    ) -> Callable[[Partner], list[Draft]]:
        """Train once for all ``partners``. The result gives one's drafts, for each design."""

    def with_error(self, draft: Draft, partner: Partner) -> Curves: ...

    def findings(self, own: Parties, metric: str) -> list[Finding]:
        """What the reader should know of an estimate from this data."""

    def provenance(self, own: Parties) -> dict[str, Any]:
        """With ``ask_partner``: questions about aggregates that would make the estimate firmer."""
