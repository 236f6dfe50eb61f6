"""A solved game, for people."""

from typing import TYPE_CHECKING

from colgame.game.solution import Solution
from colgame.report.blocks import Block
from colgame.report.words import notes, outcomes, reasons, sale, terms, verdict
from colgame.report.words.advised import advised_outcome
from colgame.report.words.intervals import brackets_of
from colgame.report.words.protection import attacks, exposure

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def describe(result: Solution) -> list[Block]:
    curves, advised = result.curves, advised_outcome(result)
    seen = [*exposure(curves, advised.cell), *attacks(curves, advised.cell)] if advised else []
    return [
        *notes.opening(verdict.headline(result), result.findings),
        *notes.paragraph(reasons.explanation(result)),
        *notes.bullets("What your partner would see", seen),
        *outcomes.outcome_grid(result),
        *outcomes.all_deals(result),
        *outcomes.mixed_deals(result),
        *outcomes.smooth_game(result),
        terms.break_even_grid([result]),
        *notes.bullets("Terms", _terms(result)),
        *notes.questions_for_partner(curves),
        *notes.assumptions([*terms.weights(result), brackets_of(curves), *curves.findings]),
    ]


def _terms(solution: Solution) -> list[str]:
    payment = (
        []
        if sale.is_one_sided(solution) or solution.payment_advised
        else terms.side_payment(solution)
    )
    return [*terms.temptations(solution), *terms.efficiency(solution), *payment]


def figure(result: Solution) -> "Figure":
    """Each party's utility over the grid, with the deals and the contract marked."""
    from colgame.report.plots.grids import draw_utilities
    from colgame.report.plots.subjects import solved

    return draw_utilities([solved(result)])
