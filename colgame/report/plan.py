"""A plan on one screen. The page has the detail."""

from typing import TYPE_CHECKING

from colgame.planning.result import Plan
from colgame.report.blocks import Block, Paragraph
from colgame.report.words import (
    arrangements,
    ceiling,
    confirmation,
    notes,
    outcomes,
    protection,
    strong_learner,
    terms,
    verdict,
)

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def describe(result: Plan) -> list[Block]:
    featured = result.featured
    seen = [*protection.plan_exposure(result), *protection.protected_alternative(result)]
    return [
        *([Paragraph(result.preface)] if result.preface else []),
        *notes.opening(headline(result), result.warnings),
        Paragraph(explanation(result)),
        *notes.bullets("What your partner would see", seen),
        *ceiling.ceiling_grid([one.curves for one in arrangements.rivals(result)]),
        *confirmation.gain_grid(result, brief=True),
        *strong_learner.check_blocks(result),
        *arrangements.partner_grid(result),
        *arrangements.arrangement_grid(result),
        *arrangements.doubt_key([*arrangements.partners(result), *arrangements.rivals(result)]),
        *(outcomes.mixed_deals(featured.solution) if result.game_options.get("mixed") else []),
        *outcomes.smooth_game(featured.solution),
        *notes.questions_for_partner(featured.curves),
        *notes.assumptions([*terms.weights(featured.solution), *result.findings]),
    ]


def figure(result: Plan) -> "Figure":
    """Gain against epsilon, across the arrangements."""
    from colgame.report.plots.accuracy import draw_epsilon
    from colgame.report.plots.subjects import subjects_of

    return draw_epsilon(subjects_of(arrangements.rivals(result)))


def headline(plan: Plan) -> str:
    if not plan.featured.eligible:
        protected = arrangements.PROTECTED.get(plan.protect, plan.protect)
        return f"Train alone: none of the measured arrangements protects {protected}."
    sentence = confirmation.confirmation_sentence(plan)
    doubt = "" if plan.standing == "holds" else sentence
    eligible = [one.solution for one in arrangements.rivals(plan) if one.eligible]
    warning = "Do not sign on this evidence." if plan.standing == "fails" else ""
    advice = verdict.headline(plan.featured.solution, eligible)
    weak = strong_learner.warning(plan)
    return verdict.joined(warning, advice, doubt, weak, arrangements.pessimism(plan))


def explanation(plan: Plan) -> str:
    solution = plan.featured.solution
    if not plan.featured.eligible:
        return "Measure another mechanism, or ask for less with --protect."
    unpaid = plan.recommended is None or solution.curves.feedback == "events"
    payment_helps = unpaid and solution.side_payment is not None and plan.payment is None
    return verdict.joined(
        verdict.explanation(solution),
        confirmation.confirmation_sentence(plan) if plan.standing == "holds" else "",
        *(terms.side_payment(solution) if payment_helps else []),
    )
