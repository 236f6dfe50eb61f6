"""The curves for unseen partners, by either estimator.

``plain`` is the self-division of Pejó, Tang and Biczók (PoPETs 2019): deal the own users in the
ratio of the sizes and play both sides. That simulates parties 1 + size times too small, which
``corrected`` puts right with a learning curve.
"""

from collections.abc import Sequence
from dataclasses import asdict, replace

from colgame.common.errors import ColgameError
from colgame.common.findings import Finding, stored_findings
from colgame.common.flags import flag
from colgame.common.options import Numbers
from colgame.curves.result import Curves
from colgame.data.dataset import Dataset
from colgame.data.holdout import RANDOM, Holdout
from colgame.data.parties import Parties, Scenario, form_parties
from colgame.simulation.designs import Design
from colgame.simulation.risk import with_own_risk
from colgame.simulation.simulator import Procedure
from colgame.simulation.unseen import events, ratings
from colgame.simulation.unseen.division import divide, smallest_share
from colgame.simulation.unseen.estimator import Draft, Estimator, Study
from colgame.simulation.unseen.partner import Partner, resemblance, spelled_out

_BY_FEEDBACK: dict[str, Estimator] = {"ratings": ratings, "events": events}
_EVALUATED_RATIO = 4
_METHODS = {
    "corrected": "Gains are estimated from two halves of your {by} and corrected for size with a "
    "learning curve.",
    "plain": "Your {by} are divided in the ratio of the sizes and play both sides, with no "
    "correction for size.",
}


def estimate_curves(
    own: Dataset,
    designs: Sequence[Design],
    partners: Sequence[Partner],
    procedure: Procedure,
    *,
    by: str = "users",
    holdout: Holdout = RANDOM,
    repeats: range | None = None,
) -> list[list[Curves]]:
    """Both parties' curves, indexed [partner][design]. Corrected estimates share their fits."""
    parties, estimator = own_parties(own, by, holdout), _BY_FEEDBACK[own.feedback]
    study = Study(parties, procedure, repeats or range(procedure.repeats))
    for partner in partners:
        if partner.estimator == "plain":
            _check_divisible(own, parties, partner.size)
    to_correct = [partner for partner in partners if partner.estimator == "corrected"]
    correct = estimator.corrector(study, designs, to_correct) if to_correct else None

    def drafts(partner: Partner) -> list[Draft]:
        if correct and partner in to_correct:
            return correct(partner)
        played = study.played(divide(parties, partner.size, resemblance(partner, by)), designs)
        return [Draft(one, one.gains, one.gain_margins) for one in played]

    rows = [[_finished(estimator, parties, one, p) for one in drafts(p)] for p in partners]
    return with_own_risk(parties, procedure, designs, rows)


def only_own(data: Sequence[Dataset], split: Numbers | None) -> Dataset:
    """The one data set from which an unseen partner is estimated."""
    if len(data) > 1 or split is not None:
        other = "a second file" if len(data) > 1 else flag("split")
        raise ColgameError(
            f"{flag('partner_size')} is for a partner whose data you do not have, so it does not "
            f"go with {other}. Leave one of them out."
        )
    return data[0]


def stand_in(
    own: Dataset, partner: Partner, *, by: str = "users", holdout: Holdout = RANDOM
) -> Scenario:
    """The own ratings divided in the ratio of the sizes, or as near to it as they allow."""
    parties = own_parties(own, by, holdout)
    most = 1 / smallest_share(parties) - 1
    return divide(parties, min(max(partner.size, 1 / most), most), resemblance(partner, by))


def own_parties(own: Dataset, by: str, holdout: Holdout) -> Parties:
    """``own`` ready to be dealt out, if it is large enough for that."""
    if own.parties is not None:
        raise ColgameError(
            f"{flag('partner_size')} is for a partner whose data you do not have, but a column of "
            f"{own.name} names the parties. Leave one of them out."
        )
    parties = form_parties([own], by=by, holdout=holdout)
    if smallest_share(parties) > 0.5:
        raise ColgameError(
            f"{flag('partner_size')}: {own.name} is too small to divide in two, with {len(own):,} "
            f"{own.feedback} by {len(own.user_ids):,} users of {len(own.item_ids):,} items. Use "
            f"more data, above all more {by}."
        )
    return replace(
        parties, findings=(*(one.about(own.name) for one in own.findings), *holdout.findings)
    )


def _check_divisible(own: Dataset, parties: Parties, size: float) -> None:
    if min(1.0, size) / (1 + size) < smallest_share(parties):
        raise ColgameError(
            f"{flag('estimator', 'plain')}: {own.name} is too small to divide 1:{size:g}. Use a "
            f"{flag('partner_size')} nearer to 1, or {flag('estimator', 'corrected')}."
        )


def _finished(estimator: Estimator, own: Parties, draft: Draft, partner: Partner) -> Curves:
    curves = estimator.with_error(draft, partner)
    findings = [*_assumptions(own.by, partner), *estimator.findings(own, curves.metric)]
    return replace(
        curves,
        provenance={
            **curves.provenance,
            "sizes": dict(zip(("ratings", "users", "items"), own.size, strict=True)),
            "partner": asdict(spelled_out(partner, own.by)),
            **estimator.provenance(own),
            **stored_findings([*findings, *curves.findings]),
        },
    )


def _assumptions(by: str, partner: Partner) -> list[Finding]:
    assumed, how = spelled_out(partner, by), _METHODS[partner.estimator].format(by=by)
    method = f"The partner is unseen. {how} Intervals include the estimator's own error."
    likeness = (
        f"{'The pessimistic case' if partner.pessimistic else 'The estimate'} assumes that the "
        f"partner's {by} resemble yours, with item overlap {assumed.item_overlap:.3g}, user "
        f"overlap {assumed.user_overlap:.3g} and taste shift {assumed.taste_shift:.3g}. No "
        "interval covers a partner that differs more."
    )
    remedy = (
        f"Change them with {flag('item_overlap')}, {flag('user_overlap')} and "
        f"{flag('taste_shift')}."
    )
    found = [
        Finding("unseen-partner", method),
        Finding("assumed-likeness", likeness, remedy=remedy),
    ]
    if not 1 / _EVALUATED_RATIO <= partner.size <= _EVALUATED_RATIO:
        rough = (
            f"a partner size of {partner.size:g} is outside the sizes at which the estimate was "
            f"checked, {1 / _EVALUATED_RATIO:g} to {_EVALUATED_RATIO:g}. It is a rough guide."
        )
        found.append(Finding("unchecked-estimate", rough, "warning"))
    return found
