"""From a comparison's runs to a recommendation, and what speaks against it."""

from collections.abc import Iterable, Mapping, Sequence

from colgame.common.findings import Finding
from colgame.curves.guarantee import Guarantee
from colgame.federated.vertical.results import (
    MethodResults,
    MethodSummary,
    Runs,
    control_name,
    gain_over,
)
from colgame.game.deals import Deal, Part, is_within, with_gains
from colgame.game.decision import Decision
from colgame.game.negotiation import Negotiation
from colgame.game.solution import Solution
from colgame.planning.compare.pooling import PROTECTED

_GRADIENTS = Guarantee(shares="gradients", leaks="its ratings, which gradients give away")


def method_decisions(
    standings: MethodResults,
    guarantees: Mapping[str, Guarantee],
    solution: Solution,
    protected: Deal | None,
) -> dict[str, Decision]:
    """The decision if each method were the only one, at the gain that it showed the first party.

    The networks are out if the best of them gains as much from a shuffled partner.
    """
    setting, terms, game = solution.decision.setting, solution.terms, solution.game

    def pooled(levels: Sequence[float]) -> list[Deal]:
        deals = solution.negotiation.deals
        return [one for one in deals if one.parts[1].sends and is_within(one.levels, levels)]

    def federated(name: str) -> list[Deal]:
        if standings.verdict != "partner helps" or not setting.limits.admit(guarantees[name]):
            return []
        sent = enumerate((_GRADIENTS, guarantees[name]))
        parts = (Part(0.0, one, exposure=float(game.losses[n].flat[0])) for n, one in sent)
        return [Deal(tuple(parts))] if game.playable[0, 0] else []

    def decided(entry: MethodSummary) -> Decision:
        levels = protected.levels if protected and entry.name == PROTECTED else (0.0, 0.0)
        deals = pooled(levels) if entry.role == "pooled" else federated(entry.name)
        gain = entry.scores["all"].gain
        again = [with_gains(one, [gain, one.parts[1].gain], terms) for one in deals]
        return Negotiation(setting, again).decide(terms.privacy_weight)

    return {
        one.name: decided(one) for one in standings.entries if one.role in ("pooled", "federated")
    }


def leading(runs: Runs, standings: MethodResults, advised: Iterable[str]) -> tuple[str, ...]:
    """The leader and then its ties, among the methods whose deal is ``advised``."""
    names = sorted(advised, key=lambda name: standings[name].validation_error)
    return tuple(name for name in names if not gain_over(runs, names[0], name).low > 0)


def exposure(entry: MethodSummary, guarantee: Guarantee) -> tuple[float, bool, bool, float, bool]:
    """Less is better: a guarantee, then no ratings handed over, then serving alone, then bytes.

    Last comes the name: where the game settles on no protection, pooling is not called protected.
    """
    pooled, misnamed = entry.role == "pooled", entry.name == PROTECTED
    return guarantee.epsilon, pooled, entry.partner_online, entry.bytes_sent, misnamed


def cautions(standings: MethodResults) -> tuple[Finding, ...]:
    if not standings[control_name(standings.best)].scores["all"].gain.low > 0:
        return ()
    message = (
        f"{standings.best} gains even from a shuffled partner, so part of its gain is not due to "
        "the partner's data."
    )
    return (Finding("control-gains", message, "warning"),)
