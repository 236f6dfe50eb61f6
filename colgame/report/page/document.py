"""A plan's page, for those who made it."""

from collections.abc import Mapping

from colgame.game.solution import Solution
from colgame.planning.result import Plan
from colgame.report.blocks import Block, Lead, Paragraph
from colgame.report.page.flags import without_remedy
from colgame.report.page.layout import Page, Tile, html
from colgame.report.page.sections import sections
from colgame.report.page.what_if import what_if
from colgame.report.words import brief, choices, money, notes, payment, protection, title, verdict
from colgame.report.words.names import party_names
from colgame.report.words.phrases import joined


def page(plan: Plan, pictures: Mapping[str, bytes], command: str | None = None) -> str:
    """``pictures`` holds a PNG for each kind of plot that applies. ``command`` is the one that
    solved the plan again, if any did.
    """
    solution = plan.featured.solution
    colour, advice = title.of_plan(plan)
    is_advised = plan.advised is not None and not solution.is_suspect
    return html(
        Page(
            question=title.question(solution.curves),
            title=advice,
            colour=colour,
            doubt=title.doubt(plan),
            warnings=notes.warnings(plan.warnings),
            opening=[
                *notes.paragraph(without_remedy(plan.preface)),
                choices.choice_grid(plan, roomy=True),
                *_answer(plan),
            ],
            tiles=_tiles(solution) if is_advised else [],
            points=_points(plan),
            sections=sections(plan, pictures),
            command=_command(plan, command),
            extras={
                "parties": party_names(solution.curves),
                "is_log": solution.curves.feedback == "events",
                "in_money": solution.terms.in_money,
                **({"what_if": what_if(plan)} if plan.featured.eligible else {}),
            },
        )
    )


def _command(plan: Plan, solving_again: str | None) -> str:
    if solving_again is None:
        return f"{plan.command} --out plan"
    return f"# The plan was measured by: {plan.command}\n{solving_again}"


def _answer(plan: Plan) -> list[Block]:
    """Where there are tiles, the net values stand in those."""
    if plan.featured.solution.is_suspect:
        return notes.answer(brief.headline(plan), plan.warnings)
    lead = Lead(joined(brief.advice(plan), brief.doubts(plan)))
    if plan.advised is None:
        return [lead]
    solution = plan.featured.solution
    size = payment.size(solution, plan.payment) if plan.payment else ""
    gains = verdict.terms_and_gains(solution.curves, plan.advised)
    return [lead, Paragraph(joined(gains, size))]


def _points(plan: Plan) -> list[Block]:
    attacks = protection.attacks(plan.featured.curves, plan.advised.cell) if plan.advised else []
    is_warned = bool(plan.featured.solution.weak_protection)  # in the same words
    privacy = brief.on_privacy(plan)
    privacy[-1:-1] = [] if is_warned else attacks
    return [
        *notes.bullets("For finance", brief.on_money(plan)),
        *notes.bullets("For the privacy officer", privacy or ["No data is shared."]),
        *notes.bullets("How sure this is", brief.on_doubt(plan)),
    ]


def _tiles(solution: Solution) -> list[Tile]:
    outcome, paid, terms = solution.advised, solution.advised_payment, solution.terms
    if outcome is None or not terms.in_money:
        return []
    label = f"Net value{money.net_basis(solution, paid)}"
    values = money.worth(solution, outcome.cell, paid)
    tiles = [
        Tile(f"{label}: {name}", *money.net_parts(terms.currency, net))
        for name, net in zip(party_names(solution.curves), values, strict=True)
    ]
    if paid:
        fair = money.money(terms.currency, paid.fair)
        tiles.append(Tile("Fair payment", fair, payment.direction(solution, paid)))
    return tiles
