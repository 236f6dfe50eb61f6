"""What those who sign must know of a plan. The short screen and the page's brief both say it."""

from colgame.planning.result import Plan
from colgame.report.words import (
    arrangements,
    choices,
    confirmation,
    limits,
    payment,
    protection,
    reasons,
    strong_learner,
    terms,
    verdict,
)
from colgame.report.words.advised import unprotected
from colgame.report.words.phrases import joined


def headline(plan: Plan) -> str:
    brings = verdict.what_it_brings(plan.featured.solution) if plan.advised else ""
    return joined(advice(plan), brings, doubts(plan))


def advice(plan: Plan) -> str:
    solution = plan.featured.solution
    if not plan.featured.eligible:
        protected = arrangements.PROTECTED.get(plan.protect, plan.protect)
        return (
            f"Train alone: nothing that was measured protects {protected}. Measure another "
            "mechanism, or ask for less (--protect)."
        )
    return joined(
        "Do not sign on this evidence." if plan.standing == "fails" else "",
        verdict.noise_warning(solution),
        verdict.advice(solution, arrangements.contending(plan)),
        choices.way_out(plan) if unprotected(solution) else "",
    )


def doubts(plan: Plan) -> str:
    if plan.advised is None:
        return ""
    return joined(
        "" if plan.standing == "holds" else confirmation.confirmation_sentence(plan),
        strong_learner.warning(plan),
        arrangements.pessimism(plan),
    )


def on_money(plan: Plan) -> list[str]:
    solution = plan.featured.solution
    paid = payment.explanation(solution, plan.payment) if plan.payment else ""
    lines = [paid, *helpful_payment(plan), assumed_cost(plan), strong_learner.in_brief(plan)]
    return [line for line in lines if line]


def on_privacy(plan: Plan) -> list[str]:
    if plan.advised is None:
        return []
    return [*protection.plan_exposure(plan), reasons.agreement(plan.featured.solution)]


def on_doubt(plan: Plan) -> list[str]:
    """What the headline has not said. That raw data surely brings a gain is no argument."""
    solution = plan.featured.solution
    if solution.is_suspect or solution.stability is None:
        return [reasons.confidence(solution)]
    if plan.advised and plan.confirmation is None:
        return ["Not confirmed: plan again with these options to test the terms on new splits."]
    is_praise = plan.standing == "holds" and not unprotected(solution)
    return [confirmation.confirmation_sentence(plan)] if is_praise else []


def assumed_cost(plan: Plan) -> str:
    if not plan.featured.eligible:
        return ""
    return verdict.assumed_cost(plan.featured.solution, arrangements.contending(plan))


def helpful_payment(plan: Plan) -> list[str]:
    """A payment that is not the advice, but would make a deal where there is none."""
    solution = plan.featured.solution
    is_open = plan.featured.eligible and plan.advised is None and limits.are_met(solution)
    return terms.side_payment(solution) if is_open and solution.side_payment else []
