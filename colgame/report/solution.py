"""A solved game, for people: the decision, and then the game as given."""

from typing import TYPE_CHECKING

from colgame.game.solution import Solution
from colgame.report.blocks import Block, Paragraph
from colgame.report.brief import Brief
from colgame.report.words import decision, game, next_step, notes, outcomes, risk
from colgame.report.words.intervals import brackets_of

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def describe(result: Solution) -> list[Block]:
    return [*notes.warnings(result.findings), *brief(result).blocks(), *after_the_brief(result)]


def brief(solution: Solution) -> Brief:
    curves = solution.curves
    is_chosen = solution.decision.deal and curves.guarantees and not solution.is_confirmed
    luck = "The best of several noisy deals looks better than it is; a plan measures it again."
    return Brief(
        solution.decision,
        costs=[exposure_cost(solution, solution.last_weight)],
        attacks=[risk.attacks_on(solution)],
        limits=[risk.over_the_limit(solution)],
        doubts=[luck if is_chosen else ""],
        step=next_step.after_solving(solution),
    )


def after_the_brief(solution: Solution) -> list[Block]:
    return [
        *equilibria(solution),
        *detail(solution),
        *notes.questions_for_partner(solution.curves),
        *assumptions(solution),
    ]


def equilibria(solution: Solution) -> list[Block]:
    return [
        Paragraph(game.summary(solution)),
        *outcomes.outcome_grid(solution),
        *outcomes.all_deals(solution),
        *outcomes.mixed_deals(solution),
        *outcomes.smooth_game(solution),
    ]


def detail(solution: Solution) -> list[Block]:
    points = [*game.bargaining(solution), game.stability(solution)]
    return [*notes.bullets("More on the game as given", points), game.break_even_grid(solution)]


def assumptions(solution: Solution, title: str = "Assumptions") -> list[Block]:
    curves = solution.curves
    return notes.assumptions(
        [*game.weights(solution), brackets_of(curves), *curves.findings], title
    )


def exposure_cost(solution: Solution, break_even: float | None) -> str:
    terms = solution.terms
    assumed = terms.privacy_weight[0] if "privacy_weight" in terms.defaulted else None
    return decision.exposure_cost(solution.decision, assumed, break_even)


def figure(result: Solution) -> "Figure":
    """Each party's utility over the grid, with the deals and the contract marked."""
    from colgame.report.plots.grids import draw_utilities
    from colgame.report.plots.subjects import solved

    return draw_utilities([solved(result)])
