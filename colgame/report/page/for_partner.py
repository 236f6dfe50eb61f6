"""All that a partner's page may hold: measurements, and which terms are proposed.

Nothing here may depend on a weight or a cost, except through the choice of those terms. Even the
fair payment, the partner's own net value or the confidence would give one's own figures away.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import singledispatch

from colgame.common.display import Result
from colgame.game.coalitions.result import Coalitions
from colgame.game.solution import Solution
from colgame.planning.compare.result import Comparison
from colgame.planning.result import Plan
from colgame.planning.vertical import Vertical
from colgame.report import coalitions, comparison, curves, vertical
from colgame.report import plan as plan_report
from colgame.report.blocks import Block, Caution, Lead
from colgame.report.brief import Brief
from colgame.report.page.layout import Page, Section, html
from colgame.report.page.sections import drawn
from colgame.report.words import checks, choices, decision, notes, risk


def plan_page(plan: Plan, picture_of: Callable[[str], bytes]) -> str:
    answer, kept = plan.decision, drawn("gain-kept", picture_of("gain-kept"))
    assumed = [one for one in plan.findings if one.code != "unconfirmed"]
    guarantees = risk.guarantee_grid(answer.setting.names, answer.deal)
    brief, warnings = plan_report.brief(plan), notes.warnings(plan.warnings)
    return html(
        replace(
            first_page(brief, warnings, checks.confirmation(plan)),
            sections=[
                Section("protection", "What is and is not protected", guarantees),
                Section("gains", "Who gains", checks.gain_grid(plan)),
                Section("options", "The options", [choices.choice_grid(plan)], [kept]),
                Section("assumptions", "Assumptions", notes.assumptions(assumed, title="")),
            ],
            extras={"is_log": plan.featured.curves.feedback == "events"},
        )
    )


def first_page(brief: Brief, warnings: Sequence[Block], doubt: str = "") -> Page:
    answer = brief.decision
    return Page(
        question=decision.question(answer),
        title=decision.title(answer),
        colour=answer.verdict,
        warnings=warnings,
        opening=brief.opening(),
        points=[notes.facts({"Risk": brief.risk(), "How sure": [doubt]})],
    )


@singledispatch
def detail(result: Result) -> list[Block]:
    """What follows the first page. A result that is not listed below has no page for a partner."""
    raise NotImplementedError(result.kind)


detail.register(Comparison, comparison.after_the_brief)


@detail.register
def _solution(result: Solution) -> list[Block]:
    return [one for one in curves.describe(result.curves) if not isinstance(one, Lead | Caution)]


@detail.register
def _vertical(result: Vertical) -> list[Block]:
    return vertical.after_the_brief(replace(result, solution=None))


@detail.register
def _coalitions(result: Coalitions) -> list[Block]:
    return [
        coalitions.gain_grid(result, break_even=False),
        *notes.assumptions(coalitions.on_the_measurement(result)),
    ]
