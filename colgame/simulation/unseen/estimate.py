"""The curves for unseen partners, by either estimator.

``plain`` is the self-division of Pejó, Tang and Biczók (PoPETs 2019): deal the own users in the
ratio of the sizes and play both sides. That simulates parties 1 + size times too small, which
``corrected`` puts right with a learning curve.
"""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property

import numpy as np

from colgame.common.errors import ColgameError
from colgame.common.findings import stored_findings
from colgame.common.options import Numbers
from colgame.curves.result import Curves
from colgame.data.parties import Parties, Scenario, form_parties
from colgame.data.ratings import Ratings
from colgame.simulation.designs import Design, measure_designs
from colgame.simulation.risk import with_own_risk
from colgame.simulation.simulator import Procedure, Simulator
from colgame.simulation.unseen import advice
from colgame.simulation.unseen.correction import corrected
from colgame.simulation.unseen.division import divide, smallest_share
from colgame.simulation.unseen.events import estimate_for_events
from colgame.simulation.unseen.evidence import Evidence, gather_evidence
from colgame.simulation.unseen.partner import (
    Partner,
    Resemblance,
    resemblance,
    spelled_out,
)
from colgame.simulation.unseen.uncertainty import ASSUMED, SPREADS, estimator_error


def estimate_curves(
    own: Ratings,
    designs: Sequence[Design],
    partners: Sequence[Partner],
    procedure: Procedure,
    *,
    by: str = "users",
    holdout: str = "random",
    repeats: range | None = None,
) -> list[list[Curves]]:
    """Both parties' curves, indexed [partner][design]. Corrected estimates share their fits."""
    parties = own_parties(own, by, holdout)
    for partner in partners:
        if partner.estimator == "plain":
            _check_divisible(own, parties, partner.size)
        elif own.feedback == "ratings" and not all(design.is_symmetric for design in designs):
            raise ColgameError(
                "--partner-size: the corrected estimate needs the same mechanism and levels for "
                "both parties. Give them alike, or use --estimator plain."
            )
    repeats = repeats or range(procedure.repeats)
    if own.feedback == "events":
        rows = estimate_for_events(parties, designs, partners, procedure, repeats)
    else:
        rows = list(map(_Study(parties, designs, partners, procedure, repeats).curves, partners))
    return with_own_risk(parties, procedure, designs, rows)


def only_own(data: Sequence[Ratings], split: Numbers | None) -> Ratings:
    """The one data set from which an unseen partner is estimated."""
    if len(data) > 1 or split is not None:
        other = "a second file" if len(data) > 1 else "--split"
        raise ColgameError(
            f"--partner-size is for a partner whose data you do not have, so it does not go with "
            f"{other}. Leave one of them out."
        )
    return data[0]


def stand_in(
    own: Ratings, partner: Partner, *, by: str = "users", holdout: str = "random"
) -> Scenario:
    """The own ratings divided in the ratio of the sizes, or as near to it as they allow."""
    parties = own_parties(own, by, holdout)
    most = 1 / smallest_share(parties) - 1
    return divide(parties, min(max(partner.size, 1 / most), most), resemblance(partner, by))


def own_parties(own: Ratings, by: str, holdout: str) -> Parties:
    """``own`` ready to be dealt out, if it is large enough for that."""
    if own.parties is not None:
        raise ColgameError(
            f"--partner-size is for a partner whose data you do not have, but a column of "
            f"{own.name} names the parties. Leave one of them out."
        )
    parties = form_parties([own], by=by, holdout=holdout)
    if smallest_share(parties) > 0.5:
        raise ColgameError(
            f"--partner-size: {own.name} is too small to divide in two, with {len(own):,} "
            f"{own.feedback} by {len(own.user_ids):,} users of {len(own.item_ids):,} items. "
            f"Use more data, above all more {by}."
        )
    return replace(parties, findings=tuple(one.about(own.name) for one in own.findings))


def _check_divisible(own: Ratings, parties: Parties, size: float) -> None:
    if min(1.0, size) / (1 + size) < smallest_share(parties):
        raise ColgameError(
            f"--estimator plain: {own.name} is too small to divide 1:{size:g}. Use a "
            "--partner-size nearer to 1, or --estimator corrected."
        )


@dataclass(frozen=True)
class _Study:
    own: Parties
    designs: Sequence[Design]
    partners: Sequence[Partner]
    procedure: Procedure
    repeats: range

    def curves(self, partner: Partner) -> list[Curves]:
        alike = resemblance(partner, self.own.by)
        if partner.estimator == "plain":
            with Simulator(divide(self.own, partner.size, alike), self.procedure) as simulator:
                played = measure_designs(simulator, self.designs, self.repeats)
            return [self._finished(one, one, partner) for one in played]
        return [
            self._finished(
                corrected(self._evidence, halves, partner.size, alike),
                corrected(self._evidence, halves, partner.size, Resemblance()),
                partner,
            )
            for halves in self._evidence.halves
        ]

    @cached_property
    def _evidence(self) -> Evidence:
        sharing = [partner for partner in self.partners if partner.estimator == "corrected"]
        shifts = {resemblance(partner, self.own.by).shifted for partner in sharing}
        return gather_evidence(self.own, self.designs, shifts, self.procedure, self.repeats)

    def _finished(self, curves: Curves, if_alike: Curves, partner: Partner) -> Curves:
        """``if_alike`` is the estimate before any formula for a partner that differs."""
        spread = SPREADS[partner.estimator]
        error = estimator_error(if_alike.gains, curves.protocol, partner.size, spread)
        return replace(
            curves,
            estimator_error=np.hypot(error, ASSUMED * (curves.gains - if_alike.gains)),
            provenance={
                **curves.provenance,
                "sizes": dict(zip(("ratings", "users", "items"), self.own.size, strict=True)),
                "partner": asdict(spelled_out(partner, self.own.by)),
                "density_times_ratings": advice.density_times_ratings(self.own),
                **stored_findings(
                    [*advice.findings(self.own, partner, curves.metric), *curves.findings]
                ),
                "ask_partner": advice.questions(self.own),
            },
        )
