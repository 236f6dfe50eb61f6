"""A plan on one screen, or with all its detail."""

from typing import TYPE_CHECKING

from colgame.planning.result import Plan
from colgame.report.blocks import Block
from colgame.report.words import (
    arrangements,
    brief,
    ceiling,
    choices,
    confirmation,
    notes,
    outcomes,
    protection,
    reasons,
    strong_learner,
    terms,
)
from colgame.report.words.phrases import joined

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def describe(result: Plan) -> list[Block]:
    points = [*brief.on_money(result), *brief.on_privacy(result), *brief.on_doubt(result)]
    return [*_choice_and_advice(result), *notes.bullets("", points), *_asked_for(result)]


def describe_fully(result: Plan) -> list[Block]:
    featured, contending = result.featured, arrangements.contending(result)
    seen = [*protection.plan_exposure(result), *protection.protected_alternative(result)]
    return [
        *_choice_and_advice(result),
        *notes.paragraph(joined(brief.assumed_cost(result), explanation(result))),
        *notes.bullets("What your partner would see", seen),
        *ceiling.ceiling_grid([one.curves for one in arrangements.rivals(result)]),
        *confirmation.gain_grid(result, brief=True),
        *strong_learner.check_blocks(result),
        *arrangements.partner_grid(result),
        *arrangements.arrangement_grid(result),
        *arrangements.doubt_key([*arrangements.partners(result), *arrangements.rivals(result)]),
        *([terms.break_even_grid(contending)] if contending else []),
        *_asked_for(result),
        *notes.questions_for_partner(featured.curves),
        *notes.assumptions([*terms.weights(featured.solution), *result.findings]),
    ]


def figure(result: Plan) -> "Figure":
    """Gain against epsilon, across the arrangements."""
    from colgame.report.plots.accuracy import draw_epsilon
    from colgame.report.plots.subjects import subjects_of

    return draw_epsilon(subjects_of(arrangements.rivals(result)))


def explanation(plan: Plan) -> str:
    if not plan.featured.eligible:
        return ""
    return joined(
        reasons.explanation(plan.featured.solution),
        confirmation.confirmation_sentence(plan) if plan.standing == "holds" else "",
        *brief.helpful_payment(plan),
    )


def _choice_and_advice(plan: Plan) -> list[Block]:
    return [
        *notes.warnings(plan.warnings),
        *notes.paragraph(plan.preface),
        choices.choice_grid(plan),
        *notes.answer(brief.headline(plan), plan.warnings),
    ]


def _asked_for(plan: Plan) -> list[Block]:
    solution = plan.featured.solution
    mixed = outcomes.mixed_deals(solution) if plan.game_options.get("mixed") else []
    return [*mixed, *outcomes.smooth_game(solution)]
