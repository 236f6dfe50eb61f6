"""All that a plan leaves on disk."""

from pathlib import Path

from colgame.common.files import PathLike, write_atomically
from colgame.common.progress import stage
from colgame.planning.folder import save_plan
from colgame.planning.result import Plan
from colgame.report.canvas import picture_bytes
from colgame.report.page.document import page
from colgame.report.plots.kinds import KINDS
from colgame.report.plots.subjects import subjects_of

_PAGE_FILE = "report.html"


def write_plan(plan: Plan, folder: PathLike) -> None:
    """Write plan.json and the curves first, then one PNG for each plot, and the page."""
    save_plan(plan, folder)
    unseen = plan.featured.partner_size is not None
    kinds = {name: kind for name, kind in KINDS.items() if unseen or name != "partner-size"}
    pictures = {}
    with stage("Drawing", len(kinds)) as advance:
        for name, kind in kinds.items():
            pictures[name] = picture_bytes(kind.draw(subjects_of(kind.pick(plan))), "png")
            write_atomically(Path(folder) / f"{name}.png", pictures[name])
            advance(1)
    # A file name that is not valid UTF-8 reaches the page through the command.
    write_atomically(Path(folder) / _PAGE_FILE, page(plan, pictures).encode(errors="replace"))
