"""What those who sign terms must be warned of. It rests on the terms alone, as at both sites."""

from collections.abc import Iterator

from colgame.common.findings import Finding
from colgame.pilot.results import protection_findings
from colgame.pilot.terms import TermsFile

_THEN = "and mails the new gains file; then both run pilot agree again."


def cautions(terms: TermsFile) -> tuple[Finding, ...]:
    found = [*_within_noise(terms), *_undeclared(terms), *_projected(terms)]
    highest = max(one.epsilon or one.sent.epsilon for one in terms.commitments)
    return (
        *(Finding(code, message, "warning") for code, message in found),
        *protection_findings(terms.protect, highest),
    )


def _within_noise(terms: TermsFile) -> Iterator[tuple[str, str]]:
    for party, other in (terms.parties, terms.parties[::-1]):
        if party.answer.useful is None:
            yield (
                "within-noise",
                f"the gain of {party.address.name} is within noise, and counts as 0. A larger step "
                f"from {other.address.name}, with pilot send, may show one.",
            )


def _undeclared(terms: TermsFile) -> Iterator[tuple[str, str]]:
    """Beside a sum of money a default is a token. It matters where a party gains or sends."""
    has_money = terms.currency or any(one.answer.weights.accuracy_weight for one in terms.parties)
    for place, (party, commitment) in enumerate(zip(terms.parties, terms.commitments, strict=True)):
        name, weights = party.address.name, party.answer.weights
        repeats = f"{name} repeats its last pilot receive with"
        declare_value = f"{repeats} --value-per-percent and --currency, {_THEN}"
        if terms.payment and terms.payment.payer == place and not terms.is_priced:
            yield (
                "unpriced",
                f"these terms name no sum, since {name} has not said what a gain is worth to it. "
                f"Before anyone signs, {declare_value}",
            )
        elif has_money and weights.accuracy_weight is None and party.answer.useful:
            yield (
                "default-value",
                f"{name} has not said what a gain is worth to it, so its gain counts as next to "
                f"nothing beside the sums that were declared. To count it, {declare_value}",
            )
        if has_money and weights.privacy_weight is None and commitment.steps:
            yield (
                "default-weight",
                f"{name} has not said what sharing costs it, so these terms take it to be next to "
                f"nothing, and ask for epsilon {commitment.epsilon:g}. To count a cost, {repeats} "
                f"--privacy-weight, {_THEN}",
            )


def _projected(terms: TermsFile) -> Iterator[tuple[str, str]]:
    for name, commitment in zip(terms.names, terms.commitments, strict=True):
        if commitment.gain and commitment.gain.projected and commitment.gain.mean:
            yield (
                "projected",
                f"the gain of {name} is projected from a smaller step, and can be twice too high. "
                "Check it after each further step.",
            )
