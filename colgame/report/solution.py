"""A solved game, for people: the game as given, and then the decision."""

from typing import TYPE_CHECKING

from colgame.common.flags import flag
from colgame.game.solution import Solution
from colgame.report.blocks import Block, Paragraph
from colgame.report.words import decision, game, notes, outcomes, protection
from colgame.report.words.intervals import brackets_of

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def describe(result: Solution) -> list[Block]:
    points = [
        protection.attacks(result),
        protection.over_the_limit(result),
        assumed_cost(result),
        *doubts(result),
    ]
    return [
        *notes.warnings(result.findings),
        *equilibria(result),
        *decision.blocks(result.decision, *points),
        *notes.hint(more_repeats(result)),
        *detail(result),
        *notes.questions_for_partner(result.curves),
        *assumptions(result),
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


def assumed_cost(solution: Solution) -> str:
    terms = solution.terms
    if "privacy_weight" not in terms.defaulted:
        return ""
    return decision.assumed_cost(solution.decision, terms.privacy_weight[0], solution.last_weight)


def doubts(solution: Solution) -> list[str]:
    is_chosen = solution.decision.deal and solution.curves.guarantees and not solution.is_confirmed
    luck = "The best of several noisy deals looks better than it is; a plan measures it again."
    return [decision.confidence(solution.decision), luck if is_chosen else ""]


def more_repeats(solution: Solution) -> str:
    if solution.decision.reason != "within-noise" or solution.is_confirmed:
        return ""
    if not solution.curves.is_forward and (repeats := solution.settling_repeats):
        return f"Measuring {repeats} times ({flag('repeats', repeats)}) should settle it."
    is_estimate = solution.curves.estimator_error is not None
    needed = "the partner's real data (colgame pilot)" if is_estimate else "more users"
    return f"More repeats are unlikely to settle it: that would take {needed}."


def figure(result: Solution) -> "Figure":
    """Each party's utility over the grid, with the deals and the contract marked."""
    from colgame.report.plots.grids import draw_utilities
    from colgame.report.plots.subjects import solved

    return draw_utilities([solved(result)])
