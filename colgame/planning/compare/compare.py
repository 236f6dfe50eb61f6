"""Pooling ratings against vertical federated learning, on one split and the same test ratings."""

from collections.abc import Callable, Sequence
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
from colgame.federated.vertical.results import MethodResults, gain_over, summarise
from colgame.game.deals import Deal
from colgame.game.solution import Solution
from colgame.planning.compare import pooling
from colgame.planning.compare.ranking import cautions, exposure, leading, method_decisions
from colgame.planning.compare.result import Comparison
from colgame.privacy.mechanisms import choose_mechanism
from colgame.privacy.release import UNPROTECTED
from colgame.simulation.designs import Design, design_of, measure_designs
from colgame.simulation.simulator import Procedure, Simulator

_EMBEDDINGS = Guarantee(shares="embeddings of its user factors", leaks="each shared user's taste")
_FACTORS = replace(_EMBEDDINGS, shares="its user factors")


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
    decision = decisions.get(recommended if ties else pooling.PROTECTED, first)
    return Comparison(
        standings=ranked,
        guarantees=guarantees,
        leader=ties[0] if ties else None,
        ties=ties,
        recommended=recommended,
        local_gap=gain_over(runs, "local", pooling.ALONE),
        horizontal_gain=_horizontal_gain(data, split, procedure)
        if parties.owners is None
        else None,
        solution=replace(solution, decision=decision),
        findings=parties.findings,
        cautions=cautions(ranked),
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
        guarantees[pooling.PROTECTED] = promise
    return guarantees


def _horizontal_gain(
    data: Sequence[Dataset], split: Numbers | None, procedure: Procedure
) -> Estimate:
    pooled = design_of(choose_mechanism("suppression"), "joint", (0.0,))
    return _curves(form_parties(data, split=split, by="users"), procedure, pooled).gain(0, 0, 0)
