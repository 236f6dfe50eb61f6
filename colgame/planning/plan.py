"""The main job: measure every arrangement, solve each, recommend one and confirm it."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from colgame.common.errors import TooLarge
from colgame.common.options import Numbers
from colgame.curves.guarantee import covers
from colgame.curves.result import Curves
from colgame.data.parties import form_parties
from colgame.data.ratings import Ratings
from colgame.game.options import SolveOptions
from colgame.game.solve import solve
from colgame.planning import statements
from colgame.planning.choices import usual_choices
from colgame.planning.confirmation import confirm, fresh_repeats
from colgame.planning.ranking import best_arrangement
from colgame.planning.result import (
    Arrangement,
    Confirmation,
    Pair,
    Plan,
    Proposal,
    StrongCheck,
    central,
    featured_position,
    middle_size,
    pair_name,
    proposal_of,
)
from colgame.planning.strong_check import UNCHECKED, check_estimated, check_measured, needs_check
from colgame.privacy.levels import as_grid
from colgame.privacy.mechanisms import unit_of
from colgame.simulation.designs import Design, measure_designs
from colgame.simulation.risk import with_risk
from colgame.simulation.simulator import Procedure, Simulator
from colgame.simulation.unseen.estimate import estimate_curves, only_own, own_parties, stand_in
from colgame.simulation.unseen.partner import Partner, pessimistic_case

# The curves are those of the question's ``extra_designs``.
_Answer = tuple[list[Arrangement], list[Curves], Confirmation | None, StrongCheck | None]


@dataclass(frozen=True)
class Question:
    """What a plan is asked, with every option checked.

    Attributes:
        protect: What the recommended arrangement must protect.
        implied_limit: The limit on epsilon, where it was not given but follows from ``protect``.
        partners: The unseen partners to estimate for; none where the partner's data is at hand.
        extra_designs: Measured only to complete the table of choices.
    """

    designs: Sequence[Design]
    protect: str
    implied_limit: float | None
    procedure: Procedure
    game_options: SolveOptions
    partners: Sequence[Partner]
    split: Numbers | None = None
    by: str = "users"
    holdout: str = "random"
    extra_designs: Sequence[Design] = ()


def make_plan(data: Sequence[Ratings], question: Question, *, preface: str, command: str) -> Plan:
    answer = _estimated if question.partners else _measured
    arrangements, extra, confirmation, strong_check = answer(data, question)
    headline = [arrangements[position].curves for position in central(arrangements)]
    findings = statements.assumptions(headline, question.holdout, question.implied_limit)
    if strong_check is None and needs_check(question.procedure):
        findings += (UNCHECKED,)
    return Plan(
        arrangements=tuple(arrangements),
        recommended=best_arrangement(arrangements),
        confirmation=confirmation,
        protect=question.protect,
        game_options=question.game_options,
        preface=preface,
        findings=findings,
        command=command,
        strong_check=strong_check,
        other_choices=tuple(usual_choices(extra, limit=None)),
    )


def _measured(data: Sequence[Ratings], question: Question) -> _Answer:
    parties = form_parties(data, split=question.split, by=question.by, holdout=question.holdout)
    with Simulator(parties, question.procedure) as simulator:
        designs = [*question.designs, *question.extra_designs]
        measured = with_risk(simulator, designs, measure_designs(simulator, designs))
        arrangements = _arrangements(question, measured, None)
        design, proposal, is_advised = _chosen(question, arrangements)
        confirmation = confirm(simulator, design, proposal) if is_advised else None
        check = None
        if needs_check(question.procedure):
            with suppress(TooLarge):
                check = check_measured(simulator, design, proposal)
    return arrangements, measured[len(question.designs) :], confirmation, check


def _estimated(data: Sequence[Ratings], question: Question) -> _Answer:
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
    design, proposal, is_advised = _chosen(question, arrangements)
    grid = as_grid(proposal.levels)
    narrowed = replace(design, levels=(grid, grid))

    def estimate(procedure: Procedure, repeats: range) -> Pair:
        [[again]] = estimate_curves(
            own, [narrowed], [middle], procedure, by=by, holdout=holdout, repeats=repeats
        )
        cell = [grid.index(level) for level in proposal.levels]
        return again.gain(0, *cell), again.gain(1, *cell)

    confirmation = check = None
    if is_advised:
        gains = estimate(procedure, fresh_repeats(procedure))
        # The gains come from the estimator, and only their breakdown from the stand-in.
        with Simulator(stand_in(own, middle, by=by, holdout=holdout), procedure) as simulator:
            confirmation = replace(confirm(simulator, design, proposal), gains=gains)
    if needs_check(procedure):
        with suppress(TooLarge):
            check = check_estimated(
                own_parties(own, by, holdout), procedure, design, proposal, estimate
            )
    return (
        arrangements,
        estimates[cases.index(middle)][len(question.designs) :],
        confirmation,
        check,
    )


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
        eligible=covers(unit_of(design.mechanisms), question.protect),
        partner_size=partner.size if partner else None,
        pessimistic=partner is not None and partner.pessimistic,
    )


def _chosen(
    question: Question, arrangements: Sequence[Arrangement]
) -> tuple[Design, Proposal, bool]:
    """What to measure again, and whether it is advised or only the nearest miss."""
    best = featured_position(arrangements, best_arrangement(arrangements))
    featured, design = arrangements[best], question.designs[best % len(question.designs)]
    return (
        design,
        proposal_of(featured),
        featured.eligible and featured.solution.advised is not None,
    )
