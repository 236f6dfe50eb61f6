"""The page of any result, from the blocks and the figure that the terminal and notebooks show."""

from importlib import import_module

from colgame.common.display import Result
from colgame.game.decision import Decision
from colgame.game.solution import Solution
from colgame.planning.result import Plan
from colgame.report.blocks import Block, Bullets, Caution, Grid
from colgame.report.canvas import picture_bytes
from colgame.report.notebook import blocks_of
from colgame.report.page import document, for_partner
from colgame.report.page.layout import Page, Section, html
from colgame.report.plots.kinds import KINDS, Kind
from colgame.report.plots.subjects import solved
from colgame.report.words import decision

_HEADINGS = {
    "coalitions": ("Who should train with whom?", "Groups and their gains"),
    "comparison": ("Pool the ratings, or learn vertically?", "The methods compared"),
    "interactions": ("How good a model does this table allow?", "Models and pairs of columns"),
    "multitask": ("Do parties whose data differ gain together?", "Alone, pooled or related"),
    "vertical": ("Do the partner's columns help?", "Vertical federated learning"),
}


def page_of(result: Result, audience: str, command: str) -> str:
    if isinstance(result, Plan):
        shown = plots_of(result) if audience == "own" else for_partner.PLOTS
        pictures = {name: draw(result, KINDS[name]) for name in shown}
        return plan_page(result, pictures, audience, command)
    is_own = audience == "own"
    if isinstance(result, Solution):
        picture = picture_bytes(KINDS["epsilon"].draw([solved(result)]), "png")
        if is_own:
            return document.solution_page(result, picture, command)
        question, heading = decision.question(result.decision), ""
    else:
        picture = picture_bytes(
            import_module(f"colgame.report.{result.kind}").figure(result), "png"
        )
        question, heading = _HEADINGS[result.kind]
    blocks = blocks_of(result) if is_own else for_partner.describe(result)
    warnings = [one for one in blocks if isinstance(one, Caution)]
    opening, detail = _divided([one for one in blocks if not isinstance(one, Caution)])
    answer: Decision | None = getattr(result, "decision", None)
    return html(
        Page(
            question=question,
            title=decision.title(answer) if answer else heading,
            colour=answer.verdict if answer else "alone",
            warnings=warnings,
            opening=opening,
            picture=picture,
            sections=_sections(detail),
            command=command if is_own else "",
        )
    )


def plan_page(
    plan: Plan, pictures: dict[str, bytes], audience: str, command: str | None = None
) -> str:
    if audience == "own":
        return document.plan_page(plan, pictures, command)
    return for_partner.plan_page(plan, pictures)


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


def _sections(blocks: list[Block]) -> list[Section]:
    """Every result ends with its assumptions."""
    match blocks:
        case [*detail, Bullets(title=heading, lines=lines)]:
            last = Section("assumptions", heading, [Bullets("", lines)])
            return [Section("detail", "The detail", detail), last]
    return [Section("detail", "The detail", blocks)]
