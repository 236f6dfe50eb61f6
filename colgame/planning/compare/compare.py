"""Pooling ratings against vertical federated learning on the same test ratings, and the advice."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace

from colgame.common.errors import ColgameError
from colgame.common.findings import Finding
from colgame.common.flags import flag
from colgame.common.intervals import Estimate
from colgame.common.options import Numbers
from colgame.curves.guarantee import Guarantee
from colgame.curves.result import Curves
from colgame.data.dataset import Dataset
from colgame.data.parties import Parties, form_parties
from colgame.evaluation.metrics import RMSE
from colgame.federated.vertical.ratings import PartlyShared
from colgame.federated.vertical.results import (
    MethodResults,
    MethodSummary,
    Runs,
    control_name,
    gain_over,
    summarise,
)
from colgame.game.deals import Deal, Part, is_within, with_gains
from colgame.game.decision import Decision
from colgame.game.negotiation import Negotiation
from colgame.game.solution import Solution
from colgame.planning.compare.result import ALONE, PROTECTED, TOGETHER, Comparison
from colgame.privacy.mechanisms import choose_mechanism
from colgame.privacy.release import UNPROTECTED
from colgame.simulation.designs import Design, design_of, measure_designs
from colgame.simulation.simulator import Procedure, Simulator

_EMBEDDINGS = Guarantee(shares="embeddings of its user factors", leaks="each shared user's taste")
_FACTORS = replace(_EMBEDDINGS, shares="its user factors")
_GRADIENTS = Guarantee(shares="gradients", leaks="its ratings, which gradients give away")


def compare_methods(
    data: Sequence[Dataset],
    procedure: Procedure,
    design: Design,
    *,
    split: Numbers | None,
    overlap: float,
    names: Sequence[str],
    solve: Callable[[Curves], Solution],
) -> Comparison:
    """Pooling under ``design``, at the levels that ``solve`` finds, against the methods named."""
    parties = _vertical_parties(data, split, overlap)
    solution = solve(_curves(parties, procedure, design))
    # The comparison is on the first party's ratings, so only deals in which it receives count.
    wanted = [one for one in solution.negotiation.deals if one.parts[1].sends]
    first = replace(solution.negotiation, deals=wanted).decide(solution.terms.privacy_weight)
    protected = first.best

    from colgame.planning.compare.runs import run_all  # loads torch

    lineup = design.lineups_at(*protected.levels)[0] if protected else None
    runs = run_all(parties, procedure, design.mechanisms[0], lineup, names)
    ranked = summarise(runs, RMSE)
    guarantees = _guarantees(ranked, protected)
    decisions = method_decisions(ranked, guarantees, solution, protected)
    ties = leading(runs, ranked, [name for name, one in decisions.items() if one.deal])
    recommended = min(
        ties, key=lambda name: exposure(ranked[name], guarantees[name]), default=ranked.baseline
    )
    decision = decisions.get(recommended if ties else PROTECTED, first)
    if earlier := decision.setting.ceiling:  # from the repeats that chose the deal
        ceiling = ranked[TOGETHER].scores["all"].gain, *earlier[1:]
        decision = replace(decision, setting=replace(decision.setting, ceiling=ceiling))
    return Comparison(
        standings=ranked,
        guarantees=guarantees,
        leader=ties[0] if ties else None,
        ties=ties,
        recommended=recommended,
        local_gap=gain_over(runs, "local", ALONE),
        horizontal_gain=_horizontal_gain(data, split, procedure)
        if parties.owners is None
        else None,
        solution=replace(solution, decision=decision),
        findings=parties.findings,
        cautions=_cautions(ranked),
    )


def _vertical_parties(data: Sequence[Dataset], split: Numbers | None, overlap: float) -> Parties:
    parties = form_parties(data, split=split, by="items")
    if len(parties.names) != 2:
        raise ColgameError(
            f"compare takes two parties, but there are {len(parties.names)}. Give one or two "
            f"files, and a {flag('split')} such as 1:4."
        )
    if overlap == 1:
        return parties
    note = Finding("user-overlap", f"Only {overlap:.0%} of the users can be matched.")
    return PartlyShared(**{**vars(parties), "findings": (*parties.findings, note)}, overlap=overlap)


def _curves(parties: Parties, procedure: Procedure, design: Design) -> Curves:
    with Simulator(parties, procedure) as simulator:
        return measure_designs(simulator, [design])[0]


def _guarantees(ranked: MethodResults, protected: Deal | None) -> dict[str, Guarantee]:
    by_role = {"pooled": UNPROTECTED, "federated": _EMBEDDINGS, "ceiling": _FACTORS}
    guarantees = {one.name: by_role[one.role] for one in ranked.entries if one.role in by_role}
    if protected and (promise := protected.parts[1].guarantee):
        guarantees[PROTECTED] = promise
    return guarantees


def _horizontal_gain(
    data: Sequence[Dataset], split: Numbers | None, procedure: Procedure
) -> Estimate:
    pooled = design_of(choose_mechanism("suppression"), "joint", (0.0,))
    return _curves(form_parties(data, split=split, by="users"), procedure, pooled).gain(0, 0, 0)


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


def _cautions(standings: MethodResults) -> tuple[Finding, ...]:
    if not standings[control_name(standings.best)].scores["all"].gain.low > 0:
        return ()
    message = (
        f"{standings.best} gains even from a shuffled partner, so part of its gain is not due to "
        "the partner's data."
    )
    return (Finding("control-gains", message, "warning"),)
