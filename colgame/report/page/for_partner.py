"""All that a partner's page may hold: measurements, and which terms are proposed.

Nothing here may depend on a weight or a cost, except through the choice of those terms. Even the
fair payment, the partner's own net value or the confidence would give one's own figures away.
"""

from collections.abc import Mapping
from dataclasses import replace
from functools import singledispatch

from colgame.common.display import Result
from colgame.common.findings import Finding
from colgame.federated.interactions.result import Interactions
from colgame.federated.multitask.result import Multitask
from colgame.game.coalitions.result import Coalitions
from colgame.game.solution import Solution
from colgame.planning.compare.result import Comparison
from colgame.planning.result import Plan
from colgame.planning.vertical import Vertical
from colgame.report import coalitions, comparison, curves, interactions, multitask, vertical
from colgame.report.blocks import Block, Bullets, Caution, Grid, Lead
from colgame.report.coalitions_words import advice as coalitions_advice
from colgame.report.page.flags import without_remedy
from colgame.report.page.layout import Page, Section, html
from colgame.report.page.sections import drawn, guarantee_grid
from colgame.report.words import (
    arrangements,
    ceiling,
    choices,
    confirmation,
    notes,
    payment,
    protection,
    title,
)
from colgame.report.words.advised import advised_outcome, advised_payment, unprotected
from colgame.report.words.phrases import how, joined, raw_data, score_change

PLOTS = ("gain-kept", "epsilon", "alone-together")
_NOTHING = "No sharing is proposed."
_ON_OWN_TERMS = ("implied-limit", "unconfirmed")  # codes of findings


def plan_page(plan: Plan, pictures: Mapping[str, bytes]) -> str:
    solution, outcome = plan.featured.solution, plan.advised
    rivals = [one.curves for one in arrangements.rivals(plan)]
    assumed = [one for one in plan.findings if one.code not in _ON_OWN_TERMS]
    heading = "A proposal" if outcome else _NOTHING.removesuffix(".")
    return html(
        Page(
            question=title.question(solution.curves),
            title="No reliable verdict" if solution.is_suspect else heading,
            colour="collaborate" if outcome and not solution.is_suspect else "alone",
            warnings=notes.warnings(plan.warnings),
            opening=[
                *notes.paragraph(without_remedy(plan.preface)),
                choices.choice_grid(plan, roomy=True),
                *(_proposal(solution) if outcome else [Lead(_NOTHING)]),
                *confirmation.gain_grid(plan, whole_only=True),
            ],
            sections=[
                Section("protection", "What is and is not protected", guarantee_grid(plan)),
                Section("gains", "Who gains", confirmation.gain_grid(plan)),
                Section(
                    "options", "The options", ceiling.ceiling_grid(rivals), drawn(PLOTS, pictures)
                ),
                Section("assumptions", "Assumptions", notes.assumptions(assumed, title="")),
            ],
            extras={"is_log": solution.curves.feedback == "events"},
        )
    )


@singledispatch
def describe(result: Result) -> list[Block]:
    """A kind of result that is not listed below has no page for a partner."""
    raise NotImplementedError(result.kind)


describe.register(Interactions, interactions.describe)  # these three state no weight
describe.register(Multitask, multitask.describe)
describe.register(Comparison, comparison.describe)


@describe.register
def _solution(result: Solution) -> list[Block]:
    measured = curves.describe(result.curves)
    rest = [one for one in measured if not isinstance(one, Lead | Caution)]
    return [*notes.warnings(result.findings), *_proposal(result), *rest]


@describe.register
def _vertical(result: Vertical) -> list[Block]:
    blocks = vertical.describe(replace(result, solution=None, confirmation=None))
    if result.solution is None:
        return blocks
    proposal = [Lead(_NOTHING)] if result.advice == "alone" else _proposal(result.solution)
    table = next(place for place, one in enumerate(blocks) if isinstance(one, Grid))
    return [*blocks[:table], *proposal, *blocks[table:]]


@describe.register
def _coalitions(result: Coalitions) -> list[Block]:
    found: list[Finding] = [one for one in result.findings if one.code != "better-arrangement"]
    return [
        *notes.opening(coalitions_advice(result), found),
        coalitions.gain_grid(result, break_even=False),
        *notes.assumptions(coalitions.on_the_measurement(result)),
    ]


def _proposal(solution: Solution) -> list[Block]:
    outcome, paid = advised_outcome(solution), advised_payment(solution)
    if outcome is None:
        return [Lead(_NOTHING)]
    measured = solution.curves
    text = joined(
        f"The proposal is to share {how(measured, outcome.cell)}, under a written agreement.",
        f"That means handing over {raw_data(measured)}, which must be allowed first."
        * bool(unprotected(solution)),
        f"{score_change(measured, outcome.gains)}.",
        f"A payment {payment.direction(solution, paid)} is to be agreed." if paid else "",
    )
    seen = [
        *protection.exposure(measured, outcome.cell),
        *protection.attacks(measured, outcome.cell),
    ]
    return [*notes.answer(text, solution.findings), *([Bullets("What crosses", seen)] * bool(seen))]
