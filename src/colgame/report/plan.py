"""A plan on one screen. The page has the detail."""

from typing import TYPE_CHECKING

from colgame.planning.result import Plan
from colgame.report.blocks import Block, Lead, Paragraph
from colgame.report.words import arrangements, confirmation, notes, terms, verdict

if TYPE_CHECKING:
    pass


def describe(result: Plan) -> list[Block]:
    return [
        *([Paragraph(result.preface)] if result.preface else []),
        Lead(headline(result)),
        *notes.warnings(result.assumptions),
        Paragraph(explanation(result)),
        *notes.bullets("What your partner would see", exposure(result)),
        *confirmation.gain_grid(result),
        *arrangements.partner_grid(result),
        *arrangements.arrangement_grid(result),
        *terms.smooth_game(result.featured.solution),
        *notes.questions_for_partner(result.featured.curves),
        *notes.assumptions(result.assumptions),
    ]


def headline(plan: Plan) -> str:
    if not plan.featured.eligible:
        protected = arrangements.PROTECTED.get(plan.protect, plan.protect)
        return f"Train alone: none of the measured arrangements protects {protected}."
    in_doubt = confirmation.standing(plan) in ("unclear", "fails")
    doubt = confirmation.confirmation_sentence(plan) if in_doubt else ""
    return verdict.joined(verdict.headline(plan.featured.solution), doubt)


def explanation(plan: Plan) -> str:
    solution = plan.featured.solution
    if not plan.featured.eligible:
        return "Measure another mechanism, or ask for less with --protect."
    settled = confirmation.standing(plan) in ("holds", None)
    payment = solution.side_payment
    payment_helps = plan.recommended is None and payment and not verdict.is_one_sided(solution)
    return verdict.joined(
        verdict.explanation(solution),
        confirmation.confirmation_sentence(plan) if settled else "",
        *(terms.side_payment(solution) if payment_helps else []),
    )


def exposure(plan: Plan) -> list[str]:
    outcome = verdict.advised_outcome(plan.featured.solution)
    if outcome is None or not plan.featured.eligible:
        return ["Nothing: no data is shared."]
    return verdict.exposure(plan.featured.curves, outcome.cell)
