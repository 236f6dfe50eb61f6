"""All that a plan leaves on disk."""

from collections.abc import Iterable

from colgame.common.files import PathLike
from colgame.common.folders import check_folder, write_folder
from colgame.common.progress import stage
from colgame.planning.folder import PLAN_FILE, listed_curves, plan_files
from colgame.planning.result import Plan
from colgame.report.canvas import picture_bytes
from colgame.report.page.document import page
from colgame.report.plots.kinds import KINDS, Kind
from colgame.report.plots.subjects import subjects_of

_PAGE_FILE = "report.html"


def check_plan_folder(
    folder: PathLike, *, unseen: bool, force: bool, inputs: Iterable[object]
) -> None:
    """Refuse now what ``write_plan`` would refuse after the work."""
    names = [_PAGE_FILE, PLAN_FILE, *map(_picture_file, _kinds(unseen=unseen))]
    check_folder(folder, names, force=force, inputs=inputs)


def write_plan(plan: Plan, folder: PathLike, *, force: bool = False) -> None:
    """Write plan.json, the curves, a PNG for each plot and the page, in an earlier plan's place."""
    kinds = _kinds(unseen=plan.featured.partner_size is not None)
    pictures = {}
    with stage("Drawing", len(kinds)) as advance:
        for name, kind in kinds.items():
            pictures[name] = picture_bytes(kind.draw(subjects_of(kind.pick(plan))), "png")
            advance(1)
    files: dict[str, str | bytes] = {
        **plan_files(plan),
        **{_picture_file(name): picture for name, picture in pictures.items()},
        _PAGE_FILE: page(plan, pictures),
    }
    stale = [*listed_curves(folder), *map(_picture_file, KINDS)]
    write_folder(folder, files, stale=stale, force=force)


def _kinds(*, unseen: bool) -> dict[str, Kind]:
    return {name: kind for name, kind in KINDS.items() if unseen or name != "partner-size"}


def _picture_file(kind: str) -> str:
    return f"{kind}.png"
