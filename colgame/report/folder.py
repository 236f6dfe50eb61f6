"""All that a plan leaves on disk."""

from collections.abc import Iterable

from colgame.common.files import PathLike
from colgame.common.folders import check_folder, write_folder
from colgame.common.progress import stage
from colgame.planning.folder import PLAN_FILE, listed_curves, plan_files
from colgame.planning.result import Plan
from colgame.report.page.any_result import draw, plan_page, plots_for, plots_of

_PAGE_FILE = "report.html"


def check_plan_folder(
    folder: PathLike, *, unseen: bool, force: bool, inputs: Iterable[object]
) -> None:
    """Refuse now what ``write_plan`` would refuse after the work."""
    names = [_PAGE_FILE, PLAN_FILE, *map(_picture_file, plots_for(unseen=unseen))]
    check_folder(folder, names, force=force, inputs=inputs)


def write_plan(plan: Plan, folder: PathLike, *, force: bool = False, audience: str = "own") -> None:
    """Write plan.json, the curves, a PNG for each plot and the page, in an earlier plan's place."""
    kinds, pictures = plots_of(plan), {}
    with stage("Drawing", len(kinds)) as advance:
        for name, kind in kinds.items():
            pictures[name] = draw(plan, kind)
            advance(1)
    files: dict[str, str | bytes] = {
        **plan_files(plan),
        **{_picture_file(name): picture for name, picture in pictures.items()},
        _PAGE_FILE: plan_page(plan, pictures.__getitem__, audience),
    }
    stale = [*listed_curves(folder), *map(_picture_file, plots_for(unseen=True))]
    write_folder(folder, files, stale=stale, force=force)


def _picture_file(kind: str) -> str:
    return f"{kind}.png"
