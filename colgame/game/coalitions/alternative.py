"""Saying so where another arrangement, at the same epsilon, beats the one that was assumed."""

from dataclasses import replace

from colgame.common.findings import Finding, stored_findings
from colgame.curves.coalitions import CoalitionErrors
from colgame.game.coalitions.result import Coalitions


def with_alternative(assumed: Coalitions, other: Coalitions) -> Coalitions:
    """``assumed``, and beside it ``other`` if that is clearly worth more to the parties."""
    theirs, ours = other.most_valuable.value, assumed.most_valuable.value
    is_better = theirs.mean > ours.mean and not theirs.low <= ours.mean  # one repeat has no low
    changes_verdict = assumed.verdict == "alone" and other.verdict in ("all", "groups")
    return replace(assumed, alternative=other) if is_better or changes_verdict else assumed


def to_store(result: Coalitions) -> CoalitionErrors:
    """A file holds one arrangement, so it gets a warning of the better one."""
    measured, other = result._measured, result.alternative
    if other is None:
        return measured
    message = (
        f"another arrangement did better than this one, with gains of {gain_range(other)}. "
        f"Measure with {arrangement_flags(other)}."
    )
    findings = (*measured.findings, Finding("better-arrangement", message, "warning"))
    return replace(measured, provenance={**measured.provenance, **stored_findings(findings)})


def arrangement_flags(result: Coalitions) -> str:
    return f"--mechanism {result._measured.mechanism} --protocol {result._measured.protocol}"


def gain_range(result: Coalitions) -> str:
    """The parties' least and greatest gain in the coalition of all."""
    gains = [one.mean for one in result.coalitions[-1].gains]
    return f"{min(gains):+.2%} to {max(gains):+.2%}"
