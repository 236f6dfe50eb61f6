"""A plan on one screen, or with all its detail."""

from typing import TYPE_CHECKING

from colgame.planning.result import Plan
from colgame.report.blocks import Block, Paragraph
from colgame.report.solution import more_repeats
from colgame.report.words import (
    arrangements,
    ceiling,
    checks,
    choices,
    decision,
    game,
    notes,
    outcomes,
    protection,
)

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def describe(result: Plan) -> list[Block]:
    solution = result.featured.solution
    points = [protection.over_the_limit(solution), *on_money(result), *on_doubt(result)]
    return [
        *notes.warnings(result.warnings),
        *notes.paragraph(result.preface),
        choices.choice_grid(result),
        *decision.blocks(result.decision, *points),
        *notes.hint(more_repeats(solution)),
        *(outcomes.mixed_deals(solution) if result.game_options.get("mixed") else []),
        *outcomes.smooth_game(solution),
    ]


def describe_fully(result: Plan) -> list[Block]:
    solution = result.featured.solution
    return [
        *describe(result),
        *ceiling.ceiling_grid([one.curves for one in result.rivals]),
        *checks.gain_grid(result, brief=True),
        *checks.strong_grid(result),
        *arrangements.partner_grid(result),
        *arrangements.arrangement_grid(result),
        Paragraph(game.summary(solution)),
        game.break_even_grid(solution),
        *notes.questions_for_partner(solution.curves),
        *notes.assumptions([*game.weights(solution), *result.findings]),
    ]


def on_money(plan: Plan) -> list[str]:
    terms = plan.featured.solution.terms
    assumed = decision.assumed_cost(plan.decision, terms.privacy_weight[0], plan.last_weight)
    return [assumed * ("privacy_weight" in terms.defaulted), checks.better_model(plan)]


def on_doubt(plan: Plan) -> list[str]:
    is_worth_saying = plan.decision.deal is None or plan.decision.confidence is None
    chance = decision.confidence(plan.decision) * is_worth_saying
    return [chance, checks.confirmation(plan), arrangements.pessimism(plan)]


def figure(result: Plan) -> "Figure":
    """Gain against epsilon, across the arrangements."""
    from colgame.report.plots.accuracy import draw_epsilon
    from colgame.report.plots.subjects import subjects_of

    return draw_epsilon(subjects_of(arrangements.rivals(result)))
