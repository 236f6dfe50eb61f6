"""The pages of a plan and of a solution, for those who made them."""

from collections.abc import Mapping

from colgame.game.decision import Decision, short_names
from colgame.game.solution import Solution
from colgame.planning.result import Plan
from colgame.report import solution as solution_report
from colgame.report.blocks import Block, Lead
from colgame.report.page.layout import Page, Section, Tile, html
from colgame.report.page.sections import sections
from colgame.report.page.what_if import what_if
from colgame.report.plan import on_doubt, on_money
from colgame.report.words import choices, decision, notes, protection


def plan_page(plan: Plan, pictures: Mapping[str, bytes], command: str | None = None) -> str:
    """``pictures`` holds a PNG for each kind of plot that applies. ``command`` is the one that
    solved the plan again, if any did.
    """
    solution, answer = plan.featured.solution, plan.decision
    again = f"# The plan was measured by: {plan.command}\n{command}"
    return html(
        Page(
            question=decision.question(answer),
            title=decision.title(answer),
            colour=answer.verdict,
            warnings=notes.warnings(plan.warnings),
            opening=[
                *notes.paragraph(plan.preface),
                Lead(answer.headline),
                choices.choice_grid(plan, roomy=True),
                *decision.score_grid(answer),
            ],
            tiles=_tiles(answer),
            points=_points(solution, on_money(plan), on_doubt(plan)),
            sections=sections(plan, pictures),
            command=again if command else f"{plan.command} --out plan",
            extras={
                "parties": short_names(answer.setting.names),
                "is_log": solution.curves.feedback == "events",
                "in_money": answer.setting.in_money,
                "what_if": what_if(plan),
            },
        )
    )


def solution_page(solution: Solution, picture: bytes, command: str) -> str:
    answer = solution.decision
    game = [*solution_report.equilibria(solution), *solution_report.detail(solution)]
    costs, doubts = [solution_report.assumed_cost(solution)], solution_report.doubts(solution)
    return html(
        Page(
            question=decision.question(answer),
            title=decision.title(answer),
            colour=answer.verdict,
            warnings=notes.warnings(solution.findings),
            opening=[Lead(answer.headline), *decision.score_grid(answer)],
            tiles=_tiles(answer),
            points=_points(solution, costs, doubts),
            picture=picture,
            sections=[
                Section("game", "The game as given", game),
                Section("partner", "The partner", notes.questions_for_partner(solution.curves)),
                Section("assumptions", "Assumptions", solution_report.assumptions(solution, "")),
            ],
            command=command,
        )
    )


def _points(solution: Solution, costs: list[str], doubts: list[str]) -> list[Block]:
    answer = solution.decision
    privacy = [*decision.exposure(answer), protection.attacks(solution)]
    if answer.deal is None:
        privacy = ["No deal is advised, so nothing is sent.", protection.over_the_limit(solution)]
    return [
        *notes.bullets("For finance", [decision.payment(answer), *costs]),
        *notes.bullets("For the privacy officer", privacy),
        *notes.bullets("How sure this is", doubts),
    ]


def _tiles(answer: Decision) -> list[Tile]:
    nets = decision.named_nets(answer)
    tiles = [Tile(f"Net value for {name}", *net) for name, net in nets.items()]
    if nets and answer.payment:
        tiles.append(Tile("Payment", decision.price(answer), decision.direction(answer)))
    return tiles
