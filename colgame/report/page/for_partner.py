"""All that a partner's page may hold: measurements, and which terms are proposed.

Nothing here may depend on a weight or a cost, except through the choice of those terms. Even the
fair payment, the partner's own net value or the confidence would give one's own figures away.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import singledispatch

from colgame.common.display import Result
from colgame.common.findings import Finding
from colgame.federated.interactions.result import Interactions
from colgame.federated.multitask.result import Multitask
from colgame.game.coalitions.result import Coalitions
from colgame.game.decision import Decision
from colgame.game.solution import Solution
from colgame.planning.compare.result import Comparison
from colgame.planning.result import Plan
from colgame.planning.vertical import Vertical
from colgame.report import coalitions, comparison, curves, interactions, multitask, vertical
from colgame.report.blocks import Block, Caution, Lead
from colgame.report.page.layout import Page, Section, html
from colgame.report.page.sections import drawn
from colgame.report.words import ceiling, checks, choices, decision, notes, protection

PLOTS = ("gain-kept", "epsilon", "alone-together")


def plan_page(plan: Plan, pictures: Mapping[str, bytes]) -> str:
    answer, curves = plan.decision, [one.curves for one in plan.rivals]
    assumed = [one for one in plan.findings if one.code != "unconfirmed"]
    guarantees = protection.guarantee_grid(answer.setting.names, answer.deal)
    return html(
        Page(
            question=decision.question(answer),
            title=decision.title(answer),
            colour=answer.verdict,
            warnings=notes.warnings(plan.warnings),
            opening=[
                *notes.paragraph(plan.preface),
                *_proposal(plan.featured.solution),
                choices.choice_grid(plan, roomy=True),
                *decision.score_grid(answer),
                *notes.paragraph(checks.confirmation(plan)),
            ],
            sections=[
                Section("protection", "What is and is not protected", guarantees),
                Section("gains", "Who gains", checks.gain_grid(plan)),
                Section(
                    "options", "The options", ceiling.ceiling_grid(curves), drawn(PLOTS, pictures)
                ),
                Section("assumptions", "Assumptions", notes.assumptions(assumed, title="")),
            ],
            extras={"is_log": curves[0].feedback == "events"},
        )
    )


@singledispatch
def describe(result: Result) -> list[Block]:
    """A kind of result that is not listed below has no page for a partner."""
    raise NotImplementedError(result.kind)


describe.register(Interactions, interactions.describe)  # these two state no weight
describe.register(Multitask, multitask.describe)


@describe.register
def _solution(result: Solution) -> list[Block]:
    measured = curves.describe(result.curves)
    rest = [one for one in measured if not isinstance(one, Lead | Caution)]
    return [*notes.warnings(result.findings), *_proposal(result), *rest]


@describe.register
def _vertical(result: Vertical) -> list[Block]:
    opening = _opening(result.decision, result.findings)
    return [*opening, *vertical.measurements(replace(result, solution=None))]


@describe.register
def _comparison(result: Comparison) -> list[Block]:
    return [*_opening(result.decision, result.findings), *comparison.measurements(result)]


@describe.register
def _coalitions(result: Coalitions) -> list[Block]:
    return [
        *_opening(result.decision, result.findings),
        coalitions.gain_grid(result, break_even=False),
        *notes.assumptions(coalitions.on_the_measurement(result)),
    ]


def _opening(answer: Decision, findings: Sequence[Finding]) -> list[Block]:
    seen = notes.bullets("What crosses", decision.exposure(answer))
    return [*notes.warnings(findings), Lead(answer.headline), *seen]


def _proposal(solution: Solution) -> list[Block]:
    seen = [*decision.exposure(solution.decision), protection.attacks(solution)]
    return [Lead(solution.decision.headline), *notes.bullets("What crosses", seen)]
