"""A plan's page, and the first page of any decision, for those who made them."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from colgame.game.decision import Decision, short_names
from colgame.planning.result import Plan
from colgame.report import plan as plan_report
from colgame.report.blocks import Block
from colgame.report.brief import Brief
from colgame.report.page.layout import Page, Tile, html
from colgame.report.page.sections import sections
from colgame.report.page.what_if import what_if
from colgame.report.words import decision, notes


def plan_page(plan: Plan, picture_of: Callable[[str], bytes], command: str | None = None) -> str:
    """``picture_of`` gives a kind of plot as a PNG. ``command`` solved the plan again, if any."""
    setting, again = plan.decision.setting, f"# The plan was measured by: {plan.command}\n{command}"
    page = first_page(plan_report.brief(plan), notes.warnings(plan.warnings))
    return html(
        replace(
            page,
            sections=sections(plan, picture_of),
            command=again if command else f"{plan.command} --out plan",
            extras={
                "parties": short_names(setting.names),
                "is_log": plan.featured.curves.feedback == "events",
                "in_money": setting.in_money,
                "what_if": what_if(plan),
            },
        )
    )


def first_page(brief: Brief, warnings: Sequence[Block]) -> Page:
    answer = brief.decision
    return Page(
        question=decision.question(answer),
        title=decision.title(answer),
        colour=answer.verdict,
        warnings=warnings,
        opening=brief.opening(),
        tiles=_tiles(answer),
        points=brief.points(),
    )


def _tiles(answer: Decision) -> list[Tile]:
    nets = decision.named_nets(answer)
    tiles = [Tile(f"Net value for {name}", *net) for name, net in nets.items()]
    if nets and answer.payment:
        tiles.insert(0, Tile("Payment", decision.price(answer), decision.direction(answer)))
    return tiles
