"""The main job: measure every arrangement, solve each, recommend one and confirm it."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from colgame.common.errors import TooLarge
from colgame.common.options import Numbers
from colgame.curves.result import Curves
from colgame.data.dataset import Dataset
from colgame.data.holdout import RANDOM, Holdout
from colgame.data.parties import form_parties
from colgame.game.deals import NO_GAIN, NOTHING
from colgame.game.options import SolveOptions
from colgame.game.solve import solve
from colgame.planning import statements
from colgame.planning.choices import usual_choices
from colgame.planning.confirmation import confirm, fresh_repeats
from colgame.planning.result import (
    Arrangement,
    Pair,
    Plan,
    decided,
    middle_size,
    pair_name,
)
from colgame.planning.strong_check import UNCHECKED, check_estimated, check_measured, needs_check
from colgame.privacy.levels import as_grid
from colgame.simulation.designs import Design, measure_designs
from colgame.simulation.risk import with_risk
from colgame.simulation.simulator import Procedure, Simulator
from colgame.simulation.unseen.estimate import estimate_curves, only_own, own_parties, stand_in
from colgame.simulation.unseen.partner import Partner, pessimistic_case


@dataclass(frozen=True)
class Question:
    """What a plan is asked, with every option checked.

    Attributes:
        partners: The unseen partners to estimate for; none where the partner's data is at hand.
        extra_designs: Measured only to complete the table of choices.
    """

    designs: Sequence[Design]
    procedure: Procedure
    game_options: SolveOptions
    partners: Sequence[Partner]
    split: Numbers | None = None
    by: str = "users"
    holdout: Holdout = RANDOM
    extra_designs: Sequence[Design] = ()


def make_plan(data: Sequence[Dataset], question: Question, *, preface: str, command: str) -> Plan:
    plan = (_estimated if question.partners else _measured)(data, question)
    findings = statements.assumptions([one.curves for one in plan.rivals], question.holdout)
    if plan.strong_check is None and needs_check(question.procedure):
        findings += (UNCHECKED,)
    return decided(replace(plan, preface=preface, findings=findings, command=command))


def _measured(data: Sequence[Dataset], question: Question) -> Plan:
    parties = form_parties(data, split=question.split, by=question.by, holdout=question.holdout)
    with Simulator(parties, question.procedure) as simulator:
        designs = [*question.designs, *question.extra_designs]
        measured = with_risk(simulator, designs, measure_designs(simulator, designs))
        plan, design = _unchecked(question, _arrangements(question, measured, None), measured)
        # Even with no deal, the latest windows tell how things stand today.
        is_forward = question.holdout.is_forward
        is_fresh = (plan.decision.deal or is_forward) and _has_fresh_repeats(question)
        confirmation = check = None
        if is_fresh:
            confirmation = confirm(simulator, design, plan.proposal, with_ceiling=is_forward)
        if needs_check(question.procedure):
            with suppress(TooLarge):
                check = check_measured(simulator, design, plan.proposal)
    return replace(plan, confirmation=confirmation, strong_check=check)


def _estimated(data: Sequence[Dataset], question: Question) -> Plan:
    own, procedure = only_own(data, question.split), question.procedure
    by, holdout = question.by, question.holdout
    size = middle_size(partner.size for partner in question.partners)
    middle = next(partner for partner in question.partners if partner.size == size)
    cases = [*question.partners, pessimistic_case(middle)]
    designs = [*question.designs, *question.extra_designs]
    estimates = estimate_curves(own, designs, cases, procedure, by=by, holdout=holdout)
    arrangements = [
        one
        for partner, row in zip(cases, estimates, strict=True)
        for one in _arrangements(question, row, partner)
    ]
    plan, design = _unchecked(question, arrangements, estimates[cases.index(middle)])
    proposal = plan.proposal
    grid = as_grid([level for level in proposal.levels if level != NOTHING])
    narrowed = replace(design, levels=(grid, grid))

    def curves(procedure: Procedure, repeats: range) -> Curves:
        [[again]] = estimate_curves(
            own, [narrowed], [middle], procedure, by=by, holdout=holdout, repeats=repeats
        )
        return again

    def gains_in(again: Curves) -> Pair:
        cell = [0 if level == NOTHING else grid.index(level) for level in proposal.levels]
        first, second = (
            NO_GAIN if proposal.levels[1 - n] == NOTHING else again.gain(n, *cell) for n in (0, 1)
        )
        return first, second

    confirmation = check = None
    is_open = holdout.is_forward and plan.decision.reason == "within-noise"
    if (plan.decision.deal or is_open) and _has_fresh_repeats(question):
        again = curves(procedure, fresh_repeats(procedure))
        ceiling = (again.gain(0, 0, 0), again.gain(1, 0, 0)) if holdout.is_forward else None
        # The gains come from the estimator, and only their breakdown from the stand-in.
        with Simulator(stand_in(own, middle, by=by, holdout=holdout), procedure) as simulator:
            fresh = confirm(simulator, design, proposal)
        confirmation = replace(fresh, gains=gains_in(again), scores=again.scores, ceiling=ceiling)
    if needs_check(procedure):
        with suppress(TooLarge):
            parties = own_parties(own, by, holdout)
            check = check_estimated(
                parties, procedure, design, proposal, lambda *how: gains_in(curves(*how))
            )
    return replace(plan, confirmation=confirmation, strong_check=check)


def _has_fresh_repeats(question: Question) -> bool:
    procedure = question.procedure
    return question.holdout.are_apart(range(procedure.repeats), fresh_repeats(procedure))


def _unchecked(
    question: Question, arrangements: Sequence[Arrangement], measured: Sequence[Curves]
) -> tuple[Plan, Design]:
    """The plan as the first repeats have it, and the design to measure again."""
    others = usual_choices(measured[len(question.designs) :], limit=None)
    plan = decided(Plan(tuple(arrangements), question.game_options, other_choices=tuple(others)))
    return plan, question.designs[plan.featured_at % len(question.designs)]


def _arrangements(
    question: Question, measured: Sequence[Curves], partner: Partner | None
) -> list[Arrangement]:
    pairs = zip(question.designs, measured, strict=False)  # the extra designs come last
    return [_arrangement(question, design, curves, partner) for design, curves in pairs]


def _arrangement(
    question: Question, design: Design, curves: Curves, partner: Partner | None
) -> Arrangement:
    stem = f"{pair_name(curves.mechanisms)}-{design.protocol}"
    if partner is not None:
        stem += f"-size-{partner.size:g}{'-pessimistic' * partner.pessimistic}"
    return Arrangement(
        curves_file=f"curves-{re.sub(r'[^A-Za-z0-9.-]', '-', stem)}.json",
        curves=curves,
        solution=solve(curves, **question.game_options),
        partner_size=partner.size if partner else None,
        pessimistic=partner is not None and partner.pessimistic,
    )
