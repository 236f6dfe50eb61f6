"""The main job: measure every arrangement, solve each, recommend one and confirm it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from colgame.common.options import Numbers
from colgame.curves.guarantee import covers
from colgame.curves.result import Curves
from colgame.data.parties import form_parties
from colgame.data.ratings import Ratings
from colgame.game.options import SolveOptions
from colgame.game.solve import solve
from colgame.planning import statements
from colgame.planning.confirmation import confirm, fresh_repeats
from colgame.planning.ranking import best_arrangement
from colgame.planning.result import (
    Arrangement,
    Choice,
    Confirmation,
    Pair,
    Plan,
    StrongCheck,
    central,
    choice_of,
    featured_position,
    middle_size,
    pair_name,
)
from colgame.planning.strong_check import check_estimated, check_measured, needs_check
from colgame.privacy.levels import as_grid
from colgame.privacy.mechanisms import unit_of
from colgame.simulation.designs import Design, measure_designs
from colgame.simulation.simulator import Procedure, Simulator
from colgame.simulation.unseen.estimate import estimate_curves, only_own, own_parties, stand_in
from colgame.simulation.unseen.partner import Partner, pessimistic_case

_Answer = tuple[list[Arrangement], Confirmation | None, StrongCheck | None]


@dataclass(frozen=True)
class Question:
    """What a plan is asked, with every option checked.

    Attributes:
        protect: What the recommended arrangement must protect.
        implied_limit: The limit on epsilon, where it was not given but follows from ``protect``.
        partners: The unseen partners to estimate for; none where the partner's data is at hand.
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


def make_plan(data: Sequence[Ratings], question: Question, *, preface: str, command: str) -> Plan:
    answer = _estimated if question.partners else _measured
    arrangements, confirmation, strong_check = answer(data, question)
    headline = [arrangements[position].curves for position in central(arrangements)]
    return Plan(
        arrangements=tuple(arrangements),
        recommended=best_arrangement(arrangements),
        confirmation=confirmation,
        protect=question.protect,
        game_options=question.game_options,
        preface=preface,
        findings=statements.assumptions(headline, question.holdout, question.implied_limit),
        command=command,
        strong_check=strong_check,
    )


def _measured(data: Sequence[Ratings], question: Question) -> _Answer:
    parties = form_parties(data, split=question.split, by=question.by, holdout=question.holdout)
    with Simulator(parties, question.procedure) as simulator:
        measured = zip(question.designs, measure_designs(simulator, question.designs), strict=True)
        arrangements = [_arrangement(question, design, curves, None) for design, curves in measured]
        design, choice, is_advised = _chosen(question, arrangements)
        return (
            arrangements,
            confirm(simulator, design, choice) if is_advised else None,
            check_measured(simulator, design, choice) if needs_check(question.procedure) else None,
        )


def _estimated(data: Sequence[Ratings], question: Question) -> _Answer:
    own, procedure = only_own(data, question.split), question.procedure
    by, holdout = question.by, question.holdout
    size = middle_size(partner.size for partner in question.partners)
    middle = next(partner for partner in question.partners if partner.size == size)
    cases = [*question.partners, pessimistic_case(middle)]
    estimates = estimate_curves(own, question.designs, cases, procedure, by=by, holdout=holdout)
    arrangements = [
        _arrangement(question, design, curves, partner)
        for partner, row in zip(cases, estimates, strict=True)
        for design, curves in zip(question.designs, row, strict=True)
    ]
    design, choice, is_advised = _chosen(question, arrangements)
    grid = as_grid(choice.levels)
    narrowed = replace(design, levels=(grid, grid))

    def estimate(procedure: Procedure, repeats: range) -> Pair:
        [[again]] = estimate_curves(
            own, [narrowed], [middle], procedure, by=by, holdout=holdout, repeats=repeats
        )
        cell = [grid.index(level) for level in choice.levels]
        return again.gain(0, *cell), again.gain(1, *cell)

    confirmation = check = None
    if is_advised:
        gains = estimate(procedure, fresh_repeats(procedure))
        # The gains come from the estimator, and only their breakdown from the stand-in.
        with Simulator(stand_in(own, middle, by=by, holdout=holdout), procedure) as simulator:
            confirmation = replace(confirm(simulator, design, choice), gains=gains)
    if needs_check(procedure):
        check = check_estimated(own_parties(own, by, holdout), procedure, design, choice, estimate)
    return arrangements, confirmation, check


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


def _chosen(question: Question, arrangements: Sequence[Arrangement]) -> tuple[Design, Choice, bool]:
    """What to measure again, and whether it is advised or only the nearest miss."""
    best = featured_position(arrangements, best_arrangement(arrangements))
    featured, design = arrangements[best], question.designs[best % len(question.designs)]
    return design, choice_of(featured), featured.eligible and featured.solution.advised is not None
