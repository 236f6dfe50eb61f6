"""The page of any result, from the blocks and the figure that the terminal and notebooks show."""

from collections.abc import Callable
from dataclasses import replace
from importlib import import_module

from colgame.common.display import Result
from colgame.game.solution import Solution
from colgame.planning.result import Plan
from colgame.report.blocks import Block, Bullets, Caution, Grid
from colgame.report.canvas import picture_bytes
from colgame.report.notebook import blocks_of
from colgame.report.page import document, for_partner
from colgame.report.page.layout import Page, Picture, Section, html
from colgame.report.page.sections import drawn
from colgame.report.plots.kinds import KINDS, Kind
from colgame.report.plots.subjects import solved

_HEADINGS = {
    "coalitions": ("Who should train with whom?", "Groups and their gains"),
    "comparison": ("Pool the ratings, or learn vertically?", "The methods compared"),
    "interactions": ("How good a model does this table allow?", "Models and pairs of columns"),
    "multitask": ("Do parties whose data differ gain together?", "Alone, pooled or related"),
    "solution": ("", "The game as given"),
    "vertical": ("Do the partner's columns help?", "Vertical federated learning"),
}


def page_of(result: Result, audience: str, command: str) -> str:
    is_own = audience == "own"
    if isinstance(result, Plan):
        return plan_page(result, lambda kind: draw(result, KINDS[kind]), audience, command)
    module, (question, heading) = (
        import_module(f"colgame.report.{result.kind}"),
        _HEADINGS[result.kind],
    )
    if isinstance(result, Solution):
        kind = "price-of-privacy" if is_own else "epsilon"
        below = [drawn(kind, picture_bytes(KINDS[kind].draw([solved(result)]), "png"))]
    else:
        below = [Picture(heading, "", picture_bytes(module.figure(result), "png"), may_part=False)]
    blocks = blocks_of(result)
    warnings = [one for one in blocks if isinstance(one, Caution)]
    if hasattr(module, "brief"):
        brief = module.brief(result)
        page = (document.first_page if is_own else for_partner.first_page)(brief, warnings)
        detail = module.after_the_brief(result) if is_own else for_partner.detail(result)
        page = replace(page, question=question or page.question)
    else:  # it decides nothing, and states no weight
        opening, detail = _divided([one for one in blocks if not isinstance(one, Caution)])
        page, below = Page(question, heading, warnings, opening, picture=below[0].png), []
    sections = _sections(heading if below else "The detail", detail, below)
    return html(replace(page, sections=sections, command=command if is_own else ""))


def plan_page(
    plan: Plan, picture_of: Callable[[str], bytes], audience: str, command: str | None = None
) -> str:
    if audience == "own":
        return document.plan_page(plan, picture_of, command)
    return for_partner.plan_page(plan, picture_of)


def plots_of(plan: Plan) -> dict[str, Kind]:
    return plots_for(unseen=plan.featured.partner_size is not None)


def plots_for(*, unseen: bool) -> dict[str, Kind]:
    return {name: kind for name, kind in KINDS.items() if unseen or name != "partner-size"}


def draw(plan: Plan, kind: Kind) -> bytes:
    return picture_bytes(kind.of_plan(plan), "png")


def _divided(blocks: list[Block]) -> tuple[list[Block], list[Block]]:
    """The brief ends with the first table."""
    end = next((place for place, one in enumerate(blocks) if isinstance(one, Grid)), 0) + 1
    return blocks[:end], blocks[end:]


def _sections(title: str, blocks: list[Block], pictures: list[Picture]) -> list[Section]:
    """Every result ends with its assumptions."""
    match blocks:
        case [*detail, Bullets(title=heading, lines=lines)]:
            last = Section("assumptions", heading, [Bullets("", lines)])
            return [Section("detail", title, detail, pictures), last]
    return [Section("detail", title, blocks, pictures)]
