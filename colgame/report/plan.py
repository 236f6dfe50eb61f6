"""A plan on one screen, or with all its detail."""

from dataclasses import replace
from typing import TYPE_CHECKING

from colgame.planning.result import Plan
from colgame.report import solution as solution_report
from colgame.report.blocks import Block, Paragraph
from colgame.report.brief import Brief
from colgame.report.words import (
    arrangements,
    checks,
    choices,
    game,
    next_step,
    notes,
    outcomes,
)

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def describe(result: Plan) -> list[Block]:
    solution = result.featured.solution
    return [
        *notes.warnings(result.warnings),
        *brief(result).blocks(),
        *(outcomes.mixed_deals(solution) if result.game_options.get("mixed") else []),
        *outcomes.smooth_game(solution),
    ]


def describe_fully(result: Plan) -> list[Block]:
    solution = result.featured.solution
    return [
        *describe(result),
        choices.choice_grid(result),
        *checks.gain_grid(result, brief=True),
        *checks.strong_grid(result),
        *arrangements.partner_grid(result),
        *arrangements.arrangement_grid(result),
        Paragraph(game.summary(solution)),
        game.break_even_grid(solution),
        *notes.questions_for_partner(solution.curves),
        *notes.assumptions([*game.weights(solution), *result.findings]),
    ]


def brief(plan: Plan) -> Brief:
    solution = plan.featured.solution
    alike = "Both parties were dealt out from one file, so a real partner may be less alike."
    return replace(
        solution_report.brief(solution),
        setting=[plan.preface],
        better_model=plan.strong_check.better_model if plan.strong_check else (),
        costs=[solution_report.exposure_cost(solution, plan.last_weight)],
        doubts=[
            checks.confirmation(plan),
            checks.better_model(plan),
            arrangements.pessimism(plan),
            alike * (next_step.is_dealt_out(solution) and not plan.preface),
        ],
        step=_step(plan),
    )


def _step(plan: Plan) -> next_step.Instruction:
    if plan.strong_standing == "holds" and plan.decision.reason in ("within-noise", "nothing-pays"):
        return next_step.with_the_better_model()
    return next_step.after_solving(plan.featured.solution, plan.command)


def figure(result: Plan) -> "Figure":
    """Gain against epsilon, across the arrangements."""
    from colgame.report.plots.accuracy import draw_epsilon
    from colgame.report.plots.subjects import subjects_of

    return draw_epsilon(subjects_of(arrangements.rivals(result)))
