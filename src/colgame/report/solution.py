"""A solved game, for people."""

from typing import TYPE_CHECKING

from colgame.game.solution import Solution
from colgame.report.blocks import Block, Lead, Paragraph
from colgame.report.words import notes, terms, verdict

if TYPE_CHECKING:
    pass

_DEALS_SHOWN = 5


def describe(result: Solution) -> list[Block]:
    curves, advised = result.curves, verdict.advised_outcome(result)
    recorded = notes.recorded(curves, "notes")
    exposure = verdict.exposure(curves, advised.cell) if advised else []
    return [
        Lead(verdict.headline(result)),
        *notes.warnings(recorded),
        Paragraph(verdict.explanation(result)),
        *notes.bullets("What your partner would see", exposure),
        *terms.outcome_grid(result),
        *_all_deals(result),
        *terms.mixed_deals(result, _DEALS_SHOWN),
        *terms.smooth_game(result),
        terms.break_even_grid(result),
        *notes.bullets("Terms", _terms(result)),
        *notes.questions_for_partner(curves),
        *notes.assumptions([*terms.weights(result), *recorded]),
    ]


def _all_deals(solution: Solution) -> list[Block]:
    deals = solution.deals
    title = terms.counted("Deals without a contract", len(deals), _DEALS_SHOWN)
    return [terms.outcome_list(solution, deals[:_DEALS_SHOWN], title)] if len(deals) > 1 else []


def _terms(solution: Solution) -> list[str]:
    payment = [] if verdict.is_one_sided(solution) else terms.side_payment(solution)
    return [*terms.temptations(solution), *terms.efficiency(solution), *payment]
